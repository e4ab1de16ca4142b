// Finds syntax errors quickly, by parsing only what differs from the last text of the same file.
import { Edit, type Parser, type Point, type Tree } from "web-tree-sitter";
import { differenceBetween, type Fault } from "./fault.ts";
import { Lines } from "./lines.ts";
import { parse } from "./parser.ts";
import { faultsIn } from "./tree-faults.ts";

const MOST_KEPT = 8;

/** By file name, oldest first. Only trees with no error: recovery from one depends on the trees before. */
const kept = new Map<string, { lines: Lines; tree: Tree }>();

function pointAt(lines: Lines, offset: number): Point {
  return { row: lines.numberAt(offset) - 1, column: offset - lines.around(offset).from };
}

function editBetween(older: Lines, newer: Lines): Edit {
  const { from, to, oldTo } = differenceBetween(older.text, newer.text);
  return new Edit({
    startIndex: from,
    oldEndIndex: oldTo,
    newEndIndex: to,
    startPosition: pointAt(newer, from),
    oldEndPosition: pointAt(older, oldTo),
    newEndPosition: pointAt(newer, to),
  });
}

function reparse(name: string, parser: Parser, lines: Lines, deadline: number): Tree {
  const last = kept.get(name);
  kept.delete(name);
  try {
    if (last?.tree.language === parser.language) {
      last.tree.edit(editBetween(last.lines, lines));
      const tree = parse(parser, lines.text, deadline, last.tree);
      if (!tree.rootNode.hasError) return tree;
      tree.delete();
    }
    return parse(parser, lines.text, deadline);
  } finally {
    last?.tree.delete();
  }
}

export function codeFaults(name: string, parser: Parser, text: string, deadline: number): Fault[] {
  const lines = new Lines(text);
  const tree = reparse(name, parser, lines, deadline);
  const faults = [...faultsIn(tree)];
  if (faults.length > 0) tree.delete();
  else kept.set(name, { lines, tree });
  const [oldest] = kept;
  if (oldest && kept.size > MOST_KEPT) {
    oldest[1].tree.delete();
    kept.delete(oldest[0]);
  }
  return faults;
}
