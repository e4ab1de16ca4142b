import { parseHTML } from "linkedom";
import { parse, serialize } from "parse5";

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
