// What a rewrite needs to know about a syntax node, in any grammar.

import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { nodeAt } from "../parse/nodes.ts";

const STRING_TYPE = /^(?!concatenated).*(string|_str_|heredoc|nowdoc|sigil|charlist|quoted|regex|template_literal)/;
/** White space, and a backslash that continues a line. */
const SPACE = /\s|\\(?=\r?\n)/y;

/** A node's child, or text in it for which the grammar makes no node, such as the `10` of CSS's `10px`. */
export interface Part extends Span {
  node?: Node;
}

export function isString({ type }: Node): boolean {
  return STRING_TYPE.test(type);
}

export function isComment({ type }: Node): boolean {
  return type.includes("comment");
}

/** Whether white space in the node is a part of its value. */
function isVerbatim(node: Node): boolean {
  return isString(node) || (node.isNamed && node.childCount === 0 && !node.isExtra);
}

/** Whether the line break at `index` is a part of a value, so that the next line's indentation is too. JSX ignores it. */
export function isVerbatimAt(root: Node, index: number): boolean {
  const node = nodeAt(root, index);
  return isVerbatim(node) && node.type !== "jsx_text";
}

/** The comment that holds the character at `index`. In some grammars, a comment has parts. */
export function commentAt(root: Node, index: number): Node | undefined {
  const node = nodeAt(root, index);
  return [node.parent, node].find((each): each is Node => !!each && isComment(each));
}

export function trimmed({ start, end }: Span, text: string): Span {
  const isSpace = (index: number): boolean => {
    SPACE.lastIndex = index;
    return SPACE.test(text);
  };
  while (start < end && isSpace(start)) start++;
  while (start < end && isSpace(end - 1)) end--;
  return { start, end };
}

/** Some grammars count the line break before or after a node as a part of it. This does not. */
export function spanOf(node: Node, text: string): Span {
  const span = { start: node.startIndex, end: Math.min(node.endIndex, text.length) };
  return isVerbatim(node) ? span : trimmed(span, text);
}

/** All that the node holds but white space, in order. */
export function partsOf(parent: Node, text: string): Part[] {
  const parts: Part[] = [];
  let position = parent.startIndex;
  const addTextUpTo = (end: number): void => {
    const span = { start: position, end: Math.min(end, text.length) };
    if (position < end) parts.push(isString(parent) ? span : trimmed(span, text));
  };
  for (const node of parent.children) {
    addTextUpTo(node.startIndex);
    parts.push({ ...spanOf(node, text), node });
    position = node.endIndex;
  }
  addTextUpTo(parent.endIndex);
  return parts.filter(({ start, end }) => start < end);
}
