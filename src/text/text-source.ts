import type { Pace } from "../pace.ts";
import { type Codec, UTF8 } from "./encoding.ts";
import { endsWithNewline, LineIndex } from "./line-index.ts";
import { previousNewline } from "./newlines.ts";
import { type ByteSource, memorySource } from "./source.ts";

const BACKWARD_CHUNK_BYTES = 16 * 1024;

/** Text of any size, addressed by line. */
export class TextSource {
  constructor(
    readonly bytes: ByteSource,
    readonly codec: Codec,
    readonly index: LineIndex = new LineIndex(codec),
  ) {}

  static of(text: string): TextSource {
    return new TextSource(memorySource(Buffer.from(text)), UTF8);
  }

  /**
   * The number of lines. A large file is not read just to count them, so this is null until a read has reached its end.
   */
  async totalLines(pace: Pace): Promise<number | null> {
    if (this.bytes.whole) await this.index.countAll(this.bytes, pace);
    return this.index.totalLines;
  }

  seek(line: number, pace: Pace): Promise<number | undefined> {
    return this.index.seek(this.bytes, line, pace);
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
    let end = endsWithNewline(source, codec) ? source.size - width : source.size - (source.size % width);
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
