// The folders that a walk enters. Each is watched or, failing that, checked by its times.
import { basename, dirname, join } from "node:path";
import type { Watcher } from "../../platform/watcher.ts";
import { childrenOf } from "../listing.ts";
import { isUnchanged, type Stamp, stampOf, statsOf } from "../stamp.ts";

interface Polled extends Stamp {
  mode: number;
}

/** A test for lying at or under any of `tops`. */
export function underAny(tops: ReadonlySet<string>): (path: string) => boolean {
  const [only] = tops;
  if (only !== undefined && tops.size === 1 && basename(only)) {
    const prefix = join(only, "/");
    return (path) => path === only || path.startsWith(prefix);
  }
  const test = (path: string): boolean => tops.has(path) || (path !== dirname(path) && test(dirname(path)));
  return test;
}

export class Folders {
  readonly #watched = new Set<string>();
  readonly #polled = new Map<string, Polled | undefined>();

  constructor(private readonly watcher: Watcher) {}

  get polledCount(): number {
    return this.#polled.size;
  }

  has(folder: string): boolean {
    return this.#watched.has(folder) || this.#polled.has(folder);
  }

  isWatched(folder: string): boolean {
    return this.#watched.has(folder);
  }

  add(folder: string): void {
    if (this.watcher.add(folder)) this.#watched.add(folder);
    else this.#stamp(folder);
  }

  drop(isDropped: (folder: string) => boolean): void {
    for (const folder of [...this.#watched, ...this.#polled.keys()].filter(isDropped)) {
      this.watcher.remove(folder);
      this.#watched.delete(folder);
      this.#polled.delete(folder);
    }
  }

  /** What events would have said of the folders that have none: which were replaced, and which entries are new. */
  *poll(isKnown: (path: string) => boolean): Generator<string> {
    for (const [folder, known] of this.#polled) {
      const stats = statsOf(folder);
      if (!known || !stats || stats.ino !== known.ino || stats.mode !== known.mode) yield folder;
      else if (!isUnchanged(known, stats)) {
        this.#stamp(folder);
        yield* childrenOf(folder)
          .map(({ name }) => join(folder, name))
          .filter((path) => !this.has(path) && !isKnown(path));
      }
    }
  }

  #stamp(folder: string): void {
    const stats = statsOf(folder);
    this.#polled.set(folder, stats && { ...stampOf(stats), mode: stats.mode });
  }
}
