/** A part of a string, as indices in UTF-16 code units. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

/** A binary search for the number of leading `items` that are `isBefore`. Those items must all come first. */
export function partitionPoint<T>(items: ArrayLike<T>, isBefore: (item: T, index: number) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as T, middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Converts between indices in a string and line numbers, which count from 1. The text is not scanned until a line is
 * asked for. For bytes, which may not fit in memory, `LineIndex` does this job.
 */
export class LineMap {
  protected newlineCache: number[] | Uint32Array | undefined;

  constructor(
    readonly text: string,
    /** Where line 1 starts: 1 if the text begins with a BOM, and otherwise 0. */
    readonly start: number = 0,
  ) {}

  /** The index of every LF. */
  get #newlines(): number[] | Uint32Array {
    if (this.newlineCache) return this.newlineCache;
    const newlines: number[] = [];
    for (let at = this.text.indexOf("\n"); at >= 0; at = this.text.indexOf("\n", at + 1)) newlines.push(at);
    this.newlineCache = newlines;
    return newlines;
  }

  /** Whether the last line has no line ending. */
  get isUnterminated(): boolean {
    return this.text.length > this.start && !this.text.endsWith("\n");
  }

  get lineCount(): number {
    return this.#newlines.length + Number(this.isUnterminated);
  }

  /** The number of the line that contains `index`. */
  lineAt(index: number): number {
    return partitionPoint(this.#newlines, (newline) => newline < index) + 1;
  }

  /** The index at which a line starts. A line past the last one starts at the end of the text. */
  startOfLine(line: number): number {
    return line <= 1 ? this.start : (this.#newlines[line - 2] ?? this.text.length - 1) + 1;
  }

  /** The span of a line, without its LF. */
  spanOfLine(line: number): Span {
    return { start: this.startOfLine(line), end: this.#newlines[line - 1] ?? this.text.length };
  }

  /** The span of the line that contains `index`, without its LF. */
  lineSpanAt(index: number): Span {
    return this.spanOfLine(this.lineAt(index));
  }

  /** The ending of the line that contains `index`. An unterminated line gives the ending of the line before it. */
  endingAt(index: number): "\n" | "\r\n" | undefined {
    return this.endingOfLine(this.lineAt(index));
  }

  endingOfLine(line: number): "\n" | "\r\n" | undefined {
    const newline = this.#newlines[line - 1] ?? this.#newlines.at(-1);
    if (newline === undefined) return undefined;
    return this.text[newline - 1] === "\r" ? "\r\n" : "\n";
  }

  slice({ start, end }: Span): string {
    return this.text.slice(start, end);
  }
}
