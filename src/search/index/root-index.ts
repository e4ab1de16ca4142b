// The index of one root, as searches see it. It is only ever a shortcut: whenever it cannot answer at once, the search
// walks the folder.
import { cancelled } from "../../errors.ts";
import { WatchedTree } from "../../files/tree/watched-tree.ts";
import { createPace, type Pace } from "../../pace.ts";
import { numberFromEnv } from "../../platform/runtime.ts";
import { flushBothOutputs } from "../../platform/stdio.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Inventory } from "../explain.ts";
import { withoutTracked } from "../repositories.ts";
import type { Search } from "../search.ts";
import type { MemoryBudget } from "./bloom-filters.ts";
import { type Backlog, ContentIndex, type IndexedFile, MANY_FILES } from "./content-index.ts";
import { IgnoringLister, limitFiles, UnfitRoot } from "./ignoring-lister.ts";
import { Indexer, trace } from "./indexer.ts";
import type { Requirement } from "./required-text.ts";
import { type IndexState, restoreSnapshot, type Snapshot } from "./snapshot.ts";
import type { PartWriter, Store } from "./store.ts";

/** How long a search waits for the index to take in changes, on top of the time that polling takes. */
const MAX_WAIT_MS = 100;
/** How long a search spends reading changed files before it uses the filters. */
const CATCH_UP_MS = 10;
/** How long a single call goes on, after its answer, to update a store that has fallen behind. */
const MAX_EXIT_DELAY_MS = 3000;

/** Gives undefined if `work` takes longer than `ms`. */
async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, ms);
  return await Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}

function reasonOf(error: unknown): unknown {
  return error instanceof Error ? error.message : error;
}

export class RootIndex {
  /** Resolves once the store has been checked against the disk, or has proved to be of no use. */
  readonly opened: Promise<unknown>;
  readonly #state: IndexState;
  readonly #indexer: Indexer;
  readonly #singleCall: boolean;
  readonly #stopped = new AbortController();
  /** Resolves after the latest refresh, to whether the index is current. */
  #refreshed: Promise<boolean>;
  /** The index has every change that was made before this time. It is 0 during a refresh. */
  #currentAt = 0;
  /** Whether a refresh is under way that no search should wait for. */
  #behind = true;
  #closing = false;

