import { Defuddle, type DefuddleOptions, type DefuddleResponse } from "defuddle/node";
import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";

export function parseDocument(html: string): Document {
  // linkedom adds none of the tags that HTML lets a page leave out, such as <body> and </td>; parse5 does.
  const { document } = parseHTML(serialize(parse(html)));
  // To a model, an inline image is kilobytes of noise.
  for (const image of document.querySelectorAll('img[src^="data:"]')) image.removeAttribute("src");
  return document;
}

export function extract(document: Document, url: string, options: DefuddleOptions = {}): Promise<DefuddleResponse> {
  // Without useAsync: false, the extractor makes requests of its own, past the address rule.
  return Defuddle(document, url, { ...options, markdown: true, useAsync: false });
}

const KEEP_EVERYTHING: DefuddleOptions = {
  contentSelector: "body",
  removeExactSelectors: false,
  removePartialSelectors: false,
  removeLowScoring: false,
  removeContentPatterns: false,
};

/** Converts HTML that is all content, such as a post or a feed's entry. */
export async function markdownOf(html: string | undefined, url: string): Promise<string> {
  if (!html?.trim()) return "";
  return (await extract(parseDocument(html), url, KEEP_EVERYTHING)).content.trim();
}
