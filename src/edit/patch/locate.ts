// Decides where each hunk of a patch goes in a file.
//
// A hunk's old lines are its context lines and its `-` lines. A match is a run of whole lines in the file that equals
// them. Line endings and a BOM are ignored, but other whitespace is not, because a looser match too often edits the
// wrong place. A hunk that is marked as the end of the file must also end at the last line.
//
// If the header has line numbers (`@@ -12,3 +12,4 @@ heading`):
//  1. The expected line is the header's, plus the offset at which the previous hunk was found. A match there wins,
//     unless it lies above the heading, which is the first line of the file that equals the text after the numbers.
//  2. Otherwise the match nearest to the expected line wins. Matches above the heading are a last resort.
//  3. A stale line number chooses nothing, so the hunk is placed only if its text and heading leave a single match.
//  4. A hunk with no old lines has only its number to go by. It is refused if that is stale, or if rule 1 fails.
//
// If the header has no line numbers (`@@ class A`, a bare `@@`, or no header):
//  5. The text after `@@` is an anchor. It names the lines that equal it once they are trimmed or, if there are none,
//     the lines that contain it. With several `@@` lines, each anchor is sought below the one before it. The first
//     match at or below the last anchor wins.
//  6. With no anchor, the hunk must have a single match.
//  7. In rules 5 and 6, an anchor or a match above the end of the previous hunk is a last resort.
//  8. A hunk with no old lines goes just below its anchor. With no anchor, it follows the previous hunk if that was all
//     context. Otherwise, or if it is marked as the end of the file, it goes at the end.
//
// Before rule 1, a hunk from a diff program that ends the file goes at the end, if it matches there. `hunk-side.ts`
// says which hunks those are.
//
// A hunk that is all context changes nothing, so it may have several places. The first then counts, except in rule 8.
//
// If the rules leave several places, the error is `ambiguous_match`. If they leave none, it is `no_match`.

import { ToolError } from "../../errors.ts";
import { isPaceDue, type Pace } from "../../pace.ts";
import { partitionPoint } from "../../text/line-map.ts";
import { quoted } from "../../text/wording.ts";
import { ambiguousMatch, MAX_LISTED } from "../commands.ts";
import type { TextDocument } from "../document.ts";
import { noMatch } from "../no-match.ts";
import type { Hunk } from "./file-patch.ts";
import { endsFile, type HunkSide, lineCountOf, lineOf } from "./hunk-side.ts";

/** Returns an error if the line number is stale, which means that its line may have moved since the caller read it. */
export type CheckLineNumber = (line: number) => ToolError | undefined;

/** The indices of the lines that equal some text once they are trimmed, and of those that contain it. */
interface NamedLines {
  equal: number[];
  containing: number[];
}

function firstFrom(first: number, places: number[]): number | undefined {
  return places[partitionPoint(places, (at) => at < first)];
}

/** Places the hunks of one file. Call `locate` in the order of the patch, because each hunk affects the next. */
export class HunkLocator {
  readonly #named = new Map<string, NamedLines>();
  /** The places of the previous hunk if it was all context. Such a hunk serves only to say where the next one goes. */
  #contextPlaces: number[] | undefined;
  /** The index of the line after the previous hunk. Hunks usually come in the order of the file. */
  #previousEnd = 0;
  /** How many lines the previous hunk was found from where its header said. */
  #offset = 0;

  constructor(
    private readonly document: TextDocument,
    private readonly checkLineNumber: CheckLineNumber,
    /** Whether a diff program wrote the hunks. */
    private readonly generated: boolean,
    private readonly pace: Pace,
  ) {}

  /** The index of the line where the hunk's old lines start. */
  async locate(hunk: Hunk, old: HunkSide): Promise<number> {
    const places =
      hunk.expectedAt === undefined
        ? await this.#placesByContext(hunk, old)
        : await this.#placesByNumber(hunk, old, hunk.expectedAt);
    if (places.length === 0) throw await this.#noPlace(hunk, old);
    this.#contextPlaces = hunk.lines.every(({ sign }) => sign === " ") ? places : undefined;
    if (!this.#contextPlaces) requireUnique(places);
    const at = places[0] as number;
    this.#previousEnd = at + old.lines.length;
    if (places.length === 1) this.#offset = at - (hunk.expectedAt ?? at);
    return at;
  }

  /** Up to `count` matches from `first` on. */
  async #matches(hunk: Hunk, old: HunkSide, first: number, count = MAX_LISTED): Promise<number[]> {
    return await old.places(count, hunk.atEndOfFile ? Math.max(first, old.placeAtEnd) : first);
  }

