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
  unmergeCells(document);
  return document;
}

const MAX_SPANNED_COLUMNS = 64;

function takeSpan(cell: Element, name: string): number {
  const span = Number(cell.getAttribute(name)) || 1;
  cell.removeAttribute(name);
  return span;
}

function partsOf(table: Element, selector: string): Element[] {
  return [...table.querySelectorAll(selector)].filter((part) => part.closest("table") === table);
}

/** Puts an empty cell in each place that a merged one covers, so that the others stay in their columns. */
function padMergedCells(table: Element): void {
  /** For each column, the last row that a cell reaches down to. */
  const coveredTo: number[] = [];
  const emptyCell = (): Element => table.ownerDocument.createElement("td");
  for (const [index, row] of partsOf(table, "tr").entries()) {
    let column = 0;
    for (const cell of [...row.children]) {
      for (; (coveredTo[column] ?? -1) >= index; column++) cell.before(emptyCell());
      const lastRow = index + takeSpan(cell, "rowspan") - 1;
      coveredTo[column++] = lastRow;
      for (let left = Math.min(takeSpan(cell, "colspan"), MAX_SPANNED_COLUMNS); left > 1; left--) {
        cell.after(emptyCell());
        coveredTo[column++] = lastRow;
      }
    }
  }
}

function unwrapLayoutTable(table: Element): void {
  for (const cell of partsOf(table, "caption, td, th")) {
    const block = table.ownerDocument.createElement("div");
    for (const { name, value } of cell.attributes) block.setAttribute(name, value);
    block.append(...cell.childNodes);
    table.before(block);
  }
  table.remove();
}

/** Removes merged cells, because defuddle leaves a table that has any as HTML, all on one line. */
function unmergeCells(document: Document): void {
  const merged = [...document.querySelectorAll(":is(td, th):is([colspan], [rowspan])")];
  for (const table of new Set(merged.flatMap((cell) => cell.closest("table") ?? []))) {
    // Headings and code cannot stand in a Markdown row, and show that the table only lays the page out.
    if (table.querySelector("h1, h2, h3, h4, pre")) unwrapLayoutTable(table);
    else padMergedCells(table);
  }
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
