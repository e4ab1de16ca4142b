// Decides when an index is written to its store, and writes it.
import { numberFromEnv } from "../../platform/runtime.ts";
import type { ContentIndex } from "./content-index.ts";
import type { FolderFiles } from "./file-table.ts";
import type { FileTree, Listing } from "./file-tree.ts";
import { takeSnapshot } from "./snapshot.ts";
import type { Part, Store } from "./store.ts";
import { trace } from "./trace.ts";

/** A smaller tree is scanned in about the time that opening a store takes. */
const DEFAULT_MIN_FILES = 2000;
/** A save rewrites the whole manifest, so it waits until this part of the files has changed. */
const SHARE_CHANGED = 1 / 500;
/** After a save, the next one waits this many times as long as that took. */
const REST_RATIO = 20;

export class Saver {
  #restsUntil = 0;

  /** `refresh` takes in every change, and if the tree is then current, calls its argument at once. */
  constructor(
    private readonly store: Store,
    private readonly tree: FileTree,
    private readonly contents: ContentIndex,
    private readonly refresh: (whenCurrent: () => void) => Promise<unknown>,
  ) {}

  get #isWorthStoring(): boolean {
    const minFiles = numberFromEnv("FILEWRIGHT_INDEX_MIN_FILES", DEFAULT_MIN_FILES);
    return this.store.isWritable && this.tree.files.size >= minFiles;
  }

  /** Whether enough has changed for a save to be worth its cost. */
  get isDue(): boolean {
    const { unsaved, size } = this.tree.files;
    return this.#isWorthStoring && unsaved > size * SHARE_CHANGED;
  }

  get restMs(): number {
    return Math.max(0, this.#restsUntil - performance.now());
  }

  writePart(chunks: Uint8Array[]): Part | undefined {
    return this.#isWorthStoring ? this.store.writePart(chunks) : undefined;
  }

  /** Schedules a save, which runs as the contents catch up. */
  async schedule(): Promise<void> {
    if (!this.#isWorthStoring) return;
    const { tree, contents } = this;
    const startedAt = performance.now();
    tree.files.checkRecent();
    const signatures = await tree.signFolders();
    await this.refresh(() => {
      contents.schedule(this.#save(tree.listing(signatures), tree.files.byFolder(), tree.files.unsaved, startedAt));
    });
    this.#rest(startedAt);
  }

  *#save(listing: Listing, files: FolderFiles[], changes: number, startedAt: number): Generator<void> {
    const manifest = yield* takeSnapshot(listing, files, this.contents);
    if (manifest && this.store.commit(manifest)) {
      // Files that still wait for their terms call for another save.
      this.tree.files.unsaved += this.contents.uncounted - changes;
      trace(`saved ${this.tree.files.size} files`);
    }
    this.#rest(startedAt);
  }

  #rest(startedAt: number): void {
    this.#restsUntil = performance.now() + REST_RATIO * (performance.now() - startedAt);
  }
}
