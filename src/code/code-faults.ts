// Finds syntax errors quickly, by parsing only what differs from the last text of the same file.
import { Edit, type Parser, type Tree } from "web-tree-sitter";
import { differenceBetween, type Fault } from "./fault.ts";
import { parsable } from "./grammar-gaps.ts";
import { tagFaults } from "./jsx-tags.ts";
import type { CodeLanguage } from "./languages.ts";
import { Lines, type Span } from "./lines.ts";
import { parse, parserFor } from "./parser.ts";
import { indentFaults } from "./python-indents.ts";
import { strayClosers } from "./stray-closers.ts";
import { faultsIn } from "./tree-faults.ts";

const MOST_KEPT = 8;

interface Parsed {
  lines: Lines;
  tree: Tree;
}

/** The last faultless text of each file, oldest first. Recovery from an error would depend on the trees before. */
const kept = new Map<string, Parsed>();

function keep(key: string, parsed: Parsed): void {
  kept.get(key)?.tree.delete();
  kept.delete(key);
  kept.set(key, parsed);
  const [oldest] = kept;
  if (!oldest || kept.size <= MOST_KEPT) return;
  oldest[1].tree.delete();
  kept.delete(oldest[0]);
}

function reparse(parser: Parser, last: Parsed, lines: Lines, deadline: number): [Tree, changed: Span] {
  const { from, to, oldTo } = differenceBetween(last.lines.text, lines.text);
  const edited = last.tree.copy();
  try {
    const indexes = { startIndex: from, oldEndIndex: oldTo, newEndIndex: to };
    const [startPosition, newEndPosition] = [lines.pointAt(from), lines.pointAt(to)];
    edited.edit(new Edit({ ...indexes, startPosition, oldEndPosition: last.lines.pointAt(oldTo), newEndPosition }));
    const tree = parse(parser, lines.text, { deadline, edited });
    const reshaped = edited.getChangedRanges(tree);
    return [
      tree,
      { from: Math.min(from, reshaped[0]?.startIndex ?? from), to: Math.max(to, reshaped.at(-1)?.endIndex ?? to) },
    ];
  } finally {
    edited.delete();
  }
}

/** Checks texts of one file, for `mostMs` in all once the grammar is loaded. */
export async function codeChecker(
  name: string,
  language: CodeLanguage,
  mostMs: number,
): Promise<(text: string) => Fault[]> {
  const parser = await parserFor(language);
  const deadline = performance.now() + mostMs;
  const key = `${language} ${name}`;
  return (text) => {
    const lines = new Lines(parsable(language, text), text);
    const check = (tree: Tree, changed: Span): Fault[] => {
      const indents = language === "Python" ? indentFaults(tree, lines, changed) : [];
      const tags = language === "TSX" || language === "JavaScript" ? tagFaults(tree, lines, changed) : [];
      const faults = [...faultsIn(tree, text), ...strayClosers(tree, text, language), ...indents, ...tags];
      if (faults.length === 0) keep(key, { lines, tree });
      else tree.delete();
      return faults.sort((a, b) => a.from - b.from);
    };
    const last = kept.get(key);
    if (last && check(...reparse(parser, last, lines, deadline)).length === 0) return [];
    return check(parse(parser, lines.text, { deadline }), { from: 0, to: text.length });
  };
}
