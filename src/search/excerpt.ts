// Cuts a line that is too long to show down to the part around its match.
import { LIMITS } from "../limits.ts";
import { countCharacters, firstCharacters, indexAfterCharacters } from "../text/characters.ts";

export interface Excerpt {
  /** Where the match starts, in code points from 1. */
  column: number;
  text: string;
  /** Present when `text` is only the part of the line around its match. */
  cut?: true;
}

const SHOWN_BEFORE = 100;
const SHOWN_AFTER = 300;
/** Enough for the longest line that is shown whole, and a little more. */
const KEPT_BYTES = 4 * LIMITS.line_characters + 8;

/**
 * Joins the text before the match and the text from it on. `skipped` counts characters already dropped from the start.
 */
function excerpt(before: string, after: string, skipped = 0): Excerpt {
  const leading = countCharacters(before);
  const column = skipped + leading + 1;
  if (column - 1 + countCharacters(after) <= LIMITS.line_characters) return { column, text: before + after };
  const start = indexAfterCharacters(before, Math.max(0, leading - SHOWN_BEFORE));
  return { column, text: before.slice(start) + firstCharacters(after, SHOWN_AFTER), cut: true };
}

export function excerptOfBytes(line: Buffer, matchAt: number): Excerpt {
  const end = line.at(-1) === 0x0d ? line.length - 1 : line.length;
  const split = Math.min(matchAt, end);
  return excerpt(line.toString("utf8", 0, split), line.toString("utf8", split, Math.min(end, split + KEPT_BYTES)));
}

/** Builds the excerpt of a line that arrives in pieces, in constant memory. */
export class LongLine {
  readonly #decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  #before = "";
  #skipped = 0;
  #after: Buffer = Buffer.alloc(0);

  constructor(private bytesToMatch: number) {}

  add(piece: Buffer): void {
    const split = Math.min(this.bytesToMatch, piece.length);
    this.bytesToMatch -= split;
    const before = this.#before + this.#decoder.decode(piece.subarray(0, split), { stream: true });
    const surplus = Math.max(0, countCharacters(before) - KEPT_BYTES);
    this.#before = before.slice(indexAfterCharacters(before, surplus));
    this.#skipped += surplus;
    const room = KEPT_BYTES - this.#after.length;
    if (room > 0) this.#after = Buffer.concat([this.#after, piece.subarray(split, split + room)]);
  }

  finish(): Excerpt {
    const before = this.#before + this.#decoder.decode();
    const after = this.#after.toString();
    return excerpt(after ? before : before.replace(/\r$/, ""), after.replace(/\r$/, ""), this.#skipped);
  }
}
