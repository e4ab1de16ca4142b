// Text of any size, in memory or in a file, addressed by line.
import type { Pace } from "../pace.ts";
import { countingBuffer } from "./count-lf.ts";
import { type Codec, UTF8 } from "./encoding.ts";
import { partitionPoint } from "./line-map.ts";
import { countNewlines, endingOf, nextNewline, previousNewline } from "./newlines.ts";
import { type ByteSource, memorySource } from "./source.ts";

const BACKWARD_CHUNK_BYTES = 16 * 1024;
const BLOCK_BYTES = 32 * 1024;

/** One count of newlines for each block of a text's bytes, as far as the furthest line that was asked for. */
export class LineIndex {
  /** Element n is the number of newlines before block n. */
  readonly newlinesBefore: number[] = [0];
  /** Null until the end has been reached. */
  totalLines: number | null = null;

  get newlines(): number {
    return this.newlinesBefore.at(-1) ?? 0;
  }
}

export class TextSource {
  constructor(
    readonly bytes: ByteSource,
    readonly codec: Codec,
    readonly index: LineIndex = new LineIndex(),
  ) {}

  static of(text: string): TextSource {
    return new TextSource(memorySource(Buffer.from(text)), UTF8);
  }

  /**
   * The number of lines. A large file is not read just to count them, so this is null until a read has reached its end.
   */
  async totalLines(pace: Pace): Promise<number | null> {
    if (this.bytes.whole) await this.seek(Number.POSITIVE_INFINITY, pace);
    return this.index.totalLines;
  }

  /** Where a line starts, or undefined if there is no such line. */
  async seek(line: number, pace: Pace): Promise<number | undefined> {
    const { bytes, codec, index } = this;
    const newlines = line - 1;
    while (index.totalLines === null && index.newlines < newlines) await pace(this.#scan(), bytes.size);
    if (index.newlines < newlines || line > (index.totalLines ?? line)) return undefined;
    const position = newlines === 0 ? codec.bomLength : this.#after(newlines);
    return position < bytes.size ? position : undefined;
  }

  /** Counts the next few blocks, and returns the position reached. */
  #scan(): number {
    const { bytes: source, codec, index } = this;
    const start = (index.newlinesBefore.length - 1) * BLOCK_BYTES;
    const scratch = countingBuffer();
    const bytes = source.read(start, scratch.length, scratch);
    for (let at = 0; at < bytes.length; at += BLOCK_BYTES) {
      index.newlinesBefore.push(index.newlines + countNewlines(bytes.subarray(at, at + BLOCK_BYTES), codec));
    }
    const end = start + bytes.length;
    if (bytes.length < scratch.length || end >= source.size) {
      const unterminated = end > codec.bomLength && !this.#endsWithNewline();
      index.totalLines = index.newlines + Number(unterminated);
    }
    return end;
  }

  /** The position after the nth newline, which `#scan` must already have counted. */
  #after(nth: number): number {
    const { codec, index } = this;
    const block = partitionPoint(index.newlinesBefore, (count) => count < nth) - 1;
    const bytes = this.bytes.read(block * BLOCK_BYTES, BLOCK_BYTES, countingBuffer());
    let position = 0;
    for (let seen = index.newlinesBefore[block] ?? 0; seen < nth; seen++)
      position = nextNewline(bytes, position, codec) + codec.newline.length;
    return block * BLOCK_BYTES + position;
  }

  #endsWithNewline(): boolean {
    const { bytes, codec } = this;
    const width = codec.newline.length;
    return (
      bytes.size >= width && bytes.size % width === 0 && bytes.read(bytes.size - width, width).equals(codec.newline)
    );
  }

  async endingOfLine(line: number, pace: Pace): Promise<string> {
    const end = (await this.seek(line + 1, pace)) ?? this.bytes.size;
    const start = Math.max(0, end - 2 * this.codec.newline.length);
    return endingOf(this.codec.decode(this.bytes.read(start, end - start)));
  }

  /**
   * Moves back from the end by `maxLines` lines, or until `isEnough` returns true for a line's length in bytes. Returns
   * the byte position reached, the number of lines passed, and the number of the line there. That number is negative
   * (counted from the end) unless the text is in memory or the line is the first.
   */
  async seekBack(
    maxLines: number,
    pace: Pace,
    isEnough?: (lineBytes: number) => boolean,
  ): Promise<{ position: number; line: number; count: number }> {
    const { bytes: source, codec } = this;
    const width = codec.newline.length;
    let position = source.size;
    let count = 0;
    const reached = async (): Promise<{ position: number; line: number; count: number }> => {
      const total = source.whole ? await this.totalLines(pace) : null;
      const line = position <= codec.bomLength ? 1 : total === null ? -count : total - count + 1;
      return { position, line, count };
    };
    let end = this.#endsWithNewline() ? source.size - width : source.size - (source.size % width);
    while (end > 0) {
      const start = Math.max(0, end - BACKWARD_CHUNK_BYTES);
      const chunk = source.read(start, end - start);
      for (let at = previousNewline(chunk, chunk.length, codec); at >= 0; at = previousNewline(chunk, at, codec)) {
        const length = position - (start + at + width);
        position -= length;
        if (++count >= maxLines || isEnough?.(length)) return reached();
      }
      end = start;
      await pace(source.size - end, source.size);
    }
    if (position > codec.bomLength) count++;
    position = codec.bomLength;
    return reached();
  }
}