  constructor(
    workspace: Workspace,
    root: string,
    private readonly store: Store,
    memory: MemoryBudget,
    private readonly onFailure: (retrySoon: boolean) => void,
  ) {
    this.#singleCall = workspace.settings.singleCall === true;
    const { signal } = this.#stopped;
    const { policy } = workspace.roots;
    const pace = this.#createPace();
    const writePart: PartWriter = (chunks) => this.#indexer.writePart(chunks);
    const contents = new ContentIndex(root, memory, writePart, pace, (path) => policy.isSecret(path));
    const lister = new IgnoringLister(workspace, root, pace, signal);
    const tree = new WatchedTree(root, {
      includes: (path, isFolder) => !policy.skips(path, isFolder),
      lister,
      listener: contents,
      maxWatches: this.#singleCall ? 0 : numberFromEnv("FILEWRIGHT_INDEX_WATCHES", Number.POSITIVE_INFINITY),
      pace,
    });
    this.#state = { tree, lister, contents, pace };
    this.#indexer = new Indexer(this.#state, store, {
      signal,
      refresh: (whenCurrent) => this.#refresh({ whenCurrent }),
      fail: (error) => this.#fail(error),
    });
    const startedAt = performance.now();
    const restored = this.#restore();
    this.#refreshed = restored;
    const first = this.#refresh({ startedAt });
    // The larger the tree, the longer the walk that waiting may save.
    this.opened = restored.then((isUsed) => isUsed && within(MAX_WAIT_MS + tree.files.size / 500, first));
  }

  /** Every file under `folder`, or undefined if a walk has to find them. */
  async files(search: Search, folder: string): Promise<Iterable<IndexedFile> | undefined> {
    return (await this.#covers(search, folder)) ? this.#state.tree.files.under(folder) : undefined;
  }

  /** All that a walk of `folder` meets, and maybe more, or undefined if a walk has to find it. */
  async inventory(search: Search, folder: string): Promise<Inventory | undefined> {
    if (!(await this.#hasRead(search, folder, "unread"))) return undefined;
    const { tree, lister, contents } = this.#state;
    return {
      files: { [Symbol.iterator]: () => tree.files.under(folder) },
      unusual: contents.unusual,
      ignored: withoutTracked(lister.skippedAs("ignored"), tree.extras),
      links: lister.skippedAs("link"),
      workTrees: lister.skippedAs("work tree"),
    };
  }

  /**
   * The paths that may hold the text and may not be searched truly, as of the answer that the index has just given. Text
   * that is not UTF-8 counts only if `anyEncoding`.
   */
  suspects(needs: Requirement, anyEncoding: boolean): string[] {
    const doubtful = [undefined, "with NUL", "wide", ...(anyEncoding ? ["not UTF-8"] : [])];
    const files = this.#state.contents.candidatesFor(needs).filter(({ content }) => doubtful.includes(content));
    return files.map(({ path }) => path).concat(this.#state.lister.unreadable);
  }

  /** The files that may meet the requirement, or undefined if a walk of `folder` has to find them. */
  async narrow(search: Search, folder: string, requirement: Requirement): Promise<IndexedFile[] | undefined> {
    return (await this.#hasRead(search, folder, "unread"))
      ? this.#state.contents.candidatesFor(requirement)
      : undefined;
  }

  /**
   * The files and their terms, or undefined if a scan of `folder` has to count those. Files are read in the background,
   * so the two agree only until the next `await`.
   */
  async terms(search: Search, folder: string): Promise<IndexState | undefined> {
    return (await this.#hasRead(search, folder, "uncounted")) ? this.#state : undefined;
  }

  /** A single call first brings the store up to date. One that no server keeps up would slow every later call. */
  async close(): Promise<void> {
    this.#closing = true;
    if (this.#singleCall) await within(MAX_EXIT_DELAY_MS, this.#updateStore());
    this.stop();
  }

  stop(): void {
    this.#stopped.abort();
    this.#state.tree.close();
  }

  /** Whether the index can answer for `folder`, and few files are left in the backlog that the search depends on. */
  async #hasRead(search: Search, folder: string, backlog: Backlog): Promise<boolean> {
    const { contents } = this.#state;
    if (!(await this.#covers(search, folder)) || contents[backlog] > MANY_FILES) return false;
    if (contents[backlog] === 0) return true;
    const caughtUp = contents.catchUp(backlog, performance.now() + CATCH_UP_MS).catch((error) => this.#fail(error));
    await within(CATCH_UP_MS, caughtUp);
    return this.#covers(search, folder);
  }

  /**
   * Refreshes the index, and says whether it can answer for `folder`. It cannot if the refresh takes too long, or if
   * the folder is ignored.
   */
  async #covers({ askedAt }: Search, folder: string): Promise<boolean> {
    if (this.#behind) return false;
    if (this.#currentAt <= askedAt) {
      // Checking a file's times takes about a third as long as ripgrep takes to search it.
      const refreshed = this.#refresh();
      const current =
        (await within(MAX_WAIT_MS, refreshed)) ?? (await within(this.#state.tree.filesToCheck / 100, refreshed));
      if (current === undefined) this.#behind = true;
      if (!current) return false;
    }
    return this.#isIntact() && this.#state.tree.folders.has(folder);
  }

  /** Fills the index from its store. Returns false if there is none to use, and a server then builds one. */
  async #restore(): Promise<boolean> {
    const { tree, pace } = this.#state;
    const unusable = (error: unknown): undefined =>
      void trace(`no use for the store of ${tree.root}: ${reasonOf(error)}`);
    const manifest = this.store.exists ? await this.store.read<Snapshot>(pace).catch(unusable) : undefined;
    if (!manifest) {
      if (this.#singleCall) this.stop();
      else this.store.deleteLeftovers();
      return false;
    }
    try {
      await restoreSnapshot(manifest, this.#state);
      trace(`restored ${tree.files.size} files`);
    } catch (error) {
      this.#fail(error, { isStoreBad: true });
    }
    return !this.#stopped.signal.aborted;
  }

  /** A pace that throws once the index has stopped, and makes sure after each pause that the store may still be read. */
  #createPace(): Pace {
    const pace = createPace(this.#stopped.signal);
    return (done, total) =>
      pace(done, total)?.then(() => {
        if (!this.#isIntact()) throw cancelled();
      });
  }

  /** No filewright writes to a mapped file, but something else might. The index then starts again. */
  #isIntact(): boolean {
    if (this.store.wasOverwritten) this.#fail("its store was overwritten", { isStoreBad: true });
    return !this.#stopped.signal.aborted;
  }

  /** `startedAt` is when the checks began that this refresh completes, if that was earlier. */
  #refresh({ whenCurrent, startedAt }: { whenCurrent?: () => void; startedAt?: number } = {}): Promise<boolean> {
    const { tree } = this.#state;
    this.#refreshed = this.#refreshed.then(async () => {
      if (this.#stopped.signal.aborted) return false;
      try {
        const checkedFrom = startedAt ?? performance.now();
        this.#currentAt = 0;
        const current = await tree.refresh();
        limitFiles(tree.files.size);
        if (tree.checksAll) trace("checking every file");
        this.#behind = false;
        if (current) this.#currentAt = checkedFrom;
        if (current) whenCurrent?.();
        if (!this.#singleCall) void this.#indexer.run();
        return current;
      } catch (error) {
        // An exit kills the ripgrep that is listing, and `#updateStore` then tries again.
        if (!this.#closing || error instanceof UnfitRoot) this.#fail(error);
        return false;
      }
    });
    return this.#refreshed;
  }

  async #updateStore(): Promise<void> {
    const isCurrent = (await this.#refreshed) || (await this.#refresh());
    if (isCurrent && this.#indexer.isSaveDue) await this.#indexer.run();
    await flushBothOutputs();
  }

  #fail(error: unknown, { isStoreBad = false } = {}): void {
    if (this.#stopped.signal.aborted) return;
    trace(`off in ${this.#state.tree.root}: ${reasonOf(error)}`);
    this.stop();
    // Every later process would restore it only to fail in the same way. Any other failure may pass, so the store stays.
    if (isStoreBad || error instanceof UnfitRoot) this.store.discard();
    this.onFailure(isStoreBad);
  }
}
