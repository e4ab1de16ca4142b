// In code that does not parse, the parser's idea of where things end can be far out. Indentation is the better witness.
import type { Node } from "web-tree-sitter";
import type { Lines, Span } from "./lines.ts";

const CLOSER = /^(\}|end\b)/;
/** What stands at the margin without ending a block: directives, comments, labels and the rest of a signature. */
const NO_STATEMENT = /^([#{)\]>]|\/[/*]|\w+:\s*($|\/)|(rescue|ensure|else)\b|$)/;
/** A line at the margin after an empty one. */
const PARAGRAPH = /(?<=\n\r?\n)(?=[\w@/#[])(?!(end|public|private|protected)\b:?\s*\n|\w+:\s*\n|#\s*(if|el|endif))/g;

function indentAt(lines: Lines, offset: number): number {
  const [indent = ""] = /^[ \t]*/.exec(lines.slice(lines.around(offset))) ?? [];
  return indent.replaceAll("\t", " ".repeat(8)).length;
}

/** The type of the token that began before `offset` and goes on there. */
function tokenAcross(root: Node, offset: number): string {
  const token = root.descendantForIndex(offset, offset + 1);
  return token && token.startIndex < offset ? token.type : "";
}

function endByIndent(root: Node, lines: Lines, margin: number, bodyAt: number): number {
  let end = lines.around(bodyAt).to;
  for (let number = lines.numberAt(bodyAt) + 1; number <= lines.count; number++) {
    const span = lines.span(number);
    const indent = indentAt(lines, span.from);
    const code = lines.slice(span).trim();
    const token = indent <= margin + 1 ? tokenAcross(root, span.from + lines.slice(span).indexOf(code)) : "";
    if (code === "" || token.includes("comment")) continue;
    if (indent > margin || /string|heredoc/.test(token)) end = span.to;
    else if (!NO_STATEMENT.test(code)) return indent === margin && CLOSER.test(code) ? span.to : end;
  }
  return end;
}

/** Whether its closing token is missing, or is part of what did not parse. */
export function endsInDoubt(node: Node): boolean {
  let last = node;
  while (last.hasError && !last.isError && last.lastChild) last = last.lastChild;
  return last.hasError;
}

/** What did not parse before a declaration is apt to be taken for its first words. An empty line gives that away. */
export function mendedStart(node: Node, from: number, nameAt: number, lines: Lines): number {
  if (!node.hasError) return from;
  const stray = /^.*\n[ \t\r]*\n\s*/s.exec(lines.slice({ from, to: nameAt }));
  return from + (stray?.[0].length ?? 0);
}

/** The body of a function, or the lines that did not parse where it should have begun. */
export function mendedBody(node: Node, body: Node | null, nameAt: number): Node | null {
  if (!node.hasError || !body) return body;
  const isLost = (child: Node): boolean => child.isError && child.endPosition.row > child.startPosition.row;
  const lost = node.children.find((child) => child.startIndex > nameAt && isLost(child));
  return lost && lost.startIndex < body.startIndex ? lost : body;
}

/** Where a function ends that the parser ends at `to`: with an error about, it may have taken in its neighbours. */
export function mendedEnd(node: Node, to: number, nameAt: number, bodyAt: number, lines: Lines): number {
  const root = node.tree.rootNode;
  if (!root.hasError) return to;
  const margin = indentAt(lines, nameAt);
  const closesAskew = indentAt(lines, to - 1) < margin && CLOSER.test(lines.slice(lines.around(to - 1)).trim());
  const isOneLine = lines.numberAt(bodyAt) === lines.numberAt(to - 1) && !endsInDoubt(node);
  const isSuspect = node.hasError || closesAskew || endsInDoubt(root);
  if (isOneLine || !isSuspect) return to;
  const mended = lines.trimmed({ from: nameAt, to: endByIndent(root, lines, margin, bodyAt) }).to;
  return lines.numberAt(mended - 1) === lines.numberAt(to - 1) ? to : mended;
}

/** The text, cut before each paragraph that starts at the margin, as top-level declarations do. */
export function paragraphsOf(text: string): Span[] {
  const cuts = [0, ...text.matchAll(PARAGRAPH).map(({ index }) => index)];
  return cuts.map((from, index) => ({ from, to: cuts[index + 1] ?? text.length }));
}
