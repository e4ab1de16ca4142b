// Functions that run in a child process; see platform/child-pool.ts.
import { codecFor } from "../text/encoding.ts";
import type { Markup } from "./media-type.ts";

export { bestSections } from "./sections.ts";

export interface ConvertedPage {
  text: string;
  notes: string[];
}

/**
 * APIs answer on one line, which line selectors cannot page through. Only whitespace changes: parsing and writing it
 * again would round 64-bit ids and reorder keys.
 */
async function indentJson(source: string): Promise<ConvertedPage> {
  if (source.trim().includes("\n")) return { text: source, notes: [] };
  try {
    JSON.parse(source);
  } catch {
    return { text: source, notes: ["This is not valid JSON, so it is shown as it came."] };
  }
  const { format } = await import("jsonc-parser");
  // The edits are applied here, because the library's applyEdits copies the whole text for each one.
  let text = "";
  let from = 0;
  for (const { offset, length, content } of format(source, undefined, { insertSpaces: true, tabSize: 2 })) {
    text += source.slice(from, offset) + content;
    from = offset + length;
  }
  return { text: `${text}${source.slice(from)}\n`, notes: [] };
}

const CONVERTERS: Record<Markup, (source: string, url: string) => Promise<ConvertedPage>> = {
  html: async (source, url) => (await import("./pages/article.ts")).articleText(source, url),
  feed: async (source, url) => (await import("./pages/feed.ts")).feedText(source, url),
  json: indentJson,
};

export async function convert(page: {
  bytes: Uint8Array;
  markup: Markup;
  encoding?: string;
  url: string;
}): Promise<ConvertedPage> {
  const codec = codecFor(page.bytes, page.encoding);
  const source = codec.decode(page.bytes.subarray(codec.bomLength));
  const converted = await CONVERTERS[page.markup](source, page.url);
  if (converted.text.includes("\ufffd") && !codec.isValid(page.bytes)) {
    converted.notes.push(
      `Bytes that are not valid ${codec.name} show as \ufffd. If the page has another encoding, read it with :raw and pass encoding.`,
    );
  }
  return converted;
}
