// The index's record of each file. Most files are checked when a change event names them. Files for which events cannot
// be trusted are polled instead: their signatures are compared before each search.
import type { Stats } from "node:fs";
import { dirname } from "node:path";
import { tryStat } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { compactSignature, isUnchanged } from "../../files/revision.ts";
import { OpenFolder } from "../../platform/open-folder.ts";
import type { MemoryBudget } from "./bloom-filters.ts";
import { type ContentIndex, type IndexedFile, newRecord } from "./content-index.ts";

/** Roughly the memory that one file takes, not counting its Bloom filter. */
const RECORD_BYTES = 300;

export type FolderFiles = [folder: string, files: IndexedFile[]];

export class FileTable {
  size = 0;
  /** How many files the store would have to check or read again, since it was last written. */
  unsaved = 0;
  /** A folder's files are a list, which is small and quick to restore, until a path in it is looked up. */
  readonly #byFolder = new Map<string, IndexedFile[] | Map<string, IndexedFile>>();
  /** Files that were checked too soon after a change for their times to be trusted. */
  readonly #recent = new Set<IndexedFile>();
  /** Files that have several hard links. A write through another name sends no event about them. */
  readonly #linked = new Set<IndexedFile>();
  /** Inodes just seen to have several links. Making a link sends no event about the file's other names. */
  #newLinks = new Set<number>();

  constructor(
    private readonly contents: ContentIndex,
    private readonly memory: MemoryBudget,
  ) {}

  get hasNewLinks(): boolean {
    return this.#newLinks.size > 0;
  }

  get(path: string): IndexedFile | undefined {
    const folder = dirname(path);
    return this.#byFolder.has(folder) ? this.#mapOf(folder).get(path) : undefined;
  }

  /** The files under `top`, or all of them. */
  *under(top?: string): Generator<IndexedFile> {
    for (const [folder, files] of this.#byFolder) {
      if (top === undefined || isWithin(top, folder)) for (const file of files.values()) yield file;
    }
  }

  /** The files that events do not cover, given the folders that send none. */
  polled(folders: ReadonlySet<string>): IndexedFile[] {
    const files = [...this.#linked].filter(({ path }) => !folders.has(dirname(path)));
    for (const folder of folders) for (const file of this.#byFolder.get(folder)?.values() ?? []) files.push(file);
    return files;
  }

  /** The files of each folder that is `wanted`, as they are now. This turns those folders into lists. */
  byFolder(wanted = (_folder: string): boolean => true): FolderFiles[] {
    const lists: FolderFiles[] = [];
    for (const [folder, files] of this.#byFolder) {
      if (!wanted(folder)) continue;
      const list = Array.isArray(files) ? files : [...files.values()];
      this.#byFolder.set(folder, list);
      lists.push([folder, list]);
    }
    return lists;
  }

  /** Records a file that a walk met, or checks it if it is known. */
  add(path: string): void {
    const stats = tryStat(path);
    const file = this.get(path) ?? (stats?.isFile() ? this.#insert(newRecord(path, 0, 0, 0, Number.NaN)) : undefined);
    if (!file) return;
    this.unsaved++;
    if (stats?.nlink === 1) this.#linked.delete(file);
    this.check(file, stats);
  }

  /** Takes over the stored records of a folder, and checks them. `names` are those of `files`. */
  restore(folder: string, names: string[], files: IndexedFile[]): void {
    this.#byFolder.set(folder, files);
    this.#count(files.length);
    using opened = new OpenFolder(folder);
    files.forEach((file, at) => {
      if (!opened.holds(names[at] as string, file)) this.check(file, tryStat(file.path));
    });
  }

  /** Brings a record up to date. Pass `written` when an event says that the file changed, even if its times did not. */
  check(file: IndexedFile, stats: Stats | undefined, written = false): void {
    if (!stats?.isFile()) return this.remove(file);
    if (!this.#linked.has(file)) this.noteLinks(stats);
    if (!written && isUnchanged(file, stats)) return;
    this.noteLinks(stats);
    this.unsaved++;
    this.contents.changed(Object.assign(file, compactSignature(stats)));
    if (Number.isNaN(file.ctimeMs)) this.#recent.add(file);
    else this.#recent.delete(file);
  }

  /** Takes the times of recently changed files again, since by now they may be trusted. */
  checkRecent(): void {
    for (const file of [...this.#recent]) {
      const stats = tryStat(file.path);
      // Only a refresh removes files, since one may be going through them now.
      if (stats?.isFile()) this.check(file, stats);
    }
  }

  remove(file: IndexedFile): void {
    this.unsaved++;
    this.contents.forget(file);
    this.#linked.delete(file);
    this.#recent.delete(file);
    const folder = dirname(file.path);
    const files = this.#mapOf(folder);
    if (files.delete(file.path)) this.#count(-1);
    if (files.size === 0) this.#byFolder.delete(folder);
  }

  noteLinks(stats: Stats): void {
    if (stats.isFile() && stats.nlink > 1) this.#newLinks.add(stats.ino);
  }

  /** Starts polling every name of the inodes that `noteLinks` has seen. Yields each file for which that is new. */
  *pollLinked(): Generator<IndexedFile> {
    const inodes = this.#newLinks;
    if (inodes.size === 0) return;
    this.#newLinks = new Set();
    for (const file of this.under()) {
      if (!inodes.has(file.ino) || this.#linked.has(file)) continue;
      this.#linked.add(file);
      yield file;
    }
  }

  #insert(file: IndexedFile): IndexedFile {
    this.#mapOf(dirname(file.path)).set(file.path, file);
    this.#count(1);
    return file;
  }

  #count(added: number): void {
    this.size += added;
    this.memory.bytes -= added * RECORD_BYTES;
  }

  #mapOf(folder: string): Map<string, IndexedFile> {
    const files = this.#byFolder.get(folder);
    if (files instanceof Map) return files;
    const byPath = new Map(files?.map((file) => [file.path, file]));
    this.#byFolder.set(folder, byPath);
    return byPath;
  }
}
