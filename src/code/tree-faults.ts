import type { Node, Tree } from "web-tree-sitter";
import { clip } from "../text/characters.ts";
import type { Fault } from "./fault.ts";

/** An error can hold all that came before it, a whole file even. The lines of that which did parse are not at fault. */
function startOfError(node: Node, text: string): number {
  const { children } = node;
  const isSound = (child: Node, next?: Node): boolean =>
    child.isNamed && !child.hasError && /\n/.test(text.slice(child.endIndex - 1, next?.startIndex ?? 0));
  return (children.find((child, index) => !isSound(child, children[index + 1])) ?? node).startIndex;
}

function faultAt(node: Node, text: string): Fault {
  const to = node.endIndex;
  if (node.isMissing)
    return { from: to, to, message: `missing ${node.isNamed ? node.type : JSON.stringify(node.type)}` };
  const from = startOfError(node, text);
  const [line = ""] = text.slice(from, to).split("\n", 1);
  return { from, to, message: `cannot parse ${JSON.stringify(clip(line.trim(), 40))}` };
}

/** In order of their starts. Messages quote `text`. */
export function* faultsIn(tree: Tree, text: string): Generator<Fault> {
  const pending = tree.rootNode.hasError ? [tree.rootNode] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const inner = node.children.filter((child) => child.hasError);
    if (node.isError || node.isMissing) yield faultAt(node, text);
    // A missing token that the grammar hides, such as a line end, has no node.
    else if (inner.length === 0) yield { from: node.endIndex, to: node.endIndex, message: "incomplete statement" };
    for (const child of inner.reverse()) pending.push(child);
  }
}
