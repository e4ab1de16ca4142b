// Functions that run in a child process; see platform/child-pool.ts.
import { codecFor } from "../text/encoding.ts";
import type { Markup } from "./media-type.ts";

export { bestSections } from "./sections.ts";

export interface ConvertedPage {
  text: string;
  notes: string[];
}

type Converter = (source: string, url: string) => ConvertedPage | Promise<ConvertedPage>;

const CONVERTERS: Record<Markup, () => Promise<Converter>> = {
  html: async () => (await import("./pages/article.ts")).articleText,
  feed: async () => (await import("./pages/feed.ts")).feedText,
  json: async () => (await import("./pages/indent-json.ts")).jsonText,
};

export async function convert(page: {
  bytes: Uint8Array;
  markup: Markup;
  encoding?: string;
  url: string;
}): Promise<ConvertedPage> {
  const codec = codecFor(page.bytes, page.encoding);
  const source = codec.decode(page.bytes.subarray(codec.bomLength));
  const converted = await (await CONVERTERS[page.markup]())(source, page.url);
  if (converted.text.includes("\ufffd") && !codec.isValid(page.bytes)) {
    converted.notes.push(
      `Bytes that are not valid ${codec.name} show as \ufffd. If the page has another encoding, read it with :raw and pass encoding.`,
    );
  }
  return converted;
}
