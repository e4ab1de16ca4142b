// Corrects where a declaration starts and ends in code that does not parse. The parser's guess can be far out, for
// example when a brace is missing, so indentation and empty lines are trusted instead.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { SourceLines } from "../parse/source-lines.ts";
import type { Declaration } from "./structure.ts";

const CLOSER = /^(\}|@?end\b)/;
/** Lines that may be unindented without ending a block: directives, comments, labels and the rest of a signature. */
const CONTINUES_BLOCK = /^([#{)\]>]|\/[/*]|\w+:\s*($|\/)|(rescue|ensure|else)\b|$)/;
/** The first character of a line that is not a comment or a directive. */
const NEXT_CODE = /^[ \t]*[^\s/*#]/gm;
/** The start of a top-level paragraph: an unindented line that follows an empty one. */
const PARAGRAPH = /(?<=\n\r?\n)(?=[\w@/#[])(?!(end|public|private|protected)\b:?\s*\n|\w+:\s*\n|#\s*(if|el|endif))/g;

function indentWidthAt(lines: SourceLines, offset: number): number {
  const [indent = ""] = /^[ \t]*/.exec(lines.slice(lines.lineSpanAt(offset))) ?? [];
  return indent.replaceAll("\t", " ".repeat(8)).length;
}

/** The type of the token that starts before `offset` and continues there, or "" if there is none. */
function tokenAcross(root: Node, offset: number): string {
  const token = root.descendantForIndex(offset, offset + 1);
  return token && token.startIndex < offset ? token.type : "";
}

/** A body ends at its last line that is indented more than `baseIndent`, or at the closing `}` or `end` after that. */
function endByIndent(root: Node, lines: SourceLines, baseIndent: number, bodyStart: number): number {
  let end = lines.lineSpanAt(bodyStart).end;
  for (let number = lines.lineAt(bodyStart) + 1; number <= lines.lineCount; number++) {
    const span = lines.spanOfLine(number);
    const indent = indentWidthAt(lines, span.start);
    const code = lines.slice(span).trim();
    const token = indent <= baseIndent + 1 ? tokenAcross(root, span.start + lines.slice(span).indexOf(code)) : "";
    if (code === "" || token.includes("comment")) continue;
    if (indent > baseIndent || /string|heredoc/.test(token)) end = span.end;
    else if (!CONTINUES_BLOCK.test(code)) return indent === baseIndent && CLOSER.test(code) ? span.end : end;
  }
  return end;
}

/** Whether a node's closing token is missing or is inside a syntax error. */
export function endsInError(node: Node): boolean {
  let last = node;
  while (last.hasError && !last.isError && last.lastChild) last = last.lastChild;
  return last.hasError;
}

/**
 * Whether the indentation disagrees with where the parser ends a declaration, in a file that has syntax errors. Either
 * the next line looks like more of it, or a line within it looks like the start of the next one.
 */
export function isEndSuspect(node: Node, { end }: Span, nameStart: number, lines: SourceLines): boolean {
  const root = node.tree.rootNode;
  if (!root.hasError) return false;
  const baseIndent = indentWidthAt(lines, nameStart);
  const lastLine = lines.lineSpanAt(end - 1);
  const isClosed = CLOSER.test(lines.slice(lastLine).trim()) && indentWidthAt(lines, lastLine.start) === baseIndent;
  const isBesideError = (): boolean => {
    NEXT_CODE.lastIndex = lastLine.end;
    const next = NEXT_CODE.exec(lines.text)?.index ?? lines.text.length;
    const around = root.descendantForIndex(end - 1, Math.min(next + 1, lines.text.length));
    return (around ?? root).hasError && indentWidthAt(lines, next) > baseIndent;
  };
  if (!node.hasError) return !isClosed && isBesideError();
  return lines.lineAt(endByIndent(root, lines, baseIndent, nameStart) - 1) !== lines.lineAt(end - 1);
}

/** The parser can attach earlier broken code to a declaration, so start after the last empty line before the name. */
export function repairedStart(node: Node, start: number, nameStart: number, lines: SourceLines): number {
  if (!node.hasError) return start;
  const stray = /^.*\n[ \t\r]*\n\s*/s.exec(lines.slice({ start, end: nameStart }));
  return start + (stray?.[0].length ?? 0);
}

/** Returns a function's body or, if several lines before the body did not parse, those lines. */
export function repairedBody(node: Node, body: Node | null, nameStart: number): Node | null {
  if (!node.hasError || !body) return body;
  const isMultilineError = (child: Node): boolean => child.isError && child.endPosition.row > child.startPosition.row;
  const unparsed = node.children.find((child) => child.startIndex > nameStart && isMultilineError(child));
  return unparsed && unparsed.startIndex < body.startIndex ? unparsed : body;
}

/**
 * Checks `end`, the parser's end for a function, against the indentation. Near a syntax error, the parser may have
 * included the functions that follow.
 */
export function repairedEnd(node: Node, end: number, nameStart: number, bodyStart: number, lines: SourceLines): number {
  const root = node.tree.rootNode;
  if (!root.hasError) return end;
  const baseIndent = indentWidthAt(lines, nameStart);
  const closesTooFarLeft =
    indentWidthAt(lines, end - 1) < baseIndent && CLOSER.test(lines.slice(lines.lineSpanAt(end - 1)).trim());
  const isOneLine = lines.lineAt(bodyStart) === lines.lineAt(end - 1) && !endsInError(node);
  const isSuspect = node.hasError || closesTooFarLeft || endsInError(root);
  if (isOneLine || !isSuspect) return end;
  const repaired = lines.trimEnd({ start: nameStart, end: endByIndent(root, lines, baseIndent, bodyStart) }).end;
  return lines.lineAt(repaired - 1) === lines.lineAt(end - 1) ? end : repaired;
}

/** Splits the text into top-level paragraphs, each of which is likely to start a declaration. */
export function paragraphsOf(text: string): Span[] {
  const cuts = [0, ...text.matchAll(PARAGRAPH).map(({ index }) => index)];
  return cuts.map((start, index) => ({ start, end: cuts[index + 1] ?? text.length }));
}

/**
 * Ends a declaration at the brace that closes its body. In a file whose brackets all pair up, that is certain whatever
 * the grammar made of the code between them. `closers` has the index of each opening bracket's partner.
 */
export function endAtClosingBrace(declaration: Declaration, closers: Map<number, number>, lines: SourceLines): void {
  const { start, end, bodyStart = -1 } = declaration;
  const closer = lines.text[bodyStart] === "{" ? closers.get(bodyStart) : undefined;
  if (closer === undefined) return;
  // A body that is inside another bracket, such as a call's, does not end the declaration.
  for (let index = start; index < bodyStart; index++) if ((closers.get(index) ?? 0) > bodyStart) return;
  const isOnLastLine = lines.lineAt(closer) === lines.lineAt(end - 1);
  if (!isOnLastLine && !declaration.isEndUncertain) return;
  Object.assign(declaration, { end: isOnLastLine ? end : closer + 1, isEndUncertain: false });
}
