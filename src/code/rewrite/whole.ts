// Tells whether a span of new code parses as one whole, or has been split by something beside it that binds more tightly.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { nodeAt } from "../parse/nodes.ts";
import { needsParentheses } from "./loose-grammars.ts";
import { commentAt, spanOf, trimmed } from "./nodes.ts";

/** A capture or a whole replacement, in its new place. */
export interface Unit extends Span {
  kind: "node" | "list" | "replacement";
  /** The type of the node that it was, or that it replaces. */
  oldType?: string;
  /** Whether it has been put in parentheses, which the span includes. */
  isGrouped: boolean;
}

export interface Parsed {
  language: CodeLanguage;
  text: string;
  root: Node;
}

/** Here `a, b` is two values wherever it stands, and never a tuple. */
const WITHOUT_TUPLES: CodeLanguage[] = ["Go", "Lua"];
/** The tokens that bind nothing more loosely than a call does. */
const NO_OPERATOR = /^([.,;!]|::|\s*)$/;

/** The span without comments at its ends, or a final semicolon. Undefined if a comment runs on past it, and swallows code. */
function codeIn(span: Span, parsed: Parsed): Span | undefined {
  const { start, end } = trimmed(span, parsed.text);
  const first = start < end && commentAt(parsed.root, start);
  const comment = first || (start < end && commentAt(parsed.root, end - 1));
  if (!comment)
    return start < end && parsed.text[end - 1] === ";" ? codeIn({ start, end: end - 1 }, parsed) : { start, end };
  const extent = spanOf(comment, parsed.text);
  if (extent.start < start || extent.end > end) return undefined;
  return codeIn(first ? { start: extent.end, end } : { start, end: extent.start }, parsed);
}

/** Some grammars have no node for `a.b()`, or for any expression in a macro's arguments, but only a row of siblings. */
function isWholeRow(first: Node, last: Node, { kind, oldType }: Unit, language: CodeLanguage): boolean {
  if (kind === "list") return true;
  const tokens: string[] = [];
  for (let node: Node | null = first; node && node.startIndex < last.endIndex; node = node.nextSibling)
    if (!node.isNamed || node.type.endsWith("operator")) tokens.push(node.text);
  const wasOneValue = kind === "node" && !WITHOUT_TUPLES.includes(language) && !oldType?.includes("argument");
  if (wasOneValue && tokens.includes(",")) return false;
  const isDelimited =
    /^[([{,;=]?$/.test(first.previousSibling?.type ?? "") && /^[)\]},;]?$/.test(last.nextSibling?.type ?? "");
  return isDelimited || tokens.every((token) => NO_OPERATOR.test(token));
}

export function isWhole(unit: Unit, parsed: Parsed): boolean {
  const { text, root, language } = parsed;
  const span = codeIn(unit, parsed);
  if (!span) return false;
  const { start, end } = span;
  const before = (index: number): string => text.slice(Math.max(0, index - 2), index);
  // What follows a dot only continues a path.
  if (start === end || /(?<!\.)\.$|::$/.test(before(start))) return true;
  // A comment on a line of its own would part `return` from its value.
  if (text.slice(unit.start, start).includes("\n") && /[\w=] *$/.test(before(unit.start))) return false;
  const extentOf = (node: Node): Span => codeIn(spanOf(node, text), parsed) ?? spanOf(node, text);
  const node = nodeAt(root, start, end);
  const extent = extentOf(node);
  const isOneNode = extent.start === start && extent.end === end;
  // After a line with no semicolon, parentheses can turn that line into a call.
  if (unit.isGrouped) return isOneNode && !node.type.includes("argument");
  if (isOneNode) return !needsParentheses(node, unit.oldType, language, text);
  if (node.childCount === 0) return node.type === "jsx_text";

  const [first, last] = [start, end - 1].map((index) => node.childWithDescendant(nodeAt(root, index)));
  if (!first || !last || extentOf(first).start !== start || extentOf(last).end !== end) return false;
  return isWholeRow(first, last, unit, language);
}

/** Whether the node ends something that cannot do without it, as in `if (a) b();` or `a = b()`. What follows would take its place. */
export function isNeeded(node: Node, text: string): boolean {
  const { parent } = node;
  if (!parent) return false;
  const [inner, outer] = [spanOf(node, text), spanOf(parent, text)];
  if (inner.end !== outer.end) return false;
  if (inner.start === outer.start) return isNeeded(parent, text);
  const isField = !!parent.fieldNameForChild(parent.childCount - 1) && !/case|default/.test(parent.type);
  return isField || /^(if|else|for|while)_/.test(parent.type);
}
