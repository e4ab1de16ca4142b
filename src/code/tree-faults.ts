import type { Node, Tree } from "web-tree-sitter";
import { clip } from "../text/characters.ts";
import type { Fault } from "./fault.ts";

function faultAt(node: Node): Fault {
  const [from, to] = [node.startIndex, node.endIndex];
  if (node.isMissing) return { from, to, message: `missing ${node.isNamed ? node.type : JSON.stringify(node.type)}` };
  return { from, to, message: `cannot parse ${JSON.stringify(clip(node.text.split("\n", 1)[0]?.trim() ?? "", 40))}` };
}

/** In order of their starts. */
export function* faultsIn(tree: Tree): Generator<Fault> {
  const pending = tree.rootNode.hasError ? [tree.rootNode] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    const inner = node.children.filter((child) => child.hasError);
    if (node.isError || node.isMissing) yield faultAt(node);
    // A missing token that the grammar hides, such as a line end, has no node.
    else if (inner.length === 0) yield { from: node.endIndex, to: node.endIndex, message: "incomplete statement" };
    for (const child of inner.reverse()) pending.push(child);
  }
}
