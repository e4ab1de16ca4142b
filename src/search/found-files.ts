// Opens the files in which a search found something, and remembers those that it showed, so that they can be edited.
import { basename } from "node:path";
import { countLines } from "../edit/moved-lines.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import { hasReliableSignature } from "../files/revision.ts";
import { detectFormat } from "../formats/registry.ts";
import { MIB } from "../limits.ts";
import { type Codec, codecFor, HEAD_BYTES } from "../text/encoding.ts";
import { LineMap } from "../text/line-map.ts";
import { type LineRange, singleLines } from "../text/ranges.ts";
import { listed } from "../text/wording.ts";
import type { Version } from "../workspace/session/seen.ts";
import type { Row } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

/** One search holds no more than this for stale diffs and rebasing, so that it cannot push out what was read. */
const MAX_HELD_BYTES = 8 * MIB;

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
  let file: ReturnType<typeof openFile>;
  try {
    file = openFile(path);
  } catch {
    // A search skips what it cannot read.
    return undefined;
  }
  file.close();
  const bytes = file.bytes.whole;
  if (!bytes) return undefined;
  const codec = codecFor(bytes, search.encoding);
  if (codec.isBinary(bytes) || detectFormat(bytes.subarray(0, HEAD_BYTES), basename(path))) return undefined;
  // The times were taken before the bytes, so they are taken again.
  const stats = lstatIfPresent(path);
  const isAsSearched = stats?.ino === file.stats.ino && hasReliableSignature(stats, search.startedAt);
  return new FoundFile(path, file.revision, bytes, codec, isAsSearched);
}

/** Remembers the files of which one search showed lines. */
export class ShownFiles {
  #room = MAX_HELD_BYTES;

  constructor(
    private readonly search: Search,
    private readonly by: "search" | "hit" = "search",
  ) {}

  get #remembers(): boolean {
    const { stateless, singleCall } = this.search.call.workspace.settings;
    return !stateless && !singleCall;
  }

  /** `lines` were shown whole, and `numbered` with their numbers. */
  add({ path, revision, bytes, codec }: FoundFile, lines: LineRange[], numbered = lines): void {
    if (!this.#remembers) return;
    const { session, workspace, remember } = this.search.call;
    const isHeld = bytes.length <= this.#room;
    if (isHeld) this.#room -= bytes.length;
    const version: Version = isHeld
      ? { revision, bytes, codec }
      : { revision, bytes: undefined, codec, lineCount: countLines(bytes, codec) };
    remember(() => {
      session.seen.add(path, version, { by: this.by, lines, numbered });
      if (version.bytes) workspace.history.hold(path, revision, version.bytes);
    });
  }

  /** Adds these rows of one file. */
  addRowsOf(file: FoundFile, rows: Row[], areNumbered = true): void {
    this.add(file, singleLines(rows.filter(({ cut }) => !cut)), areNumbered ? singleLines(rows) : []);
  }

  /** Adds the files of ripgrep's rows, but for those that no longer have these lines. */
  async addRows(rows: Row[], areNumbered: boolean): Promise<void> {
    const { call, notes } = this.search;
    const changed: string[] = [];
    const byFile = this.#remembers ? [...Map.groupBy(rows, ({ path }) => path)] : [];
    for (const [index, [path, own]] of byFile.entries()) {
      const file = openFound(path, this.search);
      if (file?.has(own)) this.addRowsOf(file, own, areNumbered);
      else if (file) changed.push(call.workspace.roots.show(path));
      await call.pace(index, byFile.length);
    }
    if (changed.length > 0) notes.push(`Changed during the search, so read before editing: ${listed(changed, 5)}.`);
  }
}
