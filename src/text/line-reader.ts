import { countCharacters, indexAfterCharacters } from "./characters.ts";
import type { Codec } from "./encoding.ts";
import type { ByteSource, Pace } from "./source.ts";

export interface Line {
  /** Without its ending, and without what was skipped or omitted. */
  text: string;
  ending: "" | "\n" | "\r\n";
  /** How many characters were left out before `text`. */
  skipped: number;
  /** How many characters were left out after `text`. */
  omitted: number;
}

export interface LineOptions {
  /** Characters to leave out at the start of the first line. */
  skip: number;
  /** The most characters to hold of a line that spans chunks, so that one huge line takes no more memory than others. */
  keep: number;
  /** Whether to read such a line to its end to count it. If not, it is the last line given. */
  measure: boolean;
  /** About how many lines will be taken, so that a short read decodes little. */
  expected?: number;
  pace: Pace;
}

const TYPICAL_LINE_BYTES = 128;
const LARGEST_FIRST_CHUNK_BYTES = 16 * 1024;
const LARGEST_CHUNK_BYTES = 256 * 1024;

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

/** The lines from `position` on, a chunk's worth at a time. */
export async function* readLines(
  source: ByteSource,
  codec: Codec,
  position: number,
  { skip, keep, measure, expected = Number.POSITIVE_INFINITY, pace }: LineOptions,
): AsyncGenerator<Line[]> {
  const decoder = codec.decoder();
  let open = new UnfinishedLine(skip, keep);
  let heldReturn = "";
  let chunkBytes = Math.min((expected + 1) * TYPICAL_LINE_BYTES, LARGEST_FIRST_CHUNK_BYTES);
  for (let at = position, atEnd = false; !atEnd; chunkBytes = Math.min(chunkBytes * 2, LARGEST_CHUNK_BYTES)) {
    const bytes = source.read(at, chunkBytes);
    at += bytes.length;
    atEnd = bytes.length < chunkBytes || at >= source.size;
    const pieces = (heldReturn + decoder.decode(bytes, { stream: !atEnd })).split("\n");
    const rest = pieces.pop() ?? "";
    const lines = pieces.map((piece): Line => {
      const crlf = piece.endsWith("\r");
      return { text: crlf ? piece.slice(0, -1) : piece, ending: crlf ? "\r\n" : "\n", skipped: 0, omitted: 0 };
    });
    if (lines[0]) {
      open.add(lines[0].text);
      open.ending = lines[0].ending;
      lines[0] = open;
      open = new UnfinishedLine(0, keep);
    }
    // A CR at the end of a chunk may be half of a CRLF.
    heldReturn = !atEnd && rest.endsWith("\r") ? "\r" : "";
    open.add(heldReturn ? rest.slice(0, -1) : rest);
    atEnd ||= open.omitted > 0 && !measure;
    if (atEnd && !open.isEmpty) lines.push(open);
    if (lines.length > 0) yield lines;
    await pace(at, source.size);
  }
}
