// Opens the files in which a search found something, and remembers the lines that it showed, so that they can be edited.

import { basename } from "node:path";
import type { NamedSource } from "../code/languages.ts";
import { countLines } from "../edit/moved-lines.ts";
import { systemCode } from "../errors.ts";
import { lstatIfPresent, orNothing } from "../files/lookup.ts";
import { type OpenFile, openFile } from "../files/open-file.ts";
import { hasReliableSignature } from "../files/revision.ts";
import { detectFormat } from "../formats/registry.ts";
import { MIB } from "../limits.ts";
import { firstCharacters } from "../text/characters.ts";
import { type Codec, codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { LineMap } from "../text/line-map.ts";
import { readLines } from "../text/line-reader.ts";
import { type LineRange, singleLines } from "../text/ranges.ts";
import { TextSource } from "../text/text-source.ts";
import { listed } from "../text/wording.ts";
import type { Version } from "../workspace/session/seen.ts";
import type { Row } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

/**
 * One search holds no more than this for stale diffs and rebasing, so that it cannot push out what was read. The files of
 * ranked hits need no limit, since they are the first to be dropped.
 */
const MAX_HELD_BYTES = 8 * MIB;
const LINE_START_CHARACTERS = 240;

/** A text file as it was at one moment. */
export class FoundFile {
  #lines: LineMap | undefined;

  constructor(
    readonly path: string,
    readonly revision: string,
    readonly bytes: Buffer,
    readonly codec: Codec,
    /** Whether it is sure not to have changed since the search began. */
    private readonly isAsSearched: boolean,
  ) {}

  /** Its text, without a BOM. */
  get lines(): LineMap {
    this.#lines ??= new LineMap(this.codec.decode(this.bytes.subarray(this.codec.bomLength)));
    return this.#lines;
  }

  get source(): NamedSource {
    return { name: this.path, text: this.lines.text };
  }

  /** A line's text, without its ending. */
  textOfLine(line: number): string {
    const { start, end } = this.lines.spanOfLine(line);
    return this.lines.text.slice(start, end).replace(/\r$/, "");
  }

  /** Whether these bytes have the lines that ripgrep printed, at the same numbers. */
  has(rows: Row[]): boolean {
    const hasRow = ({ line, text, cut }: Row): boolean =>
      line <= this.lines.lineCount && (cut ? this.textOfLine(line).includes(text) : this.textOfLine(line) === text);
    return this.isAsSearched || rows.every(hasRow);
  }
}

/** Returns undefined for a file that is gone, or is not text that can be edited. */
export function openFound(path: string, search: Search): FoundFile | undefined {
  if (search.documents.has(path)) return undefined;
  // A search skips what it cannot read.
  const file = orNothing(() => openFile(path));
  file?.close();
  const bytes = file?.bytes.whole;
  if (!bytes) return undefined;
  const codec = codecFor(bytes, search.encoding);
  if (codec.isBinary(bytes) || detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))) return undefined;
  // The times were taken before the bytes, so they are taken again.
  const stats = lstatIfPresent(path);
  const isAsSearched = stats?.ino === file.stats.ino && hasReliableSignature(stats, search.startedAt);
  return new FoundFile(path, file.revision, bytes, codec, isAsSearched);
}

/** The line of a ranked hit, as it is in one revision of its file. */
interface ConfirmedLine {
  revision: string;
  /** The start of the line. */
  text: string;
  /** Missing for a file that is too large to edit, and for a document. */
  file?: FoundFile;
}

/** Opens a file of any size or format. Returns undefined if it is gone, or no longer has the line that ripgrep saw. */
export async function confirmLine(row: Row, search: Search): Promise<ConfirmedLine | undefined> {
  let file: OpenFile | undefined;
  try {
    file = openFile(row.path);
    const { revision, bytes } = file;
    if (search.documents.has(row.path)) return { revision, text: row.text };
    const codec = codecFor(bytes.read(0, HEAD_BYTES), search.encoding);
    const { pace } = search.call;
    const position = await new TextSource(bytes, codec).seek(row.line, pace);
    if (position === undefined) return undefined;
    const part = async (skip: number): Promise<string> => {
      const lines = readLines(bytes, codec, position, { skip, keep: 2 * row.text.length + 1, measure: false, pace });
      return (await lines.next()).value?.[0]?.text ?? "";
    };
    const start = await part(0);
    const isSame = row.cut
      ? (await part(Math.max(0, row.column - row.text.length))).includes(row.text)
      : start.startsWith(row.text);
    if (!isSame) return undefined;
    const found = bytes.whole && new FoundFile(row.path, revision, bytes.whole, codec, true);
    return { revision, text: firstCharacters(start, LINE_START_CHARACTERS), file: found };
  } catch (error) {
    if (systemCode(error) === "ENOENT") return undefined;
    throw error;
  } finally {
    file?.close();
  }
}

/** Remembers the files of which one search showed lines. */
export class ShownFiles {
  #room = MAX_HELD_BYTES;

  constructor(
    private readonly search: Search,
    private readonly by: "search" | "hit" = "search",
  ) {}

  get #remembers(): boolean {
    const { stateless, singleCall } = this.search.workspace.settings;
    return !stateless && !singleCall;
  }

  /** `lines` were shown whole, and `numbered` with their numbers. */
  add({ path, revision, bytes, codec }: FoundFile, lines: LineRange[], numbered = lines): void {
    const isHit = this.by === "hit";
    // A match id follows its line through the held bytes, even where no session remembers it.
    if (!this.#remembers && !isHit) return;
    const { session, workspace, remember } = this.search.call;
    const isHeld = isHit || bytes.length <= this.#room;
    if (isHeld) this.#room -= bytes.length;
    const version: Version = isHeld
      ? { revision, bytes, codec }
      : { revision, bytes: undefined, codec, lineCount: countLines(bytes, codec) };
    remember(() => {
      session.seen.add(path, version, { by: this.by, lines, numbered });
      if (isHeld) workspace.history.contents.hold(path, revision, bytes, isHit ? "hit" : "read");
    });
  }

  /** Adds these rows of one file. */
  addRowsOf(file: FoundFile, rows: Row[], areNumbered = true): void {
    this.add(file, singleLines(rows.filter(({ cut }) => !cut)), areNumbered ? singleLines(rows) : []);
  }

  /** Adds the files of ripgrep's rows, but for those that no longer have these lines. */
  async addRows(rows: Row[], areNumbered: boolean): Promise<void> {
    const { call, roots, notes } = this.search;
    const changed: string[] = [];
    const byFile = this.#remembers ? [...Map.groupBy(rows, ({ path }) => path)] : [];
    for (const [index, [path, own]] of byFile.entries()) {
      const file = openFound(path, this.search);
      if (file?.has(own)) this.addRowsOf(file, own, areNumbered);
      else if (file) changed.push(roots.show(path));
      await call.pace(index, byFile.length);
    }
    if (changed.length > 0) notes.push(`Changed during the search, so read before editing: ${listed(changed, 5)}.`);
  }
}
