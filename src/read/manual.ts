import { basename } from "node:path";
import { ToolError } from "../errors.ts";
import { listAssets, readAsset } from "../platform/assets.ts";
import { quoted } from "../text/wording.ts";
import { splitSelector } from "../workspace/address.ts";
import { resourceOf, type Scheme } from "./schemes.ts";

const PREFIX = "filewright://";

function pageNames(): string[] {
  const files = listAssets("docs").filter((file) => file.endsWith(".md"));
  return files.map((file) => basename(file, ".md")).sort();
}

function readPage(name: string): Buffer {
  return readAsset(`docs/${name}.md`);
}

function tableOfContents(): Buffer {
  const entries = pageNames().map((name) => {
    const [title, ...sections] =
      readPage(name)
        .toString()
        .replace(/^```.*?^```/gms, "")
        .match(/(?<=^##? ).*/gm) ?? [];
    return `${PREFIX}${name} - ${title}: ${sections.join(", ")}\n`;
  });
  return Buffer.from(`The filewright manual. Read a page with read_file.\n${entries.join("")}`);
}

/** The `filewright://` scheme, which serves the pages of docs/ that are embedded in the binary. */
export const manual: Scheme = {
  name: "filewright",
  async open(address) {
    const [named, suffix] = splitSelector(address.slice(PREFIX.length));
    const name = named.replace(/^docs\/|(\.md)?(#.*)?$/g, "");
    if (name && !pageNames().includes(name)) {
      throw new ToolError(
        "not_found",
        `The manual has no page ${quoted(name)}. Its pages are ${pageNames().join(", ")}.`,
      );
    }
    const resource = resourceOf(PREFIX + name, `${name}.md`, name ? readPage(name) : tableOfContents());
    return { resource, suffix, kind: "document", notes: [] };
  },
};
