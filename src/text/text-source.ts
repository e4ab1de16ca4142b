import { type Codec, UTF8 } from "./encoding.ts";
import { endsWithNewline, LineIndex } from "./line-index.ts";
import { previousNewline } from "./newlines.ts";
import { type ByteSource, memorySource, type Pace } from "./source.ts";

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

  /** Counts text that is in memory. A large file is not read just to be counted, so it may give null. */
  async totalLines(pace: Pace): Promise<number | null> {
    if (this.bytes.whole) await this.index.countAll(this.bytes, pace);
    return this.index.totalLines;
  }

  seek(line: number, pace: Pace): Promise<number | undefined> {
    return this.index.seek(this.bytes, line, pace);
  }

  /**
   * Goes back from the end by `most` lines, or until `enough` says so of a line's length in bytes. Returns where it
   * stopped, and the number of the line there: negative, unless the lines are counted or it is the first.
   */
  async seekBack(
    most: number,
    pace: Pace,
    enough?: (lineBytes: number) => boolean,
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
        if (++count >= most || enough?.(length)) return reached();
      }
      end = start;
      await pace(source.size - end, source.size);
    }
    if (position > codec.bomLength) count++;
    position = codec.bomLength;
    return reached();
  }
}
