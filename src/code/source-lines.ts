import { LineMap, partitionPoint, type Span } from "../text/line-map.ts";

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
