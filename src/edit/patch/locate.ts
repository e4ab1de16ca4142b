import { ToolError } from "../../errors.ts";
import { splitLines, withoutEnding } from "../../text/newlines.ts";
import { quoted } from "../../text/wording.ts";
import { ambiguousMatch } from "../commands.ts";
import type { TextDocument } from "../document.ts";
import { LineTable } from "../line-table.ts";
import { noMatch } from "../no-match.ts";
import type { Hunk } from "./types.ts";

/** Gives the error for relying on a line number that may be out of date, if it is one. */
export type Distrust = (line: number) => ToolError | undefined;

function bare(line: string): string {
  return withoutEnding(line).replace(/^\ufeff/, "");
}

function preferFrom(first: number, places: number[]): number[] {
  const later = places.filter((at) => at >= first);
  return later.length > 0 ? later : places;
}

/** For each mark, the first place at least `gap` lines on. Both lists rise. */
function firstAfterEach(marks: number[], places: number[], gap: number): number[] {
  let next = 0;
  const firsts = marks.flatMap((mark) => {
    while ((places[next] ?? Number.POSITIVE_INFINITY) < mark + gap) next++;
    return places[next] ?? [];
  });
  return [...new Set(firsts)];
}

/** Places the hunks of one file, in turn, by their content. */
export class HunkLocator {
  /** The document's lines, with their endings and any BOM. */
  readonly lines: string[];
  readonly #table: LineTable;
  #trimmed: LineTable | undefined;
  /** Whether the hunk before was only context, and so only said where to go on. */
  #pointedAtCursor = false;
  /** The end of the hunk before. Hunks come in the order of the file, as a rule. */
  #cursor = 0;
  /** How far the hunk before was from where its header said. */
  #drift = 0;

  constructor(
    private readonly document: TextDocument,
    private readonly distrust: Distrust,
  ) {
    this.lines = splitLines(document.text);
    this.#table = new LineTable(this.lines.map(bare));
  }

  /** The index of the line where the hunk's old lines start. */
  locate(hunk: Hunk): number {
    const block = hunk.lines.filter(({ sign }) => sign !== "+").map(({ text }) => bare(text));
    const at =
      hunk.expectedAt === undefined ? this.#byContext(hunk, block) : this.#byNumber(hunk, block, hunk.expectedAt);
    this.#cursor = at + block.length;
    this.#pointedAtCursor = hunk.lines.every(({ sign }) => sign === " ");
    this.#drift = at - (hunk.expectedAt ?? at);
    return at;
  }

  #fits(hunk: Hunk, block: string[], at: number): boolean {
    return this.#table.holdsAt(block, at) && (!hunk.atEndOfFile || at + block.length === this.lines.length);
  }

  #places(hunk: Hunk, block: string[]): number[] {
    const anywhere = this.#table.candidatesFor(block).filter((at) => this.#table.holdsAt(block, at));
    const places = anywhere.filter((at) => this.#fits(hunk, block, at));
    if (places.length > 0) return places;
    if (anywhere.length === 0) throw noMatch(this.document, block.join("\n"), "Its old text, as whole lines,");
    throw new ToolError(
      "no_match",
      "It is marked as the end of the file, but more lines follow its old text. Drop the mark.",
    );
  }

  #byNumber(hunk: Hunk, block: string[], headerAt: number): number {
    const expected = headerAt + this.#drift;
    const doubt = this.distrust(block.length > 0 ? headerAt + 1 : headerAt);
    // Models make up the numbers, but get the name after them right.
    const [earliest = 0] = hunk.heading ? this.#linesReading(hunk.heading) : [];
    if (!doubt && expected >= earliest && this.#fits(hunk, block, expected)) return expected;
    if (block.length === 0) {
      throw (
        doubt ??
        new ToolError("no_match", `It has no context, and line ${expected} is not the place. Add context lines.`)
      );
    }
    const places = preferFrom(earliest, this.#places(hunk, block));
    if (places.length > 1 && doubt) throw doubt;
    const least = places.reduce((best, at) => Math.min(best, Math.abs(at - expected)), Number.POSITIVE_INFINITY);
    return this.#only(places.filter((at) => Math.abs(at - expected) === least));
  }

  #byContext(hunk: Hunk, block: string[]): number {
    const anchors = this.#anchorPlaces(hunk.anchors);
    if (block.length === 0) {
      if (anchors && !hunk.atEndOfFile) return this.#only(anchors) + 1;
      return this.#pointedAtCursor && !hunk.atEndOfFile ? this.#cursor : this.lines.length;
    }
    const places = this.#places(hunk, block);
    if (!anchors) return this.#only(preferFrom(this.#cursor, places));
    const firsts = firstAfterEach(anchors, places, 0);
    if (firsts.length > 0) return this.#only(firsts);
    throw new ToolError(
      "no_match",
      `Its old text is in the file, but not after ${quoted(hunk.anchors.at(-1) ?? "")}. Mend the @@ line.`,
    );
  }

  /** Where the innermost anchor may be. Undefined if there are none. */
  #anchorPlaces(anchors: string[]): number[] | undefined {
    let places: number[] | undefined;
    for (const anchor of anchors) {
      let found = this.#linesReading(anchor);
      if (found.length === 0) found = this.#table.lines.flatMap((line, index) => (line.includes(anchor) ? index : []));
      places = places ? firstAfterEach(places, found, 1) : found;
      if (places.length === 0) throw noMatch(this.document, anchor, "The text after its @@");
    }
    return places && preferFrom(this.#cursor, places);
  }

  #linesReading(trimmed: string): number[] {
    this.#trimmed ??= new LineTable(this.#table.lines.map((line) => line.trim()));
    return this.#trimmed.candidatesFor([trimmed]);
  }

  #only(places: number[]): number {
    if (places.length === 1) return places[0] as number;
    const nextStep = "Add context lines, or put a unique line that it follows after its @@.";
    throw ambiguousMatch(
      "It",
      places.map((at) => at + 1),
      nextStep,
    );
  }
}
