import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { toolReference } from "../scripts/tool-reference.ts";
import { ERROR_CODES } from "../src/errors.ts";
import { command, serve } from "./support/server.ts";

const docs = join(import.meta.dir, "../docs");
const pages = readdirSync(docs).filter((name) => name.endsWith(".md"));

test("docs/tools.md is what the schemas give (npm run docs writes it)", () => {
  expect(readFileSync(join(docs, "tools.md"), "utf8")).toBe(toolReference(command));
});

test("every error code is documented", () => {
  const protocol = readFileSync(join(docs, "protocol.md"), "utf8");
  expect(ERROR_CODES.filter((code) => !protocol.includes(`\`${code}\``))).toEqual([]);
});

const withoutCodeBlocks = (path) => readFileSync(path, "utf8").replace(/^```.*?^```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsIn(path) {
  const headings = withoutCodeBlocks(path).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link leads to a file, and to a heading in it", () => {
  const topPages = ["README", "CONTRIBUTING", "SECURITY", "CHANGELOG"].map((name) => `../${name}.md`);
  const broken = [...pages, ...topPages].flatMap((page) => {
    const prose = withoutCodeBlocks(join(docs, page)).replace(/`[^`\n]*`/g, "");
    return [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)/g)]
      .filter(([, file, anchor]) => {
        const target = file ? join(docs, dirname(page), file) : join(docs, page);
        return !existsSync(target) || (anchor && !anchorsIn(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
});

test("filewright:// serves every page, with selectors, and no group on", async () => {
  const { server } = serve();
  const { content } = await server.call("read_file", { file_path: "filewright://" });
  for (const page of pages) {
    const address = `filewright://${page.replace(".md", "")}`;
    expect(content).toContain(address);
    expect((await server.call("read_file", { file_path: `${address}:raw` })).content).toBe(
      readFileSync(join(docs, page), "utf8"),
    );
  }
  expect((await server.call("read_file", { file_path: "filewright://reading.md:1+1" })).content).toBe(
    "1\t# Reading text",
  );
  expect((await server.call("read_file", { offset: 2, limit: 1 })).path).toBe("filewright://reading");
  expect((await server.fail("read_file", { file_path: "filewright://../package" })).code).toBe("not_found");
  expect(await server.fail("read_file", { file_path: "nope://x" })).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("filewright://"),
  });
});

test("every source file that the architecture names is there", () => {
  const examples = ["tools/append-line.ts", "formats/wav.ts"];
  const named = readFileSync(join(docs, "architecture.md"), "utf8").match(/(?<=`)[\w/-]+\.(ts|json)(?=`)/g);
  const isThere = (name) => ["../src", ".."].some((folder) => existsSync(join(docs, folder, name)));
  expect(named.filter((name) => !isThere(name))).toEqual(examples);
});
