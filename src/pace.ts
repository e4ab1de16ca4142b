// The one way that long work shares the thread: it is handed a `Pace`, and awaits it as it goes.
import { cancelled } from "./errors.ts";

/** Long work awaits this between steps. It lets other calls run, reports progress, and throws once cancelled. */
export type Pace = (done: number, total: number) => Promise<void> | undefined;

const TURN_MS = 5;
/** Reading, running and answering a request each take a round of the event loop. One pause has room for all of them. */
const ROUNDS_PER_PAUSE = 4;

export function createPace(signal: AbortSignal, progress: (done: number, total: number) => void = () => {}): Pace {
  let turnStart = performance.now();
  const pause = async (): Promise<void> => {
    for (let round = 0; round < ROUNDS_PER_PAUSE; round++) await new Promise((resolve) => setImmediate(resolve));
    turnStart = performance.now();
  };
  return (done, total) => {
    if (signal.aborted) throw cancelled();
    if (performance.now() - turnStart < TURN_MS) return undefined;
    progress(done, total);
    return pause();
  };
}

/** Whether a loop over items that each take very little time should pace at this one. */
export function isPaceDue(index: number): boolean {
  return (index & 0x3ff) === 0x3ff;
}

/** As `map`, where each item may take a while, as when it asks the file system. */
export async function mapPaced<T, Result>(items: T[], pace: Pace, map: (item: T) => Result): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) {
    await pace(results.length, items.length);
    results.push(map(item));
  }
  return results;
}

const SORTED_AT_ONCE = 16_384;

/** As `toSorted`: a stable merge sort, which is linear for items that are already in order. */
export async function sortPaced<T>(items: T[], compare: (a: T, b: T) => number, pace: Pace): Promise<T[]> {
  if (items.length <= SORTED_AT_ONCE) return items.toSorted(compare);
  const left = await sortPaced(items.slice(0, items.length >> 1), compare, pace);
  const right = await sortPaced(items.slice(items.length >> 1), compare, pace);
  await pace(0, items.length);
  if (compare(left.at(-1) as T, right[0] as T) <= 0) return left.concat(right);
  const merged: T[] = [];
  let [l, r] = [0, 0];
  while (l < left.length && r < right.length) {
    if (isPaceDue(merged.length)) await pace(merged.length, items.length);
    merged.push((compare(left[l] as T, right[r] as T) <= 0 ? left[l++] : right[r++]) as T);
  }
  return merged.concat(left.slice(l), right.slice(r));
}
