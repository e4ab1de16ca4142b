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
  pointAt(index: number): { row: number; column: number } {
    const line = this.lineAt(index);
    return { row: line - 1, column: index - this.startOfLine(line) };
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

/** The span from the first to the last difference between two texts. It ends at `oldEnd` in the older text. */
export interface Difference extends Span {
  oldEnd: number;
}

export function differenceBetween(older: string, newer: string): Difference {
  const shorter = Math.min(older.length, newer.length);
  let start = 0;
  while (start < shorter && older.charCodeAt(start) === newer.charCodeAt(start)) start++;
  let [oldEnd, end] = [older.length, newer.length];
  while (oldEnd > start && end > start && older.charCodeAt(oldEnd - 1) === newer.charCodeAt(end - 1)) {
    oldEnd--;
    end--;
  }
  return { start, end, oldEnd };
}

/** A syntax error. It is not called `SyntaxError` because JavaScript has a class of that name. */
export interface ParseError extends Span {
  message: string;
}

/** Thrown when a parse passes its deadline, or needs a parser that no deadline can stop. */
export class ParseTimeout extends Error {}
