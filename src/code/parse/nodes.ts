// Finds the way around a syntax tree.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";

export function field(node: Node | null | undefined, name: string): Node | null {
  return node?.childForFieldName(name) ?? null;
}

export function childOfType(node: Node | null | undefined, ...types: string[]): Node | undefined {
  return node?.children.find((child) => types.includes(child.type));
}

export function isOneOf(node: Node | null | undefined, ...types: string[]): boolean {
  return types.includes(node?.type ?? "");
}

export function nodeAt(root: Node, start: number, end = start + 1): Node {
  return root.descendantForIndex(start, end) ?? root;
}

export function spanOfNode(node: Node): Span {
  return { start: node.startIndex, end: node.endIndex };
}
