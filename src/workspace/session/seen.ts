// What a caller has seen of each file: which lines of which revision. Every result that shows lines feeds this, and only
// the write path consults it (`commit/revision-check.ts`).

import {
  countLines,
  followLines,
  type LineChange,
  linesBetween,
  newLinesOf,
  renumberedBy,
} from "../../edit/moved-lines.ts";
import { afterMove, isWithin } from "../../files/paths.ts";
import type { Contents } from "../../history/contents.ts";
import type { Codec } from "../../text/encoding.ts";
import { type LineRange, mergeRanges, subtractRanges } from "../../text/ranges.ts";
import type { CutLine } from "../../text/window.ts";
import type { Settings } from "../settings.ts";

/** A file's content at one moment. */
export interface Version {
  revision: string;
  /** Undefined for a file too large to hold. */
  bytes: Buffer | undefined;
  codec: Codec;
  /** Given if it is known although `bytes` is not. */
  lineCount?: number;
}

/** What a caller has seen of one file. */
export interface Seen {
  /** The revision whose lines the ranges below count. It is the latest that the caller was shown, or wrote. */
  readonly revision: string;
  /** Lines that no read has shown, and that the caller did not write. They bar overwriting the file. */
  readonly unread: LineRange[];
  /** Lines that someone else has changed, and that no result has shown since. They bar an edit that does not quote them. */
  readonly foreign: LineRange[];
  /** Line numbers that may mean other lines than they did when the caller saw them. */
  readonly renumbered: LineRange[];
  /** The revision before someone else's changes, until they have been read or replaced. */
  readonly since?: string;
  /** The remembered revision, on which a change that names none is based. */
  readonly base?: string;
  /** False while the caller knows the file only from searches. */
  readonly wasRead: boolean;
  /** For each long line that has been read in part, the first column that has not. */
  readonly begun?: ReadonlyMap<number, number>;
  /** The lines that an error's diff has shown. They count once the caller answers it by naming that revision. */
  readonly inError?: { revision: string; lines: LineRange[] };
}

/** The lines that one result shows of a file. */
export interface Sighting {
  /**
   * Only the lines of a `read` count as read. It and an `outline` set the remembered revision. A `search` does that for a
   * file that has not been read, and a ranked `hit` never does.
   */
  by: "read" | "outline" | "search" | "hit";
  /** The lines whose text it shows. */
  lines: LineRange[];
  /** The lines whose numbers it gives, if they are others. */
  numbered?: LineRange[];
  /** Those of `lines` that it shows only in part. */
  cuts?: CutLine[];
}

/** A read that gives only the revision. */
export const NO_LINES: Sighting = { by: "read", lines: [] };

export const ALL_LINES: LineRange[] = [{ start: 1, end: Number.POSITIVE_INFINITY }];
/** For how many contents that the caller has replaced we keep what it had seen of them. */
const MAX_REPLACED = 4096;

function allLinesOf({ bytes, codec, lineCount = Number.POSITIVE_INFINITY }: Version): LineRange[] {
  const end = bytes ? countLines(bytes, codec) : lineCount;
  return end > 0 ? [{ start: 1, end }] : [];
}

export function seenNothing(version: Version): Seen {
  return { revision: version.revision, unread: allLinesOf(version), foreign: [], renumbered: [], wasRead: false };
}

/** The caller has read or written all of this revision, so nothing older matters. */
export function seenWhole(revision: string): Seen {
  return { revision, unread: [], foreign: [], renumbered: [], base: revision, wasRead: true };
}

function withForeign(seen: Seen, foreign: LineRange[]): Seen {
  return { ...seen, foreign, since: foreign.length > 0 ? seen.since : undefined };
}

/** After the caller has read these lines, or has given their text in an edit. */
export function withLinesKnown(seen: Seen, lines: LineRange[]): Seen {
  return withForeign({ ...seen, unread: subtractRanges(seen.unread, lines) }, subtractRanges(seen.foreign, lines));
}

/** After the caller's own edit. It knows the lines that it wrote, unless they hold the rest of a line that it did not. */
export function afterOwnEdit(seen: Seen, changes: LineChange[], revision: string): Seen {
  const renumbered = mergeRanges([...seen.renumbered, ...renumberedBy(changes)]);
  const moved = { ...seen, revision, unread: followLines(seen.unread, changes), renumbered, begun: undefined };
  return withForeign(moved, followLines(seen.foreign, changes));
}

/** After a change that the caller did not make. If the two versions cannot be compared, every line may have changed. */
export function afterForeignChange(seen: Seen, before: Buffer | undefined, version: Version): Seen {
  const { revision, bytes, codec } = version;
  if (revision === seen.revision) return seen;
  const all = allLinesOf(version);
  const moved = { ...seen, revision, since: seen.since ?? seen.revision, begun: undefined };
  if (!before || !bytes) return withForeign({ ...moved, unread: all, renumbered: ALL_LINES }, all);
  const changes = linesBetween(before, bytes, codec);
  const unread = mergeRanges([...followLines(seen.unread, changes), ...newLinesOf(changes)]);
  const renumbered = mergeRanges([...seen.renumbered, ...renumberedBy(changes)]);
  // Writing over the place of a deletion would bring the deleted lines back.
  const foreign = mergeRanges([...followLines(seen.foreign, changes), ...newLinesOf(changes, { gaps: true })]);
  return withForeign({ ...moved, unread, renumbered }, subtractRanges(foreign, subtractRanges(ALL_LINES, all)));
}

