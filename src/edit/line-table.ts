import type { Codec } from "../text/encoding.ts";
import { countNewlines } from "../text/newlines.ts";
import type { Paced } from "./paced.ts";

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

  static *of(bytes: Buffer, codec: Codec): Paced<LineTable> {
    const table = new LineTable(bytes, countNewlines(bytes, codec) + 3);
    table.starts[0] = codec.bomLength;
    table.#add(0, codec.bomLength);
    for (let at = codec.bomLength; at < bytes.length; at = table.#addLines(at, at + STEP_BYTES, codec.newline)) {
      if (at >= STEP_BYTES) yield [at, bytes.length];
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
    return this.bytes.compare(other.bytes, other.starts[start], other.starts[end], from, to) === 0;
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
