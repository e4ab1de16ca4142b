// What can be asked of a syntax node, in any grammar.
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

const STRING_TYPE = /^(?!concatenated).*(string|_str_|heredoc|nowdoc|sigil|charlist|quoted|regex|template_literal)/;
/** White space, and a backslash that continues a line. */
const SPACE = /\s|\\(?=\r?\n)/y;

/** A node's child, or text in it for which the grammar makes no node, such as the `10` of CSS's `10px`. */
export interface NodePart extends Span {
  node?: Node;
}

export function isStringNode({ type }: Node): boolean {
  return STRING_TYPE.test(type);
}

export function isCommentNode({ type }: Node): boolean {
  return type.includes("comment");
}

/** Whether white space in the node is a part of its value. */
function isVerbatim(node: Node): boolean {
  return isStringNode(node) || (node.isNamed && node.childCount === 0 && !node.isExtra);
}

/** Whether the line break at `index` is a part of a value, so that the next line's indentation is too. JSX ignores it. */
export function isVerbatimAt(root: Node, index: number): boolean {
  const node = nodeAt(root, index);
  return isVerbatim(node) && node.type !== "jsx_text";
}

/** The comment that holds the character at `index`. In some grammars, a comment has parts. */
export function commentAt(root: Node, index: number): Node | undefined {
  const node = nodeAt(root, index);
  return [node.parent, node].find((each): each is Node => !!each && isCommentNode(each));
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
export function extentOfNode(node: Node, text: string): Span {
  const span = { start: node.startIndex, end: Math.min(node.endIndex, text.length) };
  return isVerbatim(node) ? span : trimmed(span, text);
}

/** All that the node holds but white space, in order. */
export function partsOfNode(parent: Node, text: string): NodePart[] {
  const parts: NodePart[] = [];
  let position = parent.startIndex;
  const addTextUpTo = (end: number): void => {
    const span = { start: position, end: Math.min(end, text.length) };
    if (position < end) parts.push(isStringNode(parent) ? span : trimmed(span, text));
  };
  for (const node of parent.children) {
    addTextUpTo(node.startIndex);
    parts.push({ ...extentOfNode(node, text), node });
    position = node.endIndex;
  }
  addTextUpTo(parent.endIndex);
  return parts.filter(({ start, end }) => start < end);
}

/** Whether the node ends something that cannot do without it, as in `if (a) b();` or `a = b()`. What follows would take its place. */
export function isNeeded(node: Node, text: string): boolean {
  const { parent } = node;
  if (!parent) return false;
  const [inner, outer] = [extentOfNode(node, text), extentOfNode(parent, text)];
  if (inner.end !== outer.end) return false;
  if (inner.start === outer.start) return isNeeded(parent, text);
  const isField = !!parent.fieldNameForChild(parent.childCount - 1) && !/case|default/.test(parent.type);
  return isField || /^(if|else|for|while)_/.test(parent.type);
}
