// Finds where a block of lines has moved between two versions of a file. No answer is better than a wrong one.
//
//  1. Every exact copy of the block in the new version is a candidate.
//  2. A copy is scored by its context: how many lines above it, and how many below, equal those around the original.
//  3. The old version may have had duplicates of the block. A candidate is dropped if some duplicate scored at least as
//     well on both sides, because the candidate may be that duplicate.
//  4. A candidate wins if it is the only one left, or if against each of the others it scores at least as well on both
//     sides and better on one.
//  5. There is no answer if no candidate wins, or if the search takes more than `MAX_STEPS` comparisons.

import { isPaceDue } from "../pace.ts";
import type { LineTable } from "./line-table.ts";
import type { Paced } from "./paced.ts";

/** How many lines above and below a copy of a block equal those around the original. */
type ContextScore = [above: number, below: number];

/** The most lines of context that are compared on each side. */
const MAX_CONTEXT_LINES = 200;
/** The most line comparisons for all the blocks of one call. Only a very repetitive file needs more. */
const MAX_STEPS = 100_000_000;

function isAtLeastAsGood(a: ContextScore, b: ContextScore): boolean {
  return a[0] >= b[0] && a[1] >= b[1];
}

/** A copy of a block, at a line index. */
interface Copy {
  at: number;
  score: ContextScore;
}

/**
 * Adds a copy to those that no other outscores. Copies with one score make each other ambiguous, which two of them
 * show, so the list stays short however repetitive the file is.
 */
function withCopy(best: Copy[], copy: Copy): Copy[] {
  const rivals = best.filter(({ score }) => isAtLeastAsGood(score, copy.score));
  if (rivals.length > 1 || rivals.some(({ score }) => !isAtLeastAsGood(copy.score, score))) return best;
  return [...best.filter((other) => rivals.includes(other) || !isAtLeastAsGood(copy.score, other.score)), copy];
}

export class Relocator {
  #steps = 0;

  constructor(
    private readonly old: LineTable,
    private readonly current: LineTable,
  ) {}

  /** The new index of the old lines from `start` up to `end`. Undefined if they changed or their place is ambiguous. */
  *find(start: number, end: number): Paced<number | undefined> {
    const duplicates = yield* this.#bestCopies(this.old, start, end);
    const candidates = (yield* this.#bestCopies(this.current, start, end)).filter(
      ({ score }) => !duplicates.some((duplicate) => isAtLeastAsGood(duplicate.score, score)),
    );
    return candidates.length === 1 && this.#steps <= MAX_STEPS ? candidates[0]?.at : undefined;
  }

  /** The copies in `table` that no other outscores, apart from the original itself. */
  *#bestCopies(table: LineTable, start: number, end: number): Paced<Copy[]> {
    let best: Copy[] = [];
    let tried = 0;
    for (const at of table.candidatesFor(this.old, start, end)) {
      if (isPaceDue(tried++)) yield [this.#steps, MAX_STEPS];
      if (table.hashAt(at) !== this.old.hashAt(start) || (table === this.old && at === start)) continue;
      this.#steps += end - start;
      if (this.#steps > MAX_STEPS) break;
      if (!table.matchesAt(this.old, start, end, at)) continue;
      const above = this.#countEqual(table, at - 1, start - 1, -1);
      best = withCopy(best, { at, score: [above, this.#countEqual(table, at + end - start, end, 1)] });
    }
    return best;
  }

  #countEqual(table: LineTable, from: number, oldFrom: number, direction: number): number {
    let count = 0;
    while (count < MAX_CONTEXT_LINES) {
      const hash = table.hashAt(from + count * direction);
      if (hash !== this.old.hashAt(oldFrom + count * direction)) break;
      count++;
      // Both reached the file's edge, which counts as one more line in common.
      if (hash === undefined) break;
    }
    this.#steps += count + 1;
    return count;
  }
}
