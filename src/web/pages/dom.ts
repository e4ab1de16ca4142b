// A page as a DOM, for the extractor and the site rules to query.
import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";
import { ALL_TARGETS, htmlToMarkdown } from "../../formats/html-blocks.ts";

export function parseDocument(html: string): Document {
  // linkedom adds none of the tags that HTML lets a page leave out, such as <body> and </td>; parse5 does.
  const { document } = parseHTML(serialize(parse(html)));
  // To a model, an inline image is kilobytes of noise.
  for (const image of document.querySelectorAll('img[src^="data:"]')) image.removeAttribute("src");
  // Variants of one example, of which a style sheet shows one at a time, would run together.
  for (const code of document.querySelectorAll("pre > code + code")) {
    if (code.previousSibling === code.previousElementSibling) code.prepend("\n\n");
  }
  return document;
}

/** Converts a whole element, without looking for an article in it. Its links are made absolute. */
export function elementMarkdown(element: Element | null, url: string): string {
  if (!element) return "";
  for (const hidden of element.querySelectorAll("svg, nav, noscript")) hidden.remove();
  const absolute = (address: string): string | undefined =>
    address ? ALL_TARGETS.link(URL.parse(address, url)?.href ?? "") : undefined;
  // A first-level heading is the page's own title.
  const html = element.innerHTML.replace(/(?<=<\/?)h1\b/g, "h2");
  return htmlToMarkdown(html, { link: absolute, image: absolute });
}
