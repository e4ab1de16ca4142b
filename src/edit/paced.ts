// Work on an edit that may take long is a generator, which yields its progress wherever other calls may have a turn.

import type { Pace } from "../pace.ts";
import { isPaceDue } from "../pace.ts";

export type Paced<Result> = Generator<[done: number, total: number], Result>;

export async function runPaced<Result>(steps: Paced<Result>, pace: Pace): Promise<Result> {
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    await pace(...step.value);
  }
}

/** For input that is known to be small. */
export function runAtOnce<Result>(steps: Paced<Result>): Result {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

const SORTED_AT_ONCE = 16_384;

/** As `toSorted`: a stable merge sort, which is linear for items that are already in order. */
export function* sortPaced<T>(items: T[], compare: (a: T, b: T) => number): Paced<T[]> {
  if (items.length <= SORTED_AT_ONCE) return items.toSorted(compare);
  const left = yield* sortPaced(items.slice(0, items.length >> 1), compare);
  const right = yield* sortPaced(items.slice(items.length >> 1), compare);
  yield [0, items.length];
  if (compare(left.at(-1) as T, right[0] as T) <= 0) return left.concat(right);
  const merged: T[] = [];
  let [l, r] = [0, 0];
  while (l < left.length && r < right.length) {
    if (isPaceDue(merged.length)) yield [merged.length, items.length];
    merged.push((compare(left[l] as T, right[r] as T) <= 0 ? left[l++] : right[r++]) as T);
  }
  return merged.concat(left.slice(l), right.slice(r));
}
