// Numbers the items of lists.
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

function roman(number: number): string {
  let rest = number;
  return ROMAN.map(([letters, value]) => {
    const times = Math.floor(rest / value);
    rest %= value;
    return letters.repeat(times);
  }).join("");
}

/**
 * Formats a list number in the style of `sample`: "1", "a", "A", "i" or "I". The style matters because text may refer
 * to "clause (b)".
 */
export function formatListNumber(sample: string | undefined, number: number): string {
  if (!sample || !/^[ai]$/i.test(sample) || !(number >= 1 && number < 4000)) return String(number);
  const letters = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  const lower = /a/i.test(sample) ? letters : roman(number);
  return /[AI]/.test(sample) ? lower.toUpperCase() : lower;
}

/** The running numbers of one list, by level. */
export class ListCounters {
  readonly numbers: number[] = [];

  /** Counts an item, which restarts the levels below its own. */
  next(level: number, start = 1): number {
    this.numbers.length = level + 1;
    this.numbers[level] = (this.numbers[level] ?? start - 1) + 1;
    return this.numbers[level];
  }
}
