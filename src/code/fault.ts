import type { Span } from "./lines.ts";

/** A place that does not parse. */
export interface Fault extends Span {
  message: string;
}

/** The one span that differs between two texts: it ends at `oldTo` in the older, and at `to` in the newer. */
export interface Difference extends Span {
  oldTo: number;
}

export function differenceBetween(older: string, newer: string): Difference {
  const shorter = Math.min(older.length, newer.length);
  let from = 0;
  while (from < shorter && older.charCodeAt(from) === newer.charCodeAt(from)) from++;
  let [oldTo, to] = [older.length, newer.length];
  while (oldTo > from && to > from && older.charCodeAt(oldTo - 1) === newer.charCodeAt(to - 1)) {
    oldTo--;
    to--;
  }
  return { from, to, oldTo };
}

/** A parse passed its deadline. */
export class OutOfTime extends Error {}
