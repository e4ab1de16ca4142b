import { LIMITS } from "../../limits.ts";
import { type LineRange, mergeRanges, subtractRanges } from "../../text/ranges.ts";
import { afterMove, isWithin } from "../paths/paths.ts";

/** What the caller has seen of one file. */
export interface SeenFile {
  /** The last revision that a read or a change returned, or that a search showed lines of. */
  revision: string;
  /** Line numbers that may mean other lines than they did when the caller saw them. */
  staleLines: LineRange[];
  /** Set if someone else changed the file after this revision, and the caller has not read all of it since. */
  unseenChangeSince?: string;
  /** Set while the caller knows the file only from a search, so that it may edit it, but not overwrite or delete it. */
  isUnread?: boolean;
}

export interface ShownLines {
  /** The lines that were shown with their true numbers. */
  shown: LineRange[];
  /** The lines whose numbers may differ from those in an older revision. */
  movedSince(revision: string): LineRange | undefined;
}

export interface Read extends ShownLines {
  revision: string;
  whole: boolean;
}

export interface LastFile {
  /** A real path, or an address with a scheme. */
  path: string;
  /** The member or table within it, from its `:` or `?` on. */
  inner: string;
  /** Whether it was read with `mode: document`. */
  asDocument?: boolean;
}

/** Which pages of a PDF a read showed, and how. */
export interface PdfView {
  pages: string | undefined;
  asPictures: boolean;
}

/**
 * All that is remembered of one conversation. Under `--stateless` it keeps no last file and no revisions, since they may
 * belong to another conversation.
 */
export class Session {
  /** The revisions behind the latest previews of `replace_in_files`, so that a stale plan can name what has changed. */
  readonly plans = new Map<string, Map<string, string>>();
  /** A read that names neither a file nor pages reuses these. */
  lastPdf: (PdfView & { path: string }) | undefined;
  readonly #seen = new Map<string, SeenFile>();
  #lastFile: LastFile | undefined;

  constructor(
    readonly name: string,
    readonly stateless: boolean,
  ) {}

  get lastFile(): LastFile | undefined {
    return this.#lastFile;
  }

  set lastFile(file: LastFile | undefined) {
    if (!this.stateless) this.#lastFile = file;
  }

  seen(path: string): SeenFile | undefined {
    return this.#seen.get(path);
  }

  recordRead(path: string, { revision, shown, whole, movedSince }: Read): void {
    const seen = this.#seen.get(path);
    if (!seen || whole) return this.recordWholeFile(path, revision);
    if (seen.isUnread) Object.assign(seen, { isUnread: false, unseenChangeSince: undefined });
    else if (seen.revision !== revision) this.markUnseenChange(path, seen.revision);
    this.#recordLines(path, seen, revision, { shown, movedSince });
  }

  /**
   * A search or a preview showed some lines of the file. That replaces another search's revision, but never a read's.
   * Later edits leave the file unread.
   */
  recordSearchHit(
    path: string,
    revision: string,
    lines: ShownLines = { shown: [], movedSince: () => undefined },
  ): void {
    const seen = this.#seen.get(path);
    if (!seen && !this.stateless) this.#seen.set(path, { revision, staleLines: [], isUnread: true });
    if (seen?.isUnread || seen?.revision === revision) this.#recordLines(path, seen, revision, lines);
  }

  #recordLines(path: string, seen: SeenFile, revision: string, { shown, movedSince }: ShownLines): void {
    if (seen.revision !== revision) this.markLinesStale(path, movedSince(seen.revision));
    seen.revision = revision;
    seen.staleLines = subtractRanges(seen.staleLines, shown);
  }

  /** The caller has read or written all of the file, so nothing older matters. */
  recordWholeFile(path: string, revision: string): void {
    if (!this.stateless) this.#seen.set(path, { revision, staleLines: [] });
  }

  recordEdit(path: string, revision: string): void {
    if (!this.stateless) this.#seen.set(path, { staleLines: [], ...this.#seen.get(path), revision });
  }

  /** Counts a file that only a search has shown as read, because the caller has passed its revision. */
  markKnown(path: string): void {
    const seen = this.#seen.get(path);
    if (seen) seen.isUnread = false;
  }

  markUnseenChange(path: string, since: string): void {
    const seen = this.#seen.get(path);
    if (seen) seen.unseenChangeSince ??= since;
  }

  markLinesStale(path: string, lines: LineRange | undefined): void {
    const seen = this.#seen.get(path);
    if (seen && lines) seen.staleLines = mergeRanges([...seen.staleLines, lines]);
  }

  /** For a file that is gone. */
  forget(path: string): void {
    this.#seen.delete(path);
  }

  /** Carries what is remembered of a file, or of the files in a folder, to its new path. */
  move(from: string, to: string, isFolder: boolean): void {
    // Only a folder costs a look at every path, since one patch may move thousands of files.
    const known = isFolder ? [...this.#seen.keys()] : [];
    for (const path of new Set([from, ...known.filter((each) => isWithin(from, each))])) {
      const [seen, moved] = [this.#seen.get(path), afterMove(path, from, to)];
      this.#seen.delete(path);
      if (seen) this.#seen.set(moved, seen);
      else this.#seen.delete(moved);
    }
    if (this.#lastFile) this.#lastFile.path = afterMove(this.#lastFile.path, from, to);
  }
}

/** The sessions of this process. Past the limit, the one that has been idle longest starts afresh. */
export class Sessions {
  readonly #byName = new Map<string, Session>();

  constructor(private readonly stateless: boolean) {}

  named(name: string): Session {
    const session = this.#byName.get(name) ?? new Session(name, this.stateless);
    this.#byName.delete(name);
    this.#byName.set(name, session);
    const [idlest = ""] = this.#byName.keys();
    if (this.#byName.size > LIMITS.sessions) this.#byName.delete(idlest);
    return session;
  }

  /** Whoever moves a file, each caller has seen the same of it under its new name. */
  move(from: string, to: string, isFolder: boolean): void {
    for (const session of this.#byName.values()) session.move(from, to, isFolder);
  }
}

/** A name for the session of an interface's calls that name none. No caller can know it. */
export function unnamedSession(interfaceName: string): string {
  return `${interfaceName}-${Math.random().toString(36).slice(2, 10)}`;
}
