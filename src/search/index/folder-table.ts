// The index's record of each folder that a walk enters. A folder is watched for events if possible, and polled if not.

import { basename, dirname, join } from "node:path";
import { entriesIn, tryStat } from "../../files/lookup.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../../files/revision.ts";
import type { Watcher } from "../../platform/watcher.ts";

export interface FolderSignature extends CompactSignature {
  mode: number;
}

export function folderSignature(folder: string): FolderSignature | undefined {
  const stats = tryStat(folder);
  return stats && { ...compactSignature(stats), mode: stats.mode };
}

/** Returns a test of whether a path is at or under any of `tops`. */
export function underAny(tops: ReadonlySet<string>): (path: string) => boolean {
  const [only] = tops;
  if (only !== undefined && tops.size === 1 && basename(only)) {
    const prefix = join(only, "/");
    return (path) => path === only || path.startsWith(prefix);
  }
  const test = (path: string): boolean => tops.has(path) || (path !== dirname(path) && test(dirname(path)));
  return test;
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

  get all(): string[] {
    return [...this.#watched, ...this.#polled.keys()];
  }

  has(folder: string): boolean {
    return this.#watched.has(folder) || this.#polled.has(folder);
  }

  /** Whether events tell of every change to the files in `folder`. */
  hasEvents(folder: string): boolean {
    return this.#watched.has(folder) && !this.withoutEvents.has(folder);
  }

  add(folder: string): void {
    if (!this.#watch(folder)) this.#polled.set(folder, folderSignature(folder));
  }

  /** Takes over a stored folder. Even if it can be watched, it is polled once for what happened before. */
  restore(folder: string, signature: FolderSignature | undefined): void {
    this.#watch(folder);
    this.#polled.set(folder, signature);
  }

  drop(isDropped: (folder: string) => boolean): void {
    for (const folder of this.all.filter(isDropped)) {
      this.watcher.remove(folder);
      this.#watched.delete(folder);
      this.withoutEvents.delete(folder);
      this.#polled.delete(folder);
    }
  }

  /** Stands in for events. For each polled folder, it yields that folder if it was replaced, or else its new entries. */
  *poll(isKnown: (path: string) => boolean): Generator<string[]> {
    for (const [folder, known] of this.#polled) {
      const stats = tryStat(folder);
      if (!known || !stats || stats.ino !== known.ino || stats.mode !== known.mode) yield [folder];
      else if (isUnchanged(known, stats)) yield [];
      else {
        this.#polled.set(folder, folderSignature(folder));
        yield entriesIn(folder)
          .map(({ name }) => join(folder, name))
          .filter((path) => !this.has(path) && !isKnown(path));
      }
      if (this.#watched.has(folder)) this.#polled.delete(folder);
    }
  }

  #watch(folder: string): boolean {
    const isWatched = this.watcher.add(folder);
    if (isWatched) this.#watched.add(folder);
    if (!isWatched || this.watcher.holdsMountPoint(folder)) this.withoutEvents.add(folder);
    return isWatched;
  }
}
