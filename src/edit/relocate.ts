// Finds where a block of lines has moved between two versions of a file. No answer is better than a wrong one.
//
//  1. Every exact copy of the block in the new version is a candidate.
//  2. A copy is scored by its context: how many lines above it, and how many below, equal those around the original.
//  3. The old version may have had duplicates of the block. A candidate is dropped if some duplicate scored at least as
//     well on both sides, because the candidate may be that duplicate.
//  4. A candidate wins if it is the only one left, or if against each of the others it scores at least as well on both
//     sides and better on one.
//  5. There is no answer if no candidate wins, or if the search takes more than `MAX_STEPS` comparisons.

import { isPaceDue, type Pace } from "../pace.ts";
import type { Codec } from "../text/encoding.ts";
import { countNewlines } from "../text/newlines.ts";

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
    private readonly pace: Pace,
  ) {}

  /** The new index of the old lines from `start` up to `end`. Undefined if they changed or their place is ambiguous. */
  async find(start: number, end: number): Promise<number | undefined> {
    const duplicates = await this.#bestCopies(this.old, start, end);
    const candidates = (await this.#bestCopies(this.current, start, end)).filter(
      ({ score }) => !duplicates.some((duplicate) => isAtLeastAsGood(duplicate.score, score)),
    );
    return candidates.length === 1 && this.#steps <= MAX_STEPS ? candidates[0]?.at : undefined;
  }

  /** The copies in `table` that no other outscores, apart from the original itself. */
  async #bestCopies(table: LineTable, start: number, end: number): Promise<Copy[]> {
    let best: Copy[] = [];
    let tried = 0;
    for (const at of table.candidatesFor(this.old, start, end)) {
      if (isPaceDue(tried++)) await this.pace(this.#steps, MAX_STEPS);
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

const STEP_BYTES = 1 << 18;
const MAX_BUCKET_BITS = 18;

/**
 * A file's lines, indexed by content so that a run of lines can be found without scanning them all. It holds numbers
 * only, since a string for each of millions of lines would take a gigabyte. An empty sentinel line stands before the
 * first line and after the last, so that every real line has two neighbours.
 */
export class LineTable {
  /** The byte offset of each line, and then that of the end. */
  readonly starts: Uint32Array;
  /** Odd for a real line, and 0 for a sentinel. */
  readonly hashes: Int32Array;
  readonly #bucketBits: number;
  /** For each bucket of hashes, how many lines it has and the last of them. `#previous` leads on to the others. */
  readonly #sizes: Uint32Array;
  readonly #last: Uint32Array;
  readonly #previous: Uint32Array;
  #filled = 0;

  private constructor(
    readonly bytes: Buffer,
    maxLines: number,
  ) {
    this.starts = new Uint32Array(maxLines + 1);
    this.hashes = new Int32Array(maxLines);
    this.#previous = new Uint32Array(maxLines);
    this.#bucketBits = Math.min(MAX_BUCKET_BITS, Math.ceil(Math.log2(maxLines)));
    this.#sizes = new Uint32Array(2 ** this.#bucketBits);
    this.#last = new Uint32Array(2 ** this.#bucketBits);
  }

  static async of(bytes: Buffer, codec: Codec, pace: Pace): Promise<LineTable> {
    const table = new LineTable(bytes, countNewlines(bytes, codec) + 3);
    table.starts[0] = codec.bomLength;
    table.#add(0, codec.bomLength);
    for (let at = codec.bomLength; at < bytes.length; at = table.#addLines(at, at + STEP_BYTES, codec.newline)) {
      if (at >= STEP_BYTES) await pace(at, bytes.length);
    }
    table.#add(0, bytes.length);
    return table;
  }

  /** The number of lines, with the sentinels. */
  get length(): number {
    return this.#filled;
  }

  /** The hash of a line. Undefined beyond the sentinels. */
  hashAt(index: number): number | undefined {
    return index < this.#filled ? this.hashes[index] : undefined;
  }

  /** Whether the lines of `other` from `start` up to `end` are at the index `at` here. */
  matchesAt(other: LineTable, start: number, end: number, at: number): boolean {
    for (let line = start; line < end; line++) if (this.hashAt(at + line - start) !== other.hashes[line]) return false;
    const [from, to] = [this.starts[at], this.starts[at + end - start]];
    return this.bytes.subarray(from, to).equals(other.bytes.subarray(other.starts[start], other.starts[end]));
  }

  /** The indices where those lines may start, judged by the rarest of them. Confirm each with `matchesAt`. */
  *candidatesFor(other: LineTable, start: number, end: number): Generator<number> {
    let [bucket, size, offset] = [0, Number.POSITIVE_INFINITY, 0];
    for (let line = start; line < end; line++) {
      const each = this.#bucketOf(other.hashes[line] as number);
      if ((this.#sizes[each] as number) < size)
        [bucket, size, offset] = [each, this.#sizes[each] as number, line - start];
    }
    for (let line = this.#last[bucket] as number; size-- > 0; line = this.#previous[line] as number)
      yield line - offset;
  }

  #bucketOf(hash: number): number {
    return Math.imul(hash, 0x9e3779b1) >>> (32 - this.#bucketBits);
  }

  /** Adds the lines that start from `from` up to `to`, hashed with FNV-1a. Returns where the next one starts. */
  #addLines(from: number, to: number, newline: Buffer): number {
    const { bytes } = this;
    const isWide = newline.length === 2;
    const newlineUnit = newline.readUIntLE(0, newline.length);
    let at = from;
    while (at < to && at < bytes.length) {
      let hash = 0x811c9dc5 | 0;
      for (let unit = -1; unit !== newlineUnit && at < bytes.length; hash = Math.imul(hash ^ unit, 0x01000193)) {
        unit = bytes[at++] as number;
        if (isWide) unit |= at < bytes.length ? (bytes[at++] as number) << 8 : 0x10000;
      }
      this.#add(hash | 1, at);
    }
    return at;
  }

  #add(hash: number, end: number): void {
    const line = this.#filled++;
    const bucket = this.#bucketOf(hash);
    this.hashes[line] = hash;
    this.starts[line + 1] = end;
    this.#previous[line] = this.#last[bucket] as number;
    this.#last[bucket] = line;
    (this.#sizes[bucket] as number)++;
  }
}
