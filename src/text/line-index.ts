import type { Pace } from "../pace.ts";
import { countingBuffer } from "./count-lf.ts";
import type { Codec } from "./encoding.ts";
import { partitionPoint } from "./line-map.ts";
import { countNewlines, nextNewline } from "./newlines.ts";
import type { ByteSource } from "./source.ts";

const BLOCK_BYTES = 32 * 1024;
/** Inside a block, newlines are counted this many bytes at a time, and found one by one only in the last stride. */
const STRIDE_BYTES = 2048;

/**
 * Finds the byte position of a line in text of any size. It stores one newline count for each block of bytes, and reads
 * only as far as the furthest line asked for.
 */
export class LineIndex {
  /** Element n is the number of newlines before block n. */
  readonly #newlinesBefore: number[] = [0];
  #totalLines: number | null = null;

  constructor(readonly codec: Codec) {}

  /** Null until the end has been reached. */
  get totalLines(): number | null {
    return this.#totalLines;
  }

  get #newlinesSeen(): number {
    return this.#newlinesBefore.at(-1) ?? 0;
  }

  /** Where a line starts, or undefined if there is no such line. */
  async seek(source: ByteSource, line: number, pace: Pace): Promise<number | undefined> {
    const newlines = line - 1;
    while (this.#totalLines === null && this.#newlinesSeen < newlines) {
      await pace(this.#scan(source), source.size);
    }
    if (this.#newlinesSeen < newlines || line > (this.#totalLines ?? line)) return undefined;
    const position = newlines === 0 ? this.codec.bomLength : this.#after(source, newlines);
    return position < source.size ? position : undefined;
  }

  async countAll(source: ByteSource, pace: Pace): Promise<void> {
    await this.seek(source, Number.POSITIVE_INFINITY, pace);
  }

  /** Counts the next few blocks, and returns the position reached. */
  #scan(source: ByteSource): number {
    const start = (this.#newlinesBefore.length - 1) * BLOCK_BYTES;
    const scratch = countingBuffer();
    const bytes = source.read(start, scratch.length, scratch);
    for (let at = 0; at < bytes.length; at += BLOCK_BYTES) {
      this.#newlinesBefore.push(this.#newlinesSeen + countNewlines(bytes.subarray(at, at + BLOCK_BYTES), this.codec));
    }
    const end = start + bytes.length;
    if (bytes.length < scratch.length || end >= source.size) {
      const unterminated = end > this.codec.bomLength && !endsWithNewline(source, this.codec);
      this.#totalLines = this.#newlinesSeen + Number(unterminated);
    }
    return end;
  }

  /** The position after the nth newline, which `#scan` must already have counted. */
  #after(source: ByteSource, nth: number): number {
    const block = partitionPoint(this.#newlinesBefore, (count) => count < nth) - 1;
    const bytes = source.read(block * BLOCK_BYTES, BLOCK_BYTES, countingBuffer());
    let position = 0;
    let seen = this.#newlinesBefore[block] ?? 0;
    for (; position < bytes.length; position += STRIDE_BYTES) {
      const inStride = countNewlines(bytes.subarray(position, position + STRIDE_BYTES), this.codec);
      if (seen + inStride >= nth) break;
      seen += inStride;
    }
    for (; seen < nth; seen++) position = nextNewline(bytes, position, this.codec) + this.codec.newline.length;
    return block * BLOCK_BYTES + position;
  }
}

export function endsWithNewline(source: ByteSource, { newline }: Codec): boolean {
  if (source.size < newline.length || source.size % newline.length !== 0) return false;
  return source.read(source.size - newline.length, newline.length).equals(newline);
}
