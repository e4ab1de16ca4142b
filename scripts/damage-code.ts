// Makes copies of a valid file that each lack one bracket or quote.

import { isCode, type Language } from "../src/code/languages.ts";
import { parseCode } from "../src/code/parse/parser.ts";
import { structureOf } from "../src/code/structure/structure-of.ts";

const DELIMITER = /[()[\]{}"'`]/g;

/** The indices of the brackets and quotes that are syntax, as against those in a comment or a string's text. */
async function delimitersIn(language: Language, text: string): Promise<number[]> {
  if (!isCode(language)) {
    const values = (await structureOf({ language, text })).declarations.flatMap(({ key }) => key?.value ?? []);
    return values.flatMap(({ start, end }) => (/["'[{]/.test(text.charAt(start)) ? [start, end - 1] : []));
  }
  const { tree, lines } = await parseCode(language, text);
  const indices = [...lines.text.matchAll(DELIMITER)]
    .map(({ index }) => index)
    .filter((index) => {
      const node = tree.rootNode.descendantForIndex(index, index + 1);
      if (!node || lines.text[index] !== text[index]) return false;
      const isAtEdge = node.startIndex === index || node.endIndex === index + 1;
      const isQuoted = /string|char|rune|quoted_template/.test(node.type) && !/content|fragment/.test(node.type);
      return (
        isAtEdge && (!node.isNamed || /_(start|end)$/.test(node.type) || (isQuoted && /["'`]/.test(text.charAt(index))))
      );
    });
  tree.delete();
  return indices;
}

/** The places are chosen by a hash of the text, so that every run makes the same copies. */
export async function damagedCopies(
  language: Language,
  text: string,
  count: number,
): Promise<{ at: number; text: string }[]> {
  const indices = await delimitersIn(language, text);
  return Array.from({ length: indices.length > 0 ? count : 0 }, (_, seed) => {
    const at = indices[Bun.hash.xxHash32(text, seed) % indices.length] as number;
    return { at, text: text.slice(0, at) + text.slice(at + 1) };
  });
}
