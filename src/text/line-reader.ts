import type { Pace } from "../pace.ts";
import { countCharacters, indexAfterCharacters } from "./characters.ts";
import type { Codec } from "./encoding.ts";
import type { ByteSource } from "./source.ts";

export interface Line {
  /** The line without its ending, and without the characters that were skipped or omitted. */
  text: string;
  ending: "" | "\n" | "\r\n";
  /** How many characters were left out before `text`. */
  skipped: number;
  /** How many characters were left out after `text`. */
  omitted: number;
}

/** Lines in a row. Most stay in one string, because work on that is several times as fast as on each of its lines. */
interface LineBatch {
  first: Line;
  /** The lines after it, with their endings. Each is whole, and no longer than `keep`. */
  rest: string;
}

interface LineOptions {
  /** Characters to leave out at the start of the first line. */
  skip: number;
  /** The maximum characters to keep of a line that spans chunks. This bounds the memory that one huge line takes. */
  keep: number;
  /**
   * Whether to read a line longer than `keep` to its end, to learn its length. If false, reading stops at that line.
   */
  measure: boolean;
  /** About how many lines will be taken, so that a short read decodes little. */
  expected?: number;
  pace: Pace;
}

const TYPICAL_LINE_BYTES = 128;
const MAX_FIRST_CHUNK_BYTES = 16 * 1024;
const MAX_CHUNK_BYTES = 256 * 1024;

class UnfinishedLine implements Line {
  text = "";
  ending: Line["ending"] = "";
  skipped = 0;
  omitted = 0;
  #room: number;

  constructor(
    readonly skip: number,
    keep: number,
  ) {
    this.#room = keep;
  }

  get isEmpty(): boolean {
    return this.text === "" && this.skipped === 0;
  }

  add(piece: string): void {
    const length = countCharacters(piece);
    const skipping = Math.min(length, this.skip - this.skipped);
    const keeping = Math.min(length - skipping, this.#room);
    if (keeping > 0) {
      const rest = piece.slice(indexAfterCharacters(piece, skipping));
      this.text += rest.slice(0, indexAfterCharacters(rest, keeping));
    }
    this.skipped += skipping;
    this.#room -= keeping;
    this.omitted += length - skipping - keeping;
  }
}

/** `piece` is a whole line without its LF. */
function splitOffCr(piece: string): Line {
  const crlf = piece.endsWith("\r");
  return { text: crlf ? piece.slice(0, -1) : piece, ending: crlf ? "\r\n" : "\n", skipped: 0, omitted: 0 };
}

/** The lines of a batch's `rest`, or only the first `count`. */
export function linesIn(rest: string, count?: number): Line[] {
  return rest ? rest.slice(0, -1).split("\n", count).map(splitOffCr) : [];
}

/** Where the lines from `start` on stop being short and whole. */
function endOfShortLines(text: string, start: number, maxLength: number): number {
  for (let end = start; ; ) {
    const next = text.lastIndexOf("\n", end + maxLength) + 1;
    if (next <= end) return end;
    end = next;
  }
}

/** Decodes the text from byte `position` on. A batch ends with its chunk, or before a long line. */
export async function* readBatches(
  source: ByteSource,
  codec: Codec,
  position: number,
  { skip, keep, measure, expected = Number.POSITIVE_INFINITY, pace }: LineOptions,
): AsyncGenerator<LineBatch> {
  const decoder = codec.decoder();
  let current = new UnfinishedLine(skip, keep);
  let pendingCr = "";
  let chunkBytes = Math.min((expected + 1) * TYPICAL_LINE_BYTES, MAX_FIRST_CHUNK_BYTES);
  for (let at = position, atEnd = false; !atEnd; chunkBytes = Math.min(chunkBytes * 2, MAX_CHUNK_BYTES)) {
    const bytes = source.read(at, chunkBytes);
    at += bytes.length;
    atEnd = bytes.length < chunkBytes || at >= source.size;
    const text = pendingCr + decoder.decode(bytes, { stream: !atEnd });
    let start = 0;
    for (let newline = text.indexOf("\n"); newline >= 0; newline = text.indexOf("\n", start)) {
      let first = splitOffCr(text.slice(start, newline));
      if (start === 0 && (!current.isEmpty || current.skip > 0 || first.text.length > keep)) {
        current.add(first.text);
        current.ending = first.ending;
        first = current;
        current = new UnfinishedLine(0, keep);
      }
      start = endOfShortLines(text, newline + 1, keep);
      yield { first, rest: text.slice(newline + 1, start) };
    }
    const unended = text.slice(start);
    // A CR at the end of a chunk may be half of a CRLF.
    pendingCr = !atEnd && unended.endsWith("\r") ? "\r" : "";
    if (unended) current.add(pendingCr ? unended.slice(0, -1) : unended);
    atEnd ||= current.omitted > 0 && !measure;
    if (atEnd && !current.isEmpty) yield { first: current, rest: "" };
    if (!atEnd) await pace(at, source.size);
  }
}

/** As `readBatches`, with every line on its own. */
export async function* readLines(...args: Parameters<typeof readBatches>): AsyncGenerator<Line[]> {
  for await (const { first, rest } of readBatches(...args)) yield [first, ...linesIn(rest)];
}
