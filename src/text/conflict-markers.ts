// Parses git's conflict markers, for listing merge conflicts and for resolving them.
import { clip } from "./characters.ts";
import type { LineRange } from "./ranges.ts";
import { counted, listed } from "./wording.ts";

/** Git's markers have seven characters. They are longer in a nested conflict, or if `conflict-marker-size` says so. */
const MARKER = /^(?:(<{7,}|\|{7,}|>{7,})(?:[ \t](.*))?|(={7,})[ \t]*)$/;
const USUAL_LENGTH = 7;
const MAX_LABEL_LENGTH = 80;
/** In these, a line of `=` underlines a heading. */
const PROSE = /\.(md|markdown|mdx|rst|txt|adoc)$|(^|[/\\])[A-Z]+$/;

interface Marker {
  line: number;
  /** Such as `<<<<<<<`. */
  signs: string;
  label: string;
}

/** The lines between two markers. `end` is before `start` if there are none. */
export interface Side extends LineRange {
  label: string;
}

/** A complete block, from its first marker to its last. */
export interface Conflict extends LineRange {
  ours: Side;
  base?: Side;
  theirs: Side;
  /** The lines of `=======`, if there are several, so that it is unclear where theirs begins. */
  dividers?: number[];
}

function conflictOf(markers: Marker[]): Conflict | undefined {
  const [first, last] = [markers[0], markers.at(-1)] as [Marker, Marker];
  const dividers = markers.filter(({ signs }) => signs[0] === "=").map(({ line }) => line);
  const [divider] = dividers;
  if (divider === undefined) return undefined;
  const base = markers.find(({ signs, line }) => signs[0] === "|" && line < divider);
  const between = (above: number, below: number, { label }: Marker): Side => ({
    start: above + 1,
    end: below - 1,
    label,
  });
  return {
    start: first.line,
    end: last.line,
    ours: between(first.line, base?.line ?? divider, first),
    base: base && between(base.line, divider, base),
    theirs: between(divider, last.line, last),
    dividers: dividers.length > 1 ? dividers : undefined,
  };
}

/** Takes a file's lines in order, without their endings. */
export class ConflictParser {
  readonly conflicts: Conflict[] = [];
  lineCount = 0;
  readonly #strays: Marker[] = [];
  /** The markers of the block that has begun. */
  #open: Marker[] = [];
  #previous = "";

  constructor(private readonly fileName: string) {}

  add(text: string): void {
    const line = ++this.lineCount;
    const previous = this.#previous;
    this.#previous = text;
    const match = MARKER.exec(text);
    if (!match) return;
    const signs = match[1] ?? match[3] ?? "";
    const marker = { line, signs, label: clip(match[2]?.trim() ?? "", MAX_LABEL_LENGTH) };
    const openLength = this.#open[0]?.signs.length;
    if (signs[0] === "<" && signs.length <= (openLength ?? signs.length)) this.#abandon([marker]);
    else if (signs.length === openLength) this.#continueBlock(marker);
    else {
      const isUnderline = signs[0] === "=" && (PROSE.test(this.fileName) || /^\p{L}[\p{L} ]{6}$/u.test(previous));
      if (!isUnderline) this.#strays.push(marker);
    }
  }

  #continueBlock(marker: Marker): void {
    this.#open.push(marker);
    if (marker.signs[0] !== ">") return;
    const conflict = conflictOf(this.#open);
    if (!conflict) return this.#abandon([]);
    this.conflicts.push(conflict);
    this.#open = [];
  }

  #abandon(next: Marker[]): void {
    for (const marker of this.#open) this.#strays.push(marker);
    this.#open = next;
  }

  /** Names the markers that belong to no complete block. A longer run of signs that stands alone is only a ruler. */
  describeStrays(): string | undefined {
    const strays = [...this.#strays, ...this.#open].filter(({ signs }) => signs.length === USUAL_LENGTH);
    const names = strays.map(({ line, signs, label }) => `line ${line} (${signs}${label && ` ${label}`})`);
    return names.length > 0 ? `Markers in no complete conflict: ${listed(names, 10)}.` : undefined;
  }
}

export function parseConflicts(fileName: string, text: string): ConflictParser {
  const parser = new ConflictParser(fileName);
  for (const line of text.split(/\r?\n/)) parser.add(line);
  return parser;
}

function describeSide(name: string, { start, end, label }: Side): string {
  return `${name} ${counted(end - start + 1, "line")}${label && ` (${label})`}`;
}

export function describeConflict({ start, end, ours, base, theirs }: Conflict): string {
  const sides = [describeSide("ours", ours), base && describeSide("base", base), describeSide("theirs", theirs)];
  return `conflict at lines ${start}-${end}: ${sides.filter(Boolean).join(", ")}`;
}

export function countConflicts(count: number): string {
  return count > 0 ? counted(count, "merge conflict") : "no merge conflicts";
}
