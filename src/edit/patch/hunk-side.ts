import { withoutEnding } from "../../text/newlines.ts";
import type { TextDocument } from "../document.ts";
import type { Paced } from "../paced.ts";
import type { Hunk } from "./file-patch.ts";

const FIRST_REACH = 16;
const LINES_PER_STEP = 1024;

const withoutBom = (line: string): string => line.replace(/^\ufeff/, "");

/** The line at this index, with its ending and any BOM. */
export function lineOf(document: TextDocument, index: number): string {
  return document.text.slice(index === 0 ? 0 : document.startOfLine(index + 1), document.startOfLine(index + 2));
}

/** One side of a hunk, as lines to look for in a file. Places are line indices. Endings and a BOM are ignored. */
export class HunkSide {
  readonly lines: string[];
  readonly #needle: string;

  constructor(
    private readonly document: TextDocument,
    hunk: Hunk,
    side: "old" | "new",
  ) {
    const other = side === "old" ? "+" : "-";
    const lines = hunk.lines.filter(({ sign }) => sign !== other).map(({ text }) => withoutEnding(text));
    this.lines = lines.map(withoutBom);
    // Joined with LF, a line that ends in a CR of its own would lose it.
    this.#needle = withoutBom(lines.join("\r\n")) || "\n";
  }

  /** Where the lines would start if they were the last of the file. */
  get placeAtEnd(): number {
    return lineCountOf(this.document) - this.lines.length;
  }

  isAt(at: number): boolean {
    const isThere = (line: string, index: number): boolean =>
      withoutBom(withoutEnding(lineOf(this.document, at + index))) === line;
    return at >= 0 && at <= this.placeAtEnd && this.lines.every(isThere);
  }

  /** Up to `count` matches from `first` to `last`, in order. */
  *places(count: number, first = 0, last = this.placeAtEnd): Paced<number[]> {
    const places: number[] = [];
    let compared = 0;
    for (const line of this.document.linesWith(this.#needle, Math.max(0, first) + 1)) {
      if (line - 1 > last || (this.isAt(line - 1) && places.push(line - 1) === count)) break;
      compared += this.lines.length || 1;
      if (compared < LINES_PER_STEP) continue;
      compared = 0;
      yield [line, last];
    }
    return places;
  }

  *isAnywhere(): Paced<boolean> {
    return (yield* this.places(1)).length > 0;
  }

  /** The one or two matches from `first` on that are nearest to `expected`. */
  *nearest(expected: number, first = 0): Paced<number[]> {
    const centre = Math.max(first, Math.min(expected, this.placeAtEnd));
    for (let reach = FIRST_REACH; ; reach *= 4) {
      const near = yield* this.places(Number.POSITIVE_INFINITY, Math.max(first, centre - reach), centre + reach);
      const least = near.reduce((best, at) => Math.min(best, Math.abs(at - centre)), reach);
      if (near.length > 0 || reach > this.placeAtEnd) return near.filter((at) => Math.abs(at - centre) === least);
    }
  }
}

/** To git, a file that holds only a BOM has one line. */
export function lineCountOf(document: TextDocument): number {
  return document.lineCount || Number(document.text !== "");
}
