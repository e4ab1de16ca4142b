import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";
import { unmergeCells } from "./tables.ts";

/** The spans that highlight.js, Prism, GitHub and Shiki put around tokens. */
const TOKEN = '[class^="hljs-"], .token, [class^="pl-"], .line > [style]:not([class])';
const LINE_OR_ITS_NUMBER = '[class*="line"], [class^="hljs-ln"], [style*="user-select"]';

export function parseDocument(html: string): Document {
  // linkedom adds none of the tags that HTML lets a page leave out, such as <body> and </td>; parse5 does.
  const { document } = parseHTML(serialize(parse(html)));
  // To a model, an inline image is kilobytes of noise.
  for (const image of document.querySelectorAll('img[src^="data:"]')) image.removeAttribute("src");
  // The extractor is slow over tokens, and drops one that is a number if it could be a line's.
  for (const token of document.querySelectorAll(`pre span:is(${TOKEN}):not(${LINE_OR_ITS_NUMBER})`))
    token.replaceWith(...token.childNodes);
  // Variants of one example, of which a style sheet shows one at a time, would run together.
  for (const code of document.querySelectorAll("pre > code + code")) {
    if (code.previousSibling === code.previousElementSibling) code.prepend("\n\n");
  }
  unmergeCells(document);
  return document;
}
