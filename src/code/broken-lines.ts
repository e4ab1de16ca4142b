import type { Node, Tree } from "web-tree-sitter";

/** An unclosed string that starts with one of these leaves the parser unsure what is code in the rest of the file. */
const OPENS_LONG_STRING = /^(`|[a-z]{0,2}("""|'''))$/i;

/**
 * Returns a function that finds the first line of a range that did not parse. An error node can hold much valid code,
 * even a whole file, so only the tokens that the parser could not place count.
 */
export function brokenLinesOf(tree: Tree): (first: number, last: number) => number | undefined {
  const broken = new Set<number>();
  let unclosedLine = Number.POSITIVE_INFINITY;
  const mark = ({ startPosition, endPosition }: Node): void => {
    for (let { row } = startPosition; row <= endPosition.row; row++) broken.add(row + 1);
  };
  const pending = tree.rootNode.hasError ? [tree.rootNode] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.childCount === 0) mark(node);
    else if (node.isError) broken.add(node.endPosition.row + 1);
    for (const child of node.children) {
      if (child.hasError) pending.push(child);
      else if (node.isError && child.childCount === 0 && !child.isExtra) {
        mark(child);
        if (OPENS_LONG_STRING.test(child.text)) unclosedLine = Math.min(unclosedLine, child.startPosition.row + 1);
      }
    }
  }
  return (first, last) => {
    for (let line = first; line <= last; line++) if (broken.has(line)) return line;
    return unclosedLine <= last ? unclosedLine : undefined;
  };
}
