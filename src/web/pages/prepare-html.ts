// Parses HTML, and rewrites the parts that defuddle, the article extractor, would drop or garble.
import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";

/** The spans that highlight.js, Prism, GitHub and Shiki put around tokens. */
const TOKEN = '[class^="hljs-"], .token, [class^="pl-"], .line > [style]:not([class])';
const LINE_OR_ITS_NUMBER = '[class*="line"], [class^="hljs-ln"], [style*="user-select"]';

export function parseDocument(html: string): Document {
  // linkedom adds none of the tags that HTML lets a page leave out, such as <body> and </td>; parse5 does.
  const { document } = parseHTML(serialize(parse(html)));
  // To a model, an inline image is kilobytes of noise.
  for (const image of document.querySelectorAll('img[src^="data:"]')) image.removeAttribute("src");
  // defuddle is slow on highlighting spans, and drops one that holds a number if it could be a line number.
  for (const token of document.querySelectorAll(`pre span:is(${TOKEN}):not(${LINE_OR_ITS_NUMBER})`))
    token.replaceWith(...token.childNodes);
  // Variants of one example, of which a style sheet shows one at a time, would run together.
  for (const code of document.querySelectorAll("pre > code + code")) {
    if (code.previousSibling === code.previousElementSibling) code.prepend("\n\n");
  }
  // defuddle drops form controls and styles, though these two say what has been done and what no longer holds.
  // A checkbox with an id is usually the switch of a menu.
  for (const box of document.querySelectorAll('li input[type="checkbox"]:not([id])'))
    box.replaceWith(box.hasAttribute("checked") ? "☒" : "☐");
  for (const struck of document.querySelectorAll('span[style*="line-through"]')) {
    const deleted = document.createElement("del");
    deleted.append(...struck.childNodes);
    struck.replaceWith(deleted);
  }
  return document;
}

const HEADING = /^H[1-6]$/;
const CALLOUT = /admonition|callout|caution|danger|important|warning|\b(?:note|tip|starlight-aside)\b/i;

function lettersOf(text: string | null): string {
  return (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

/** Generators make a section's id from its heading, so "File menu" or "Comments" would be taken for a menu or comments. */
function dropIdsMadeFromHeadings(content: Element): void {
  for (const section of content.querySelectorAll("section[id], .section[id]")) {
    const heading = [...section.children].find(({ tagName }) => HEADING.test(tagName));
    if (heading && lettersOf(heading.textContent).includes(lettersOf(section.id))) section.removeAttribute("id");
  }
}

function quoteCallouts(content: Element): void {
  for (const aside of content.querySelectorAll("aside")) {
    if (!CALLOUT.test(`${aside.className} ${aside.getAttribute("role")}`)) continue;
    const quote = aside.ownerDocument.createElement("blockquote");
    quote.append(...aside.childNodes);
    aside.replaceWith(quote);
  }
}

function showEveryTab(content: Element): void {
  for (const panel of content.querySelectorAll('[role="tabpanel"]')) {
    for (const name of ["hidden", "aria-hidden", "class", "style"]) panel.removeAttribute(name);
  }
}

/** Protects parts of documentation that defuddle would mistake for navigation. */
export function keepContent(content: Element): void {
  dropIdsMadeFromHeadings(content);
  quoteCallouts(content);
  showEveryTab(content);
}
