// Converts HTML to Markdown with defuddle's converter alone. Running all of defuddle on each post or feed entry takes
// many times as long, and drops closing headings. The import is by path, because the package exports this function only
// in its browser bundle.
import { createMarkdownContent } from "../../../node_modules/defuddle/dist/markdown.js";
import { parseDocument } from "./prepare-html.ts";

const LANGUAGE_CLASS = /\b(?:lang|language|highlight-source)-(?!none|default)([\w+#]+)/;

function markAsCode(pre: Element): void {
  const classes = [pre.firstElementChild, pre, pre.parentElement].map((each) => each?.getAttribute("class")).join(" ");
  const code = pre.ownerDocument.createElement("code");
  for (const lineBreak of pre.querySelectorAll("br")) lineBreak.replaceWith("\n");
  code.textContent = pre.textContent;
  code.setAttribute("data-lang", LANGUAGE_CLASS.exec(classes)?.[1] ?? "");
  pre.replaceChildren(code);
}

/** Converts a whole element, without looking for an article in it. */
export function elementMarkdown(element: Element | null, url: string): string {
  if (!element) return "";
  for (const hidden of element.querySelectorAll("script, style, svg, nav, noscript")) hidden.remove();
  for (const pre of element.querySelectorAll("pre")) markAsCode(pre);
  for (const name of ["href", "src"]) {
    for (const link of element.querySelectorAll(`[${name}]`)) {
      link.setAttribute(name, URL.parse(link.getAttribute(name) ?? "", url)?.href ?? "");
    }
  }
  // A first-level heading is the page's own title, and the converter drops one that opens the text.
  const html = element.innerHTML.replace(/(?<=<\/?)h1\b/g, "h2");
  return createMarkdownContent(html, url);
}

export function htmlMarkdown(html: string | undefined, url: string): string {
  return html ? elementMarkdown(parseDocument(html).body, url) : "";
}
