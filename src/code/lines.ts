/** Offsets into a string, in UTF-16 units as tree-sitter counts them. `to` is not included. */
export interface Span {
  from: number;
  to: number;
}

/** How many of `items`, from the first on, are `isEarlier`. They are sorted so that those come first. */
export function countEarlier<T>(items: readonly T[], isEarlier: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isEarlier(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Turns offsets into line numbers, from 1, and back. */
export class Lines {
  readonly #starts = [0];

  constructor(
    readonly text: string,
    /** The file's own text, where `text` has been reworded for a parser. */
    readonly written: string = text,
  ) {
    for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) this.#starts.push(at + 1);
  }

  get count(): number {
    return this.numberAt(this.text.length - 1);
  }

  numberAt(offset: number): number {
    return countEarlier(this.#starts, (start) => start <= offset);
  }

  /** A line without its LF. */
  span(number: number): Span {
    const { length } = this.text;
    return { from: this.#starts[number - 1] ?? length, to: (this.#starts[number] ?? length + 1) - 1 };
  }

  around(offset: number): Span {
    return this.span(this.numberAt(offset));
  }

  /** As tree-sitter gives a place: both numbers count from 0. */
  pointAt(offset: number): { row: number; column: number } {
    return { row: this.numberAt(offset) - 1, column: offset - this.around(offset).from };
  }

  slice({ from, to }: Span): string {
    return this.text.slice(from, to);
  }

  /** `span` without the white space at its end. */
  trimmed({ from, to }: Span): Span {
    return { from, to: from + this.text.slice(from, to).trimEnd().length };
  }
}
