// The places where a grammar takes an expression without parentheses, though its language needs them.
import type { Node } from "web-tree-sitter";
import type { CodeLanguage } from "../languages.ts";
import { isString } from "./nodes.ts";

const OPENING = /^[([{]$/;

function hasBareLineBreak(node: Node, text: string): boolean {
  if (isString(node) || !node.text.includes("\n")) return false;
  const { children } = node;
  const bracket = children.findIndex(({ type }) => OPENING.test(type));
  return children.slice(0, bracket < 0 ? undefined : bracket).some((child, index) => {
    const space = text.slice(child.endIndex, children[index + 1]?.startIndex ?? 0);
    return /(?<!\\\r?)\n/.test(space) || hasBareLineBreak(child, text);
  });
}

function isInBrackets(node: Node | null): boolean {
  const opensBefore = (child: Node): boolean => OPENING.test(child.type) && child.startIndex < (node?.startIndex ?? 0);
  return !!node && (!!node.parent?.children.some(opensBefore) || isInBrackets(node.parent));
}

/** `a +` at the end of a line, outside any brackets; `not a := b`. */
function inPython(node: Node, text: string): boolean {
  if (node.type === "named_expression" && /operator|assignment/.test(node.parent?.type ?? "")) return true;
  const isExpression = !/(statement|definition|block|clause|module)$/.test(node.type);
  return isExpression && hasBareLineBreak(node, text) && !isInBrackets(node);
}

/** `() => { a }`, which returns no object; `a as T<U>.b`; `() => {} as T`; `a || b ?? c`; `-a ** b`. */
function inJavaScript(node: Node, oldType: string | undefined, text: string): boolean {
  const { type, parent } = node;
  const startsBody =
    text[node.startIndex] === "{" && /=>\s*$/.test(text.slice(Math.max(0, node.startIndex - 200), node.startIndex));
  if (startsBody) return oldType !== "statement_block";
  if (type === "arrow_function") return /^(binary|unary|as|satisfies|member|call)_/.test(parent?.type ?? "");
  if (/^(as|satisfies)_/.test(type))
    return /^(member|call|non_null|await|unary)_/.test(parent?.type ?? "") || text[node.endIndex] === "[";
  const [inner, outer] = [node, parent].map((each) => each?.type === "binary_expression" && each.child(1)?.type);
  if (inner === "??" || outer === "??") return [inner, outer].some((each) => each === "||" || each === "&&");
  return outer === "**" && parent?.startIndex === node.startIndex && /^(unary|await)_/.test(type);
}

/** `oldType` is the type that the node had before it was moved, or that of the node which it replaces. */
export function needsParentheses(
  node: Node,
  oldType: string | undefined,
  language: CodeLanguage,
  text: string,
): boolean {
  // All operators bind alike in this grammar.
  if (language === "Scala") return node.type === "infix_expression" && node.parent?.type === node.type;
  if (language === "Python") return inPython(node, text);
  return /Script|TSX|Vue|Svelte/.test(language) && inJavaScript(node, oldType, text);
}
