// The background work of an index: it reads the files that have changed, and writes the result to the store.
import { setTimeout as sleep } from "node:timers/promises";
import { collectGarbage, numberFromEnv } from "../../platform/runtime.ts";
import { writeErrorOutput } from "../../platform/stdio.ts";
import { forTerminal } from "../../text/styles.ts";
import { MANY_FILES } from "./content-index.ts";
import { type IndexState, type TreeState, takeSnapshot } from "./snapshot.ts";
import type { Store, StorePart } from "./store.ts";

/** This lets the search that found a change go on first. */
const START_DELAY_MS = 2;
/** A smaller tree is scanned in about the time that opening a store takes. */
const DEFAULT_MIN_FILES = 2000;
/** A save rewrites the whole manifest, so it waits until this part of the files has changed. */
const SHARE_CHANGED = 1 / 500;
/** After a save, the next one waits this many times as long as that took. */
const REST_RATIO = 20;

/** Tells tests and benchmarks what the index did. */
export function trace(message: string): void {
  if (process.env.FILEWRIGHT_INDEX_TRACE) writeErrorOutput(forTerminal(`index: ${message}\n`));
}

/** Runs `work` after `ms`, unless the signal fires first. The process does not stay for it. */
export function runLater(ms: number, signal: AbortSignal, work: () => unknown): void {
  sleep(ms, undefined, { signal, ref: false }).then(work, () => {});
}

interface IndexerOwner {
  /** Fires when the index stops. */
  signal: AbortSignal;
  /** Takes in every change, and if the tree is then current, calls its argument at once. */
  refresh(whenCurrent: () => void): Promise<unknown>;
  /** Stops the index. */
  fail(error: unknown): void;
}

export class Indexer {
  #running: Promise<void> | undefined;
  #announced = false;
  /** How many of the tree's updates the store has. */
  #savedUpdates = 0;
  #isSavePlanned = false;
  #restsUntil = 0;

  constructor(
    private readonly state: IndexState,
    private readonly store: Store,
    private readonly owner: IndexerOwner,
  ) {}

  /** Whether enough has changed for a save to be worth its cost. */
  get isSaveDue(): boolean {
    const { updates, size } = this.state.tree.files;
    return this.#isWorthStoring && updates - this.#savedUpdates > size * SHARE_CHANGED;
  }

  writePart(chunks: Uint8Array[]): StorePart | undefined {
    return this.#isWorthStoring ? this.store.writePart(chunks) : undefined;
  }

  /** Starts the work, unless it is under way. It never rejects. */
  run({ save = false } = {}): Promise<void> {
    this.#running ??= this.#catchUpAndSave(save)
      .catch(this.owner.fail)
      .finally(() => {
        this.#running = undefined;
        if (this.owner.signal.aborted) return;
        if (this.state.contents.uncounted > 0) void this.run();
        else if (this.isSaveDue) this.#saveLater();
      });
    return this.#running;
  }

  get #isWorthStoring(): boolean {
    const minFiles = numberFromEnv("FILEWRIGHT_INDEX_MIN_FILES", DEFAULT_MIN_FILES);
    return this.store.isWritable && this.state.tree.files.size >= minFiles;
  }

  async #catchUpAndSave(save: boolean): Promise<void> {
    const { contents, tree } = this.state;
    const { root, files, folders } = tree;
    const { signal } = this.owner;
    if (contents.uncounted > 0) await sleep(START_DELAY_MS, undefined, { signal });
    const many = contents.uncounted > MANY_FILES;
    if (contents.unread > MANY_FILES) {
      await contents.catchUp("unread");
      trace(`filters built in ${root}`);
      // The terms take longer, and the process may not last.
      await this.#save();
    }
    await contents.catchUp("uncounted");
    if (save || many || (!this.#announced && files.updates + contents.reads > 0)) await this.#save();
    // The buffers of the last merge may survive a collection that comes at once.
    if (many || !this.#announced) for (const delay of [0, 1000]) runLater(delay, signal, () => collectGarbage());
    if (this.#announced || signal.aborted) return;
    this.#announced = true;
    trace(`ready in ${root}: ${files.size} files, ${contents.reads} reads, ${folders.polledCount} folders unwatched`);
  }

  async #save(): Promise<void> {
    if (!this.#isWorthStoring) return;
    const { tree, lister, pace } = this.state;
    const startedAt = performance.now();
    tree.files.checkRecent();
    const signedFolders = await tree.folders.sign(pace);
    let current: [TreeState, updates: number] | undefined;
    await this.owner.refresh(() => {
      current = [{ folders: signedFolders(), lister: lister.stored, files: tree.files.byFolder() }, tree.files.updates];
    });
    if (current) await this.#write(...current);
    this.#restsUntil = performance.now() + REST_RATIO * (performance.now() - startedAt);
  }

  async #write(treeState: TreeState, updates: number): Promise<void> {
    const { tree, contents } = this.state;
    await contents.catchUp("unread");
    if (contents.uncounted <= MANY_FILES) await contents.catchUp("uncounted");
    await contents.exclusively(async () => {
      const manifest = await takeSnapshot(treeState, this.state);
      if (!manifest || !this.store.commit(manifest)) return;
      // Files that still wait for their terms call for another save.
      this.#savedUpdates = updates - contents.uncounted;
      trace(`saved ${tree.files.size} files`);
    });
  }

  #saveLater(): void {
    if (this.#isSavePlanned) return;
    this.#isSavePlanned = true;
    runLater(Math.max(0, this.#restsUntil - performance.now()), this.owner.signal, () => {
      this.#isSavePlanned = false;
      void this.run({ save: true });
    });
  }
}