  async #noPlace(hunk: Hunk, old: HunkSide): Promise<ToolError> {
    if (!(await old.isAnywhere())) return noMatch(this.document, old.lines.join("\n"), "Its old text, as whole lines,");
    return new ToolError(
      "no_match",
      (await this.#matches(hunk, old, 0, 1)).length === 0
        ? "It is marked as the end of the file, but more lines follow its old text. Drop the mark."
        : `Its old text is in the file, but not after ${quoted(hunk.anchors.at(-1) ?? "")}. Mend the @@ line.`,
    );
  }

  async #placesByNumber(hunk: Hunk, old: HunkSide, headerAt: number): Promise<number[]> {
    if (this.generated && endsFile(hunk) && old.isAt(old.placeAtEnd)) return [old.placeAtEnd];
    const expected = headerAt + this.#offset;
    const staleError = this.checkLineNumber(old.lines.length > 0 ? headerAt + 1 : headerAt);
    // Models often invent the line numbers, but get the heading after them right.
    const [headingAt = 0] = hunk.heading ? (await this.#linesNamed(hunk.heading)).equal : [];
    const fits = old.isAt(expected) && (!hunk.atEndOfFile || expected === old.placeAtEnd);
    if (!staleError && expected >= headingAt && fits) return [expected];
    if (old.lines.length === 0) {
      throw (
        staleError ??
        new ToolError("no_match", `It has no context, and line ${expected} is not the place. Add context lines.`)
      );
    }
    const first = (await this.#matches(hunk, old, headingAt, 1)).length > 0 ? headingAt : 0;
    const some = await this.#matches(hunk, old, first, 2);
    if (some.length < 2) return some;
    if (staleError) throw staleError;
    return await old.nearest(expected, first);
  }

  async #placesByContext(hunk: Hunk, old: HunkSide): Promise<number[]> {
    const anchors = await this.#anchorPlaces(hunk.anchors);
    const first = anchors && firstFrom(this.#previousEnd, anchors) === undefined ? 0 : this.#previousEnd;
    if (old.lines.length === 0) {
      if (hunk.atEndOfFile || !(anchors || this.#contextPlaces)) return [lineCountOf(this.document)];
      const below = anchors?.slice(partitionPoint(anchors, (at) => at < first));
      const above = requireUnique(below ?? this.#contextPlaces ?? []);
      return [anchors ? above + 1 : this.#previousEnd];
    }
    if (anchors) return await this.#firstAfterEach(hunk, old, anchors, first);
    const later = await this.#matches(hunk, old, first);
    return later.length > 0 ? later : await this.#matches(hunk, old, 0);
  }

  /** The first match after each of the anchors from `first` on, without repeats. */
  async #firstAfterEach(hunk: Hunk, old: HunkSide, anchors: number[], first: number): Promise<number[]> {
    const places: number[] = [];
    for (let anchor = firstFrom(first, anchors); anchor !== undefined && places.length < MAX_LISTED; ) {
      const [place] = await this.#matches(hunk, old, anchor, 1);
      if (place === undefined) break;
      places.push(place);
      anchor = firstFrom(place + 1, anchors);
    }
    return places;
  }

  /** The lines that the innermost anchor may name. Returns undefined if the hunk has no anchors. */
  async #anchorPlaces(anchors: string[]): Promise<number[] | undefined> {
    let places: number[] | undefined;
    for (const anchor of anchors) {
      const { equal, containing } = await this.#linesNamed(anchor);
      const found = equal.length > 0 ? equal : containing;
      places = places ? [...new Set(places.flatMap((outer) => firstFrom(outer + 1, found) ?? []))] : found;
      if (places.length === 0) throw noMatch(this.document, anchor, "The text after its @@");
    }
    return places;
  }

  async #linesNamed(text: string): Promise<NamedLines> {
    let named = this.#named.get(text);
    if (!named) {
      named = { containing: [], equal: [] };
      for (const line of this.document.linesWith(text)) {
        if (lineOf(this.document, line - 1).trim() === text) named.equal.push(line - 1);
        if (isPaceDue(named.containing.push(line - 1))) await this.pace(line, this.document.lineCount);
      }
      this.#named.set(text, named);
    }
    return named;
  }
}

function requireUnique(places: number[]): number {
  if (places.length === 1) return places[0] as number;
  const nextStep = "Add context lines, or put a unique line that it follows after its @@.";
  throw ambiguousMatch(
    "It",
    places.map((at) => at + 1),
    nextStep,
  );
}
