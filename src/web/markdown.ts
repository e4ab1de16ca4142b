// Helpers for writing pages, feeds and GitHub threads as Markdown.
import { ALL_TARGETS, htmlToMarkdown } from "../formats/html-blocks.ts";
import { oneLine } from "../formats/markdown-writer.ts";

type Optional = string | false | null | undefined;

/** Joins paragraphs with blank lines, skipping the missing ones. */
export function joinParagraphs(parts: Optional[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Joins short fields on one line with ` | `, skipping the missing ones. */
export function joinFields(parts: Optional[]): string {
  return parts.flatMap((part) => (part ? oneLine(part) : [])).join(" | ");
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