/** Adds up the parts of long lines, and gives the lines that are still not whole. */
function linesLeftCut(begun: Map<number, number>, cuts: CutLine[]): LineRange[] {
  return cuts.flatMap(({ line, column, nextColumn = Number.POSITIVE_INFINITY }) => {
    const reached = begun.get(line) ?? 1;
    if (column <= reached) begun.set(line, Math.max(reached, nextColumn));
    return begun.get(line) === Number.POSITIVE_INFINITY ? [] : { start: line, end: line };
  });
}

function withSighting(seen: Seen, { by, lines, numbered = lines, cuts = [] }: Sighting): Seen {
  const shown = { ...seen, renumbered: subtractRanges(seen.renumbered, numbered) };
  if (by !== "read") return { ...shown, foreign: subtractRanges(seen.foreign, lines) };
  const begun = cuts.length > 0 ? new Map(seen.begun) : undefined;
  const whole = begun ? subtractRanges(lines, linesLeftCut(begun, cuts)) : lines;
  return withLinesKnown({ ...shown, begun: begun ?? seen.begun }, whole);
}

/** What one session has seen. Under `--stateless` it keeps nothing, since that may belong to another conversation. */
export class SeenFiles {
  readonly #files = new Map<string, Seen>();
  /** For files that a read shows converted: what has been read of the converted text. */
  readonly #converted = new Map<string, Seen>();
  /** By revision and path, so that an undo brings back what had been seen along with the content. */
  readonly #replaced = new Map<string, Seen>();

  constructor(
    private readonly contents: Contents,
    private readonly settings: Pick<Settings, "stateless" | "allowUnread">,
  ) {}

  /** As of the last result that showed the file, which may have changed since. */
  last(path: string): Seen | undefined {
    return this.#files.get(path);
  }

  /** What has been seen of this version, with all that changed since the last result taken as someone else's work. */
  of(path: string, version: Version): Seen {
    const seen = this.#files.get(path);
    // The older content may have to come from the history.
    if (seen?.revision === version.revision) return seen;
    return seen ? afterForeignChange(seen, this.contents.get(seen.revision), version) : seenNothing(version);
  }

  /** An older content of this file, if it is held. What the session remembers may have been held under another name. */
  contentOf(path: string, revision: string): Buffer | undefined {
    const seen = this.#files.get(path);
    const isRemembered = seen && [seen.revision, seen.base, seen.since].includes(revision);
    return isRemembered ? this.contents.get(revision) : this.contents.find(path, revision);
  }

  add(path: string, version: Version, sighting: Sighting): void {
    const { revision } = version;
    const seen = withSighting(this.of(path, version), sighting);
    const isRead = sighting.by === "read" || sighting.by === "outline";
    const setsBase = isRead || (sighting.by === "search" && !seen.wasRead && !this.settings.allowUnread);
    this.set(path, { ...seen, base: setsBase ? revision : seen.base, wasRead: seen.wasRead || isRead });
  }

  /** Converted text does not show the file's own lines. To have read all of it counts as having read all of them. */
  addConverted(path: string, version: Version, converted: Version, sighting: Sighting): void {
    const earlier = this.#converted.get(path);
    const text = withSighting(earlier?.revision === converted.revision ? earlier : seenNothing(converted), sighting);
    this.#converted.delete(path);
    if (text.unread.length === 0) return this.set(path, seenWhole(version.revision));
    if (!this.settings.stateless) this.#converted.set(path, text);
    this.add(path, version, NO_LINES);
  }

  set(path: string, seen: Seen): void {
    if (!this.settings.stateless) this.#files.set(path, seen);
  }

  delete(path: string): void {
    this.#files.delete(path);
    this.#converted.delete(path);
  }

  keepForUndo(path: string, seen: Seen): void {
    const key = `${seen.revision} ${path}`;
    this.#replaced.delete(key);
    if (!this.settings.stateless) this.#replaced.set(key, seen);
    const [oldest = ""] = this.#replaced.keys();
    if (this.#replaced.size > MAX_REPLACED) this.#replaced.delete(oldest);
  }

  /** What had been seen of this revision when the caller replaced it. */
  whenReplaced(path: string, revision: string): Seen | undefined {
    return this.#replaced.get(`${revision} ${path}`);
  }

  move(from: string, to: string, isFolder: boolean): void {
    // Only a folder costs a look at every path, since one patch may move thousands of files.
    for (const path of isFolder ? [...this.#files.keys()].filter((each) => isWithin(from, each)) : [from]) {
      const [seen, moved] = [this.#files.get(path), afterMove(path, from, to)];
      this.delete(path);
      if (seen) this.#files.set(moved, seen);
      else this.delete(moved);
    }
  }
}
