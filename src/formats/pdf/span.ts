// The pieces of text that layout works with, and their geometry. Distances are in points unless they are named as
// multiples of the font size.

type NonEmpty<T> = [T, ...T[]];

export interface Extent {
  left: number;
  right: number;
}

/** Several lines of text. `top` and `bottom` are their first and last baselines, and `size` is their font's. */
export interface Band {
  top: number;
  bottom: number;
  size: number;
}

/** Text on one baseline. `y` grows downward. */
export interface PdfSpan extends Extent {
  text: string;
  y: number;
  size: number;
  /** Whether a space was drawn before it, however narrow. */
  spaced: boolean;
  /** The width of one character, in a font where all have the same. */
  pitch?: number;
}

/** Spans with no wide gap between them: a line of prose, or a line of a table's cell. */
export interface Phrase extends PdfSpan {
  /** Left to right. */
  parts: PdfSpan[];
}

/** The phrases of one line, left to right. */
export type PdfLine = NonEmpty<Phrase>;

export const last = <T>(items: T[]): T => items.at(-1) as T;

export const widthOf = ({ left, right }: Extent): number => right - left;

export const byLeft = (a: Extent, b: Extent): number => a.left - b.left;

export function overlaps(a: Extent, b: Extent): boolean {
  return a.left < b.right && b.left < a.right;
}

export function extentOf(items: Extent[]): Extent {
  return {
    left: items.reduce((min, { left }) => Math.min(min, left), Number.POSITIVE_INFINITY),
    right: items.reduce((max, { right }) => Math.max(max, right), Number.NEGATIVE_INFINITY),
  };
}

export function sharesBaseline(a: PdfSpan, b: PdfSpan): boolean {
  return Math.abs(a.y - b.y) < 0.55 * Math.max(a.size, b.size);
}

/** Cuts a list into runs. An item stays in the run before it if `continues` says so. */
export function runsOf<T>(items: T[], continues: (run: NonEmpty<T>, item: T, index: number) => boolean): NonEmpty<T>[] {
  const runs: NonEmpty<T>[] = [];
  for (const [index, item] of items.entries()) {
    if (runs.length > 0 && continues(last(runs), item, index)) last(runs).push(item);
    else runs.push([item]);
  }
  return runs;
}

/** Whether more than half of the items pass the test. */
export function holdsForMost<T>(items: T[], test: (item: T) => unknown): boolean {
  return items.filter(test).length > items.length / 2;
}

/** An amount, a date or a code: digits, and no letters. */
export function isNumeric(text: string): boolean {
  return /\d/.test(text) && !/\p{L}/u.test(text);
}
