// The record of each file in a watched tree. Most files are checked when a change event names them. Files for which
// events cannot be trusted are polled instead: their signatures are compared at each refresh.
import { dirname } from "node:path";
import { OpenFolder } from "../../platform/open-folder.ts";
import { type Stats, tryStat } from "../lookup.ts";
import { isWithin } from "../paths.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../revision.ts";

export interface KnownFile extends CompactSignature {
  readonly path: string;
}

/** The owner of a tree. It makes the records, so that it can keep in them what it knows of each file. */
export interface FileListener<File> {
  /** Makes the record of a file that has appeared, from these fields. `changed` follows. */
  created(blank: KnownFile): File;
  /** The file may have changed. One that was written just before it was checked is reported again the next time. */
  changed(file: File, stats: Stats): void;
  removed(file: File): void;
}

export type FolderFiles<File> = [folder: string, files: File[]];

export class FileTable<File extends KnownFile> {
  size = 0;
  /** How many times a file has been listed, found changed or removed. */
  updates = 0;
  /** A folder's files are a list, which is small and quick to restore, until a path in it is looked up. */
  readonly #byFolder = new Map<string, File[] | Map<string, File>>();
  /** Files that were checked too soon after a change for their times to be trusted. */
  readonly #recent = new Set<File>();
  /** Files that have several hard links. A write through another name sends no event about them. */
  readonly #linked = new Set<File>();
  /** Inodes just seen to have several links. Making a link sends no event about the file's other names. */
  #newLinks = new Set<number>();

  /** `holds` says which kinds of entry count as files. */
  constructor(
    private readonly listener: FileListener<File>,
    private readonly holds: (stats: Stats) => boolean,
  ) {}

  get hasNewLinks(): boolean {
    return this.#newLinks.size > 0;
  }

  get(path: string): File | undefined {
    const folder = dirname(path);
    return this.#byFolder.has(folder) ? this.#mapOf(folder).get(path) : undefined;
  }

  in(folder: string): File[] {
    return [...(this.#byFolder.get(folder)?.values() ?? [])];
  }

  /** The files under `top`, or all of them. */
  *under(top?: string): Generator<File> {
    for (const [folder, files] of this.#byFolder) {
      if (top === undefined || isWithin(top, folder)) for (const file of files.values()) yield file;
    }
  }

  /** The files that events do not cover, given the folders that send none. */
  polled(folders: ReadonlySet<string>): File[] {
    const files = [...this.#linked].filter(({ path }) => !folders.has(dirname(path)));
    for (const folder of folders) for (const file of this.#byFolder.get(folder)?.values() ?? []) files.push(file);
    return files;
  }

  /** The files of each folder that is `wanted`, as they are now. This turns those folders into lists. */
  byFolder(wanted = (_folder: string): boolean => true): FolderFiles<File>[] {
    const lists: FolderFiles<File>[] = [];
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
    const file = this.get(path) ?? (stats && this.holds(stats) ? this.#insert(path) : undefined);
    if (!file) return;
    this.updates++;
    if (stats?.nlink === 1) this.#linked.delete(file);
    this.check(file, stats);
  }

  /** Takes over the stored records of a folder, and checks them. `names` are those of `files`. */
  restore(folder: string, names: string[], files: File[]): void {
    this.#byFolder.set(folder, files);
    this.size += files.length;
    using opened = new OpenFolder(folder);
    files.forEach((file, at) => {
      if (!opened.holds(names[at] as string, file)) this.check(file, tryStat(file.path));
    });
  }

  /** Brings a record up to date. Pass `written` when an event says that the file changed, even if its times did not. */
  check(file: File, stats: Stats | undefined, written = false): void {
    if (!stats || !this.holds(stats)) return this.remove(file);
    if (!this.#linked.has(file)) this.noteLinks(stats);
    if (!written && isUnchanged(file, stats)) return;
    this.noteLinks(stats);
    this.updates++;
    this.listener.changed(Object.assign(file, compactSignature(stats)), stats);
    if (Number.isNaN(file.ctimeMs)) this.#recent.add(file);
    else this.#recent.delete(file);
  }

  /** Takes the times of recently changed files again, since by now they may be trusted. */
  checkRecent(): void {
    for (const file of [...this.#recent]) {
      const stats = tryStat(file.path);
      // Only a refresh removes files, since one may be going through them now.
      if (stats && this.holds(stats)) this.check(file, stats);
    }
  }

  remove(file: File): void {
    const folder = dirname(file.path);
    const files = this.#mapOf(folder);
    files.delete(file.path);
    if (files.size === 0) this.#byFolder.delete(folder);
    this.#linked.delete(file);
    this.#recent.delete(file);
    this.size--;
    this.updates++;
    this.listener.removed(file);
  }

  noteLinks(stats: Stats): void {
    if (stats.isFile() && stats.nlink > 1) this.#newLinks.add(stats.ino);
  }

  /** Starts polling every name of the inodes that `noteLinks` has seen. Yields each file for which that is new. */
  *pollLinked(): Generator<File> {
    const inodes = this.#newLinks;
    if (inodes.size === 0) return;
    this.#newLinks = new Set();
    for (const file of this.under()) {
      if (!inodes.has(file.ino) || this.#linked.has(file)) continue;
      this.#linked.add(file);
      yield file;
    }
  }

  #insert(path: string): File {
    const file = this.listener.created({ path, ino: 0, size: 0, mtimeMs: 0, ctimeMs: Number.NaN });
    this.#mapOf(dirname(path)).set(path, file);
    this.size++;
    return file;
  }

  #mapOf(folder: string): Map<string, File> {
    const files = this.#byFolder.get(folder);
    if (files instanceof Map) return files;
    const byPath = new Map(files?.map((file) => [file.path, file]));
    this.#byFolder.set(folder, byPath);
    return byPath;
  }
}
