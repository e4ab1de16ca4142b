// The files of a tree, and which of them no event speaks for.
import type { Stats } from "node:fs";
import { isUnchanged, stampOf, statsOf } from "../stamp.ts";
import type { Contents, IndexedFile } from "./contents.ts";
import type { Allowance } from "./filters.ts";

/** What one file costs besides its filter, near enough. */
const RECORD_BYTES = 400;

export class Files {
  readonly byPath = new Map<string, IndexedFile>();
  /** Checked by their times: they have several links, or their folder is not watched. */
  readonly polled = new Set<IndexedFile>();
  /** Inodes just seen to have several links. Making a link sends no event about the file's other names. */
  readonly #linked = new Set<number>();

  constructor(
    private readonly contents: Contents,
    private readonly allowance: Allowance,
  ) {}

  /** Records a file that a walk met, or checks it if it is known. */
  admit(path: string, watched: boolean): void {
    const stats = statsOf(path);
    const file = this.byPath.get(path) ?? (stats?.isFile() ? this.#create(path, stats) : undefined);
    if (!file) return;
    if (!watched) this.polled.add(file);
    else if (stats?.nlink === 1) this.polled.delete(file);
    this.check(file, stats);
  }

  /** Brings a record up to date. `written` says that it has changed, whatever its times say. */
  check(file: IndexedFile, stats: Stats | undefined, written = false): void {
    if (!stats?.isFile()) return this.remove(file);
    if (!this.polled.has(file)) this.noteLinks(stats);
    if (!written && isUnchanged(file, stats)) return;
    this.noteLinks(stats);
    this.contents.changed(Object.assign(file, stampOf(stats)));
  }

  remove(file: IndexedFile): void {
    this.contents.forget(file);
    this.polled.delete(file);
    if (this.byPath.delete(file.path)) this.allowance.bytes += RECORD_BYTES;
  }

  noteLinks(stats: Stats): void {
    if (stats.isFile() && stats.nlink > 1) this.#linked.add(stats.ino);
  }

  /** Starts polling every name of the inodes that `noteLinks` has seen. */
  pollLinked(): void {
    if (this.#linked.size === 0) return;
    for (const file of this.byPath.values()) {
      if (!this.#linked.has(file.ino) || this.polled.has(file)) continue;
      this.polled.add(file);
      this.check(file, statsOf(file.path));
    }
    this.#linked.clear();
  }

  #create(path: string, stats: Stats): IndexedFile {
    const { ino, size, mtimeMs } = stats;
    const file = { path, ino, size, mtimeMs, ctimeMs: Number.NaN, plain: false, block: undefined };
    this.allowance.bytes -= RECORD_BYTES;
    this.byPath.set(path, file);
    return file;
  }
}
