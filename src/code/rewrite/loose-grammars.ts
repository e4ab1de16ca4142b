// The places where a grammar gets precedence wrong, or takes an expression without the parentheses that its language needs.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { wholeWords } from "../names.ts";
import { isStringNode, nodeAt } from "../parse/nodes.ts";

const OPENING = /^[([{]$/;
/** The binary operators that a grammar ranks wrongly, by how they start, from the loosest to the tightest. */
const RANKS: Partial<Record<CodeLanguage, RegExp[]>> = {
  Python: [/^\^/, /^&/],
  Scala: [/^\w/, /^\|/, /^\^/, /^&/, /^[=!]/, /^[<>]/, /^:/, /^[+-]/, /^[*/%]/],
  Swift: [/^\|\|/, /^&&/, /^([=!]=|[<>]=?$)/, /^\?\?/, /^\.\./, /^([+^-]|\|$)/, /^([*/%]|&$)/, /^(<<|>>)/],
};
const POSTFIX = /^(call|navigation|index|postfix)_expression$/;

/** Kotlin's and Swift's grammars read `!a.b()` as `(!a).b()`, and Swift's reads `a + b.c` as `(a + b).c`. */
function startsWithOperation(node: Node): boolean {
  const { type, firstChild } = node;
  if (POSTFIX.test(type) && firstChild) return startsWithOperation(firstChild);
  if (/^(unary|prefix)_/.test(type)) return /^[!+~-]/.test(node.text);
  return /^(additive|multiplicative|bitwise)_/.test(type);
}

/** Whether the grammar has made the node an operand of something that in fact binds more tightly. */
export function isMisgrouped(node: Node, language: CodeLanguage): boolean {
  const ranks = RANKS[language];
  const parent = ranks || language === "Kotlin" || language === "PHP" ? node.parent : null;
  if (!parent) return false;
  const isFirst = parent.startIndex === node.startIndex;
  if (language === "PHP") return isFirst && /^(unary_op|cast)_/.test(node.type) && parent.child(1)?.type === "**";
  if (/Kotlin|Swift/.test(language) && isFirst && POSTFIX.test(parent.type)) return startsWithOperation(node);
  const [inner = -1, outer = -1] = [node, parent].map((each) => {
    const isBinary = each.childCount === 3 && /^(?!paren|tuple).*(expression|operat(or|ion))$/.test(each.type);
    return isBinary ? ranks?.findIndex((rank) => rank.test(each.child(1)?.text ?? "")) : -1;
  });
  return inner >= 0 && inner < outer;
}

/** Where `word` is in an expression that the grammar misreads, so that a pattern may miss it. */
export function misreadPlacesOf(word: string, root: Node, text: string, language: CodeLanguage): Span[] {
  if (language !== "Kotlin" && language !== "Swift") return [];
  return wholeWords(text, word).filter(({ start }) => {
    for (let node = nodeAt(root, start).parent; node && /(expression|suffix)$/.test(node.type); node = node.parent)
      if (node.namedChildren.some((child) => isMisgrouped(child, language))) return true;
    return false;
  });
}

function hasBareLineBreak(node: Node, text: string): boolean {
  if (isStringNode(node) || !node.text.includes("\n")) return false;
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

/** `a +` at the end of a line, outside any brackets; `not a := b`; `await -a`. */
function inPython(node: Node, text: string): boolean {
  if (node.type === "unary_operator" && node.parent?.type === "await") return true;
  if (node.type === "named_expression" && /operator|assignment/.test(node.parent?.type ?? "")) return true;
  const isExpression = !/(statement|definition|block|clause|module)$/.test(node.type);
  return isExpression && hasBareLineBreak(node, text) && !isInBrackets(node);
}

function startsStatement({ parent, startIndex }: Node): boolean {
  return parent?.startIndex === startIndex && (parent.type === "expression_statement" || startsStatement(parent));
}

/** `() => { a }`, which returns no object; `a as T<U>.b`; `() => {} as T`; `a || b ?? c`; `-a ** b`; `{}.a;`. */
function inJavaScript(node: Node, oldType: string | undefined, text: string): boolean {
  const { type, parent } = node;
  const startsBody =
    text[node.startIndex] === "{" && /=>\s*$/.test(text.slice(Math.max(0, node.startIndex - 200), node.startIndex));
  if (startsBody) return oldType !== "statement_block";
  if (/^(object|function|function_expression|class)$/.test(type) && startsStatement(node)) return true;
  // Parentheses cannot mend `export default const a`, so the match is left alone.
  if (/^(lexical|variable)_declaration$/.test(type) && node.previousSibling?.type === "default") return true;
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
  if (isMisgrouped(node, language)) return true;
  if (language === "Rust") return node.type === "type_cast_expression" && /^[.?[(]/.test(text.charAt(node.endIndex));
  // All operators bind alike in this grammar.
  if (language === "Scala") return node.type === "infix_expression" && node.parent?.type === node.type;
  if (language === "Python") return inPython(node, text);
  return /Script|TSX|Vue|Svelte/.test(language) && inJavaScript(node, oldType, text);
}
