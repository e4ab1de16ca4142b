// Finds a hunk's lines in a file, and compares its place with the one that `git apply` would give it.
//
// Git holds a hunk to the end of the file if no context follows its changes, and to the start if its header says line 1.
// That is how it notices a patch that is applied twice. Models leave out context and invent numbers, so we hold only
// diff programs to those rules, and otherwise say that git would differ.

import { ToolError } from "../../errors.ts";
import type { Pace } from "../../pace.ts";
import { withoutEnding } from "../../text/newlines.ts";
import type { TextDocument } from "../document.ts";
import { type FilePatch, type Hunk, startsFromNothing } from "./file-patch.ts";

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
    private readonly hunk: Hunk,
    private readonly pace: Pace,
    private readonly side: "old" | "new" = "old",
  ) {
    const other = side === "old" ? "+" : "-";
    const lines = hunk.lines.filter(({ sign }) => sign !== other).map(({ text }) => withoutEnding(text));
    this.lines = lines.map(withoutBom);
    // Joined with LF, a line that ends in a CR of its own would lose it.
    this.#needle = withoutBom(lines.join("\r\n")) || "\n";
  }

  get otherSide(): HunkSide {
    return new HunkSide(this.document, this.hunk, this.pace, this.side === "old" ? "new" : "old");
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
  async places(count: number, first = 0, last = this.placeAtEnd): Promise<number[]> {
    const places: number[] = [];
    let compared = 0;
    for (const line of this.document.linesWith(this.#needle, Math.max(0, first) + 1)) {
      if (line - 1 > last || (this.isAt(line - 1) && places.push(line - 1) === count)) break;
      compared += this.lines.length || 1;
      if (compared < LINES_PER_STEP) continue;
      compared = 0;
      await this.pace(line, last);
    }
    return places;
  }

  async isAnywhere(): Promise<boolean> {
    return (await this.places(1)).length > 0;
  }

  /** The one or two matches from `first` on that are nearest to `expected`. */
  async nearest(expected: number, first = 0): Promise<number[]> {
    const centre = Math.max(first, Math.min(expected, this.placeAtEnd));
    for (let reach = FIRST_REACH; ; reach *= 4) {
      const near = await this.places(Number.POSITIVE_INFINITY, Math.max(first, centre - reach), centre + reach);
      const least = near.reduce((best, at) => Math.min(best, Math.abs(at - centre)), reach);
      if (near.length > 0 || reach > this.placeAtEnd) return near.filter((at) => Math.abs(at - centre) === least);
    }
  }
}

/** To git, a file that holds only a BOM has one line. */
export function lineCountOf(document: TextDocument): number {
  return document.lineCount || Number(document.text !== "");
}

function lacksContextAfter({ lines, lostContext, expectedAt }: Hunk): boolean {
  return expectedAt !== undefined && !lostContext && lines.at(-1)?.sign !== " ";
}

/** A diff with no context at all says nothing about the end of the file. */
export function endsFile(hunk: Hunk): boolean {
  return lacksContextAfter(hunk) && hunk.lines[0]?.sign === " ";
}

function appliedAlready(): ToolError {
  return new ToolError("no_match", "The file has its new lines already. Leave out what has been applied.");
}

/** Refuses a hunk that belongs at an edge of the file, if its old lines are not there and git's rule binds it. */
export async function requireEdges(
  hunk: Hunk,
  old: HunkSide,
  section: FilePatch,
  document: TextDocument,
): Promise<void> {
  if (hunk.expectedAt === undefined) return;
  const { fromGit, generated, wasEmpty } = section;
  const fresh = old.otherSide;
  if (startsFromNothing(section) && document.lineCount > 0) {
    if ((wasEmpty || !fromGit) && fresh.placeAtEnd === 0 && fresh.isAt(0)) throw appliedAlready();
    if (wasEmpty) throw new ToolError("no_match", "It was made for an empty file, and this one is not. Read it again.");
  }
  if (!generated) return;
  if (hunk.expectedAt === 0 && hunk.lines.at(-1)?.sign === " " && !old.isAt(0) && fresh.isAt(0)) throw appliedAlready();
  if (!endsFile(hunk) || old.isAt(old.placeAtEnd)) return;
  if (fresh.isAt(fresh.placeAtEnd)) throw appliedAlready();
  if (!fromGit || !(await old.isAnywhere())) return;
  throw new ToolError(
    "no_match",
    "No context follows its changes, so it belongs at the end of the file, but more lines follow its old text. Add the next line as context.",
  );
}

/** A note, if git would not put the hunk at the line index `at`. */
export async function differenceFromGit(
  hunk: Hunk,
  old: HunkSide,
  at: number,
  document: TextDocument,
): Promise<string | undefined> {
  const { expectedAt, name } = hunk;
  if (expectedAt === undefined) return undefined;
  const placed = `${name} went at line ${at + 1}`;
  if (lacksContextAfter(hunk) && at + old.lines.length < lineCountOf(document)) {
    const twice = hunk.lines.every(({ sign }) => sign !== "-") && old.otherSide.isAt(at);
    return `${placed}${twice ? ", which had its new lines already" : ""}. It ends without context, so git would allow it only at the end of the file.`;
  }
  if (at === expectedAt || old.lines.length === 0 || (lacksContextAfter(hunk) && expectedAt > 0)) return undefined;
  if (expectedAt === 0) return `${placed}. Git would allow it only at line 1, as its header says.`;
  const other = (await old.nearest(expectedAt)).at(-1) ?? at;
  return other === at ? undefined : `${placed}. It also matches at line ${other + 1}, which git would choose.`;
}
