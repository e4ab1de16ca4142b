import { type LineRange, mergeRanges, subtractRanges } from "../text/ranges.ts";
import { afterMove, moveKeys } from "./paths.ts";

/** What the caller is taken to know of one file. */
export interface Knowledge {
  /** The last revision that a read or change returned. */
  revision: string;
  /** Line numbers that may have moved since the caller saw them. */
  doubtful: LineRange[];
  /** The revision before an outside change that the caller has seen only part of. */
  beforeUnseenChange?: string;
}

export interface Sighting {
  revision: string;
  /** The lines shown with their true numbers. */
  shown: LineRange[];
  whole: boolean;
  /** The lines whose numbers may differ from those in an older revision. */
  movedSince(revision: string): LineRange | undefined;
}

export interface LastFile {
  /** A real path, or an address with a scheme. */
  path: string;
  /** The member or table within it, from its `:` or `?` on. */
  inner: string;
}

/** The memory of one conversation. Under `--stateless` it forgets everything at once. */
export class Session {
  readonly #files = new Map<string, Knowledge>();
  #lastFile: LastFile | undefined;

  constructor(readonly stateless: boolean) {}

  get lastFile(): LastFile | undefined {
    return this.#lastFile;
  }

  set lastFile(file: LastFile | undefined) {
    if (!this.stateless) this.#lastFile = file;
  }

  knowledgeOf(path: string): Knowledge | undefined {
    return this.#files.get(path);
  }

  saw(path: string, { revision, shown, whole, movedSince }: Sighting): void {
    const known = this.#files.get(path);
    if (!known || whole) return this.knowsWhole(path, revision);
    if (known.revision !== revision) {
      this.missedChange(path, known.revision);
      this.doubt(path, movedSince(known.revision));
      known.revision = revision;
    }
    known.doubtful = subtractRanges(known.doubtful, shown);
  }

  /** Someone else changed the file after `revision`, and the caller has not seen all of it. */
  missedChange(path: string, revision: string): void {
    const known = this.#files.get(path);
    if (known) known.beforeUnseenChange ??= revision;
  }

  doubt(path: string, lines: LineRange | undefined): void {
    const known = this.#files.get(path);
    if (known && lines) known.doubtful = mergeRanges([...known.doubtful, lines]);
  }

  knowsWhole(path: string, revision: string): void {
    if (!this.stateless) this.#files.set(path, { revision, doubtful: [] });
  }

  edited(path: string, revision: string): void {
    if (!this.stateless) this.#files.set(path, { doubtful: [], ...this.#files.get(path), revision });
  }

  forget(path: string): void {
    this.#files.delete(path);
  }

  move(from: string, to: string): void {
    this.#files.delete(to);
    moveKeys(this.#files, from, to);
    if (this.#lastFile) this.#lastFile.path = afterMove(this.#lastFile.path, from, to);
  }
}
