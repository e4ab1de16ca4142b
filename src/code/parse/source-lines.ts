// Source text: its lines, spans of it, and copies with parts blanked for a parser.
import type { Point, Range } from "web-tree-sitter";
import type { Replacement } from "../../edit/replacement.ts";
import { commonEnds } from "../../text/common-ends.ts";
import { LineMap, partitionPoint, type Span } from "../../text/line-map.ts";

/** Source code with its line numbers. Indices are in UTF-16 code units, which is how tree-sitter counts too. */
export class SourceLines extends LineMap {
  constructor(
    text: string,
    /** The file's own text, if `text` was rewritten for the parser. The same indices apply to both. */
    readonly original: string = text,
  ) {
    super(text);
  }

  /** An index as a tree-sitter point, whose row and column count from 0. */
  pointAt(index: number): Point {
    const line = this.lineAt(index);
    return { row: line - 1, column: index - this.startOfLine(line) };
  }

  /** A span as a tree-sitter range. */
  rangeOf({ start, end }: Span): Range {
    return { startIndex: start, endIndex: end, startPosition: this.pointAt(start), endPosition: this.pointAt(end) };
  }

  /** The text before an index on its line. */
  marginAt(index: number): string {
    return this.slice({ start: this.lineSpanAt(index).start, end: index });
  }

  /** Shortens a span to leave out the white space at its end. */
  trimEnd({ start, end }: Span): Span {
    return { start, end: start + this.text.slice(start, end).trimEnd().length };
  }
}

/** Replaces everything but line endings with spaces. */
export function blank(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

/** The replacements must be sorted. One that starts inside the one before it is passed over. */
export function withReplacements(text: string, replacements: Replacement[]): string {
  let [result, from] = ["", 0];
  for (const each of replacements) {
    if (each.start < from) continue;
    result += text.slice(from, each.start) + each.text;
    from = each.end;
  }
  return result + text.slice(from);
}

/** Blanks some sorted spans, so that all else keeps its index and its line. */
export function withBlanks(text: string, spans: Span[]): string {
  return withReplacements(
    text,
    spans.map(({ start, end }) => ({ start, end, text: blank(text.slice(start, end)) })),
  );
}

/** The parts of `span` that are outside `holes`, which must be sorted and must not overlap. */
export function subtractSpans(span: Span, holes: readonly Span[]): Span[] {
  const left: Span[] = [];
  let { start } = span;
  for (let index = partitionPoint(holes, ({ end }) => end <= start); ; index++) {
    const hole = holes[index];
    const end = Math.min(hole?.start ?? span.end, span.end);
    if (end > start) left.push({ start, end });
    if (!hole || hole.end >= span.end) return left;
    start = hole.end;
  }
}

interface Commented {
  lines: SourceLines;
  comments: Span[];
}

/** The index of the code that is next to an index, going forwards or backwards past white space and comments. */
export function codeBeside(index: number, step: 1 | -1, { lines: { text }, comments }: Commented): number {
  for (let at = step > 0 ? index : index - 1; at >= 0 && at < text.length; at += step) {
    const comment = comments[partitionPoint(comments, ({ end }) => end <= at)];
    if (comment && comment.start <= at) at = step > 0 ? comment.end - 1 : comment.start;
    else if (/\S/.test(text.charAt(at))) return at;
  }
  return -1;
}

export function commaBeside(index: number, step: 1 | -1, structure: Commented): Span | undefined {
  const start = codeBeside(index, step, structure);
  return structure.lines.text[start] === "," ? { start, end: start + 1 } : undefined;
}

/** What turns `older` into `newer`: one replacement, from their first difference to their last. */
export function differenceBetween(older: string, newer: string): Replacement {
  const { prefix, suffix } = commonEnds(older, newer);
  return { start: prefix, end: older.length - suffix, text: newer.slice(prefix, newer.length - suffix) };
}

/** A syntax error. It is not called `SyntaxError` because JavaScript has a class of that name. */
export interface ParseError extends Span {
  message: string;
}

/** Thrown when a parse passes its deadline, or needs a parser that no deadline can stop. */
export class ParseTimeout extends Error {}
