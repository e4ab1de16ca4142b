// Picks the article out of a page with defuddle, after rewriting the parts that defuddle would drop or garble.
import { Defuddle } from "defuddle/node";
import { ALL_TARGETS, htmlToMarkdown } from "../../formats/html-blocks.ts";
import { joinFields, joinParagraphs, oneLine } from "../../formats/markdown-writer.ts";
import type { ConvertedPage } from "../tasks.ts";
import { elementMarkdown, parseDocument } from "./dom.ts";
import { SITE_RULES } from "./site-rules.ts";

/** On a page with more elements, defuddle would not finish within the time limit. */
const MAX_ELEMENTS = 40_000;
/**
 * Matches a page nested 200 deep, as when tags are never closed. defuddle's time grows with the square of the depth.
 */
const TOO_DEEP = `html${" > *".repeat(200)}`;

/** The spans that highlight.js, Prism, GitHub and Shiki put around tokens. */
const TOKEN = '[class^="hljs-"], .token, [class^="pl-"], .line > [style]:not([class])';
const LINE_OR_ITS_NUMBER = '[class*="line"], [class^="hljs-ln"], [style*="user-select"]';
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

function keepCodeAndMarks(document: Document): void {
  // defuddle is slow on highlighting spans, and drops one that holds a number if it could be a line number.
  for (const token of document.querySelectorAll(`pre span:is(${TOKEN}):not(${LINE_OR_ITS_NUMBER})`))
    token.replaceWith(...token.childNodes);
  // defuddle drops form controls and styles, though these two say what has been done and what no longer holds.
  // A checkbox with an id is usually the switch of a menu.
  for (const box of document.querySelectorAll('li input[type="checkbox"]:not([id])'))
    box.replaceWith(box.hasAttribute("checked") ? "☒" : "☐");
  for (const struck of document.querySelectorAll('span[style*="line-through"]')) {
    const deleted = document.createElement("del");
    deleted.append(...struck.childNodes);
    struck.replaceWith(deleted);
  }
}

/** Documentation sites move pages with a refresh tag in place of a redirect. */
function refreshTarget(document: Document, url: string): URL | null {
  const content = document.querySelector('meta[http-equiv="refresh" i]')?.getAttribute("content") ?? "";
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(content)?.[1];
  return target ? URL.parse(target, url) : null;
}

/**
 * Converts a page to Markdown: by a site rule if one matches, whole if it is too large or deep for defuddle, and
 * otherwise by having defuddle extract the article.
 */
export async function articleText(html: string, url: string): Promise<ConvertedPage> {
  const document = parseDocument(html);
  const rule = SITE_RULES.find(({ selector }) => document.querySelector(selector));
  if (rule) return { text: `${rule.toMarkdown(document, url)}\n`, notes: [] };
  // This comes first, because it leaves far fewer elements.
  keepCodeAndMarks(document);
  if (document.querySelectorAll("*").length > MAX_ELEMENTS || document.querySelector(TOO_DEEP)) {
    const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
    const text = joinParagraphs([
      document.title && `# ${oneLine(document.title)}`,
      elementMarkdown(document.body, base),
    ]);
    return {
      text: `${text}\n`,
      notes: ["The page is too large or too deep to pick its article out, so this is all of its text."],
    };
  }
  const target = refreshTarget(document, url);
  const main = document.querySelector("main, [role=main]");
  // Parts of documentation would be mistaken for navigation.
  for (const protect of [dropIdsMadeFromHeadings, quoteCallouts, showEveryTab]) protect(main ?? document.body);
  // Blocks that are mostly links are dropped as menus. A page with a main element keeps them, as a reference needs.
  const removeLowScoring = !main;
  // Without useAsync: false, defuddle makes requests of its own, which would skip the check for private addresses.
  const { title, author, published, content } = await Defuddle(document, url, { useAsync: false, removeLowScoring });
  const article = htmlToMarkdown(content, ALL_TARGETS);
  const notes = target ? [`The page sends browsers on to ${target}.`] : [];
  if (!article && !target) notes.push("The page has no text; it may need JavaScript. :raw shows its source.");
  const text = joinParagraphs([title && `# ${oneLine(title)}`, joinFields([author, published]), article]);
  return { text: text && `${text}\n`, notes };
}
