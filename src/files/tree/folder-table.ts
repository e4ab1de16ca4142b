// The record of each folder in a watched tree. A folder is watched for events if possible, and polled if not.
import type { Dirent } from "node:fs";
import { join } from "node:path";
import type { Pace } from "../../pace.ts";
import type { Watcher } from "../../platform/watcher.ts";
import { foldersFrom, namesIn, tryStat } from "../lookup.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../revision.ts";

export interface FolderSignature extends CompactSignature {
  mode: number;
}

export type SignedFolder = [path: string, signature?: FolderSignature];

export function folderSignature(folder: string): FolderSignature | undefined {
  const stats = tryStat(folder);
  return stats && { ...compactSignature(stats), mode: stats.mode };
}

export class FolderTable {
  /** The folders whose files must be polled: they are not watched, or a file may be mounted in them. */
  readonly withoutEvents = new Set<string>();
  readonly #watched = new Set<string>();
  readonly #polled = new Map<string, FolderSignature | undefined>();

  constructor(private readonly watcher: Watcher) {}

  get polledCount(): number {
    return this.#polled.size;
  }

  get #all(): string[] {
    return [...this.#watched, ...this.#polled.keys()];
  }

  has(folder: string): boolean {
    return this.#watched.has(folder) || this.#polled.has(folder);
  }

  /** Whether events tell of every change to the files in `folder`. */
  hasEvents(folder: string): boolean {
    return this.#watched.has(folder) && !this.withoutEvents.has(folder);
  }

  /** As `foldersFrom`, and adds each folder before its entries are read, so that no later entry goes unnoticed. */
  walk(top: string, enters: (folder: string) => boolean): Generator<[string, Dirent[]]> {
    return foldersFrom(top, (folder) => {
      if (!enters(folder)) return false;
      if (!this.#watch(folder)) this.#polled.set(folder, folderSignature(folder));
      return true;
    });
  }

  /**
   * Signs every folder, and returns a function that lists them for `restore`. Call that right after a later refresh:
   * every change to a folder is then either in the tree, or has altered the folder's signature. One that came meanwhile
   * has no signature, and is listed again after a restore.
   */
  async sign(pace: Pace): Promise<() => SignedFolder[]> {
    const signatures = new Map<string, FolderSignature | undefined>();
    for (const folder of this.#all) {
      signatures.set(folder, folderSignature(folder));
      await pace(0, 1);
    }
    return () => this.#all.map((folder) => [folder, signatures.get(folder)]);
  }

  /** Takes over a stored folder. Even if it can be watched, it is polled once for what happened before. */
  restore(folder: string, signature: FolderSignature | undefined): void {
    this.#watch(folder);
    this.#polled.set(folder, signature);
  }

  drop(isDropped: (folder: string) => boolean): void {
    for (const folder of this.#all.filter(isDropped)) {
      this.watcher.remove(folder);
      this.#watched.delete(folder);
      this.withoutEvents.delete(folder);
      this.#polled.delete(folder);
    }
  }

  /** Stands in for events. It reports each polled folder that was replaced, and the new entries of the others. */
  async poll(isKnown: (path: string) => boolean, report: (path: string) => void, pace: Pace): Promise<void> {
    for (const [folder, known] of this.#polled) {
      const stats = tryStat(folder);
      if (!known || !stats || stats.ino !== known.ino || stats.mode !== known.mode) report(folder);
      else if (!isUnchanged(known, stats)) {
        this.#polled.set(folder, folderSignature(folder));
        const paths = namesIn(folder).map((name) => join(folder, name));
        for (const path of paths) if (!this.has(path) && !isKnown(path)) report(path);
      }
      if (this.#watched.has(folder)) this.#polled.delete(folder);
      await pace(0, 1);
    }
  }

  #watch(folder: string): boolean {
    const isWatched = this.watcher.add(folder);
    if (isWatched) this.#watched.add(folder);
    if (!isWatched || this.watcher.holdsMountPoint(folder)) this.withoutEvents.add(folder);
    return isWatched;
  }
}
