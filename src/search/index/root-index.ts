// The index of one root, as searches see it. It is only ever a shortcut: whenever it cannot answer at once, the search
// walks the folder.

import { TEMPORARY_NAME } from "../../files/paths.ts";
import { createPace } from "../../pace.ts";
import { onExit } from "../../platform/exit.ts";
import { numberFromEnv } from "../../platform/runtime.ts";
import { flushBothOutputs } from "../../platform/stdio.ts";
import { createWatcher, type Watcher } from "../../platform/watcher.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Inventory } from "../passed-over.ts";
import { withoutTracked } from "../tracked-files.ts";
import type { MemoryBudget } from "./bloom-filters.ts";
import { ContentIndex, type IndexedFile, MANY_FILES } from "./content-index.ts";
import { FileTable } from "./file-table.ts";
import { FileTree } from "./file-tree.ts";
import { Indexer } from "./indexer.ts";
import type { Requirement } from "./required-text.ts";
import { Saver } from "./saver.ts";
import { restoreSnapshot, type Snapshot } from "./snapshot.ts";
import type { Store } from "./store.ts";
import type { TermIndex } from "./term-index.ts";
import { trace, traceFailure } from "./trace.ts";

/** How long a search waits for the index to take in changes, on top of the time that polling takes. */
const MAX_WAIT_MS = 100;
/** How long a search spends reading changed files before it uses the filters. */
const CATCH_UP_MS = 10;
/** How long a single call goes on, after its answer, to update a store that has fallen behind. */
const MAX_EXIT_DELAY_MS = 3000;

/** What the index needs to know of a search. */
interface Asker {
  /** By `performance.now()`. The answer must reflect every change before this. */
  readonly askedAt: number;
}

/** Gives undefined if `work` takes longer than `ms`. */
async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  const timer = setTimeout(late.resolve, ms);
  return await Promise.race([work, late.promise]).finally(() => clearTimeout(timer));
}

export interface IndexedTerms {
  terms: TermIndex<IndexedFile>;
  /** The files that `terms` does not have. */
  missing: Iterable<IndexedFile>;
  /** Every file that has a NUL is among these. */
  unusual: Iterable<IndexedFile>;
  files: Pick<FileTable, "size" | "under">;
}

export class RootIndex {
  /** Resolves once the store has been checked against the disk, or has proved to be of no use. */
  readonly opened: Promise<unknown>;
  readonly #contents: ContentIndex;
  readonly #watcher: Watcher;
  readonly #tree: FileTree;
  readonly #saver: Saver;
  readonly #indexer: Indexer;
  readonly #singleCall: boolean;
  /** Resolves after the latest refresh, to whether the index is current. */
  #refreshed: Promise<boolean>;
  /** The index has every change that was made before this time. It is 0 during a refresh. */
  #currentAt = 0;
  /** Whether a refresh is under way that no search should wait for. */
  #behind = true;
  #closed = false;

  constructor(
    workspace: Workspace,
    root: string,
    private readonly store: Store,
    memory: MemoryBudget,
    private readonly onFailure: (retrySoon: boolean) => void,
  ) {
    this.#singleCall = workspace.settings.singleCall === true;
    const watches = numberFromEnv("FILEWRIGHT_INDEX_WATCHES", Number.POSITIVE_INFINITY);
    this.#watcher = createWatcher(this.#singleCall ? 0 : watches, TEMPORARY_NAME);
    const isSecret = (path: string): boolean => workspace.roots.policy.isSecret(path);
    this.#contents = new ContentIndex(root, memory, (chunks) => this.#saver.writePart(chunks), isSecret);
    this.#tree = new FileTree(workspace, root, new FileTable(this.#contents, memory), this.#watcher);
    this.#saver = new Saver(store, this.#tree, this.#contents, (whenCurrent) => this.#refresh({ whenCurrent }));
    const checkStore = (): void => void this.#isIntact();
    this.#indexer = new Indexer(this.#tree, this.#contents, this.#saver, checkStore, (error) => this.#fail(error));
    const startedAt = performance.now();
    const restored = this.#restore();
    this.#refreshed = restored;
    const first = this.#refresh({ startedAt });
    // The larger the tree, the longer the walk that waiting may save.
    this.opened = restored.then((isUsed) => isUsed && within(MAX_WAIT_MS + this.#tree.files.size / 500, first));
    if (this.#singleCall) onExit(() => within(MAX_EXIT_DELAY_MS, this.#updateStore()));
  }

  /** Every file under `folder`, or undefined if a walk has to find them. */
  async files(asker: Asker, folder: string): Promise<Iterable<IndexedFile> | undefined> {
    return (await this.#covers(asker, folder)) ? this.#tree.files.under(folder) : undefined;
  }

  /** All that a walk of `folder` meets, and maybe more, or undefined if a walk has to find it. */
  async inventory(asker: Asker, folder: string): Promise<Inventory | undefined> {
    if (!(await this.#hasRead(asker, folder, "unread"))) return undefined;
    const tree = this.#tree;
    return {
      files: { [Symbol.iterator]: () => tree.files.under(folder) },
      unusual: this.#contents.unusual,
      ignored: withoutTracked(tree.skippedAs("ignored"), tree.tracked),
      links: tree.skippedAs("link"),
      workTrees: tree.skippedAs("work tree"),
    };
  }

  /**
   * The paths that may hold the text and may not be searched truly, as of the answer that the index has just given. Text
   * that is not UTF-8 counts only if `anyEncoding`.
   */
  suspects(needs: Requirement, anyEncoding: boolean): string[] {
    const doubtful = [undefined, "with NUL", "wide", ...(anyEncoding ? ["not UTF-8"] : [])];
    const files = this.#contents.candidatesFor(needs).filter(({ content }) => doubtful.includes(content));
    return files.map(({ path }) => path).concat(this.#tree.unreadable);
  }

  /** The files that may meet the requirement, or undefined if a walk of `folder` has to find them. */
  async narrow(asker: Asker, folder: string, requirement: Requirement): Promise<IndexedFile[] | undefined> {
    return (await this.#hasRead(asker, folder, "unread")) ? this.#contents.candidatesFor(requirement) : undefined;
  }

  /** The term index, to be used at once, or undefined if a scan of `folder` has to count the terms. */
  async terms(asker: Asker, folder: string): Promise<IndexedTerms | undefined> {
    if (!(await this.#hasRead(asker, folder, "uncounted"))) return undefined;
    const { terms, withoutTerms, unusual } = this.#contents;
    return { terms, missing: withoutTerms, unusual, files: this.#tree.files };
  }

  /** Whether the index can answer for `folder`, and few files are left in the backlog that the search depends on. */
  async #hasRead(asker: Asker, folder: string, backlog: "unread" | "uncounted"): Promise<boolean> {
    const contents = this.#contents;
    if (!(await this.#covers(asker, folder)) || contents[backlog] > MANY_FILES) return false;
    contents.catchUp(CATCH_UP_MS, () => contents[backlog] === 0);
    return true;
  }

  /**
   * Refreshes the index, and says whether it can answer for `folder`. It cannot if the refresh takes too long, or if
   * the folder is ignored.
   */
  async #covers({ askedAt }: Asker, folder: string): Promise<boolean> {
    if (this.#behind) return false;
    if (this.#currentAt <= askedAt) {
      // Checking a file's times takes about a third as long as ripgrep takes to search it.
      const refreshed = this.#refresh();
      const current =
        (await within(MAX_WAIT_MS, refreshed)) ?? (await within(this.#tree.filesToCheck / 100, refreshed));
      if (current === undefined) this.#behind = true;
      if (!current) return false;
    }
    return this.#isIntact() && this.#tree.folders.has(folder);
  }

  /** Fills the index from its store. Returns false if there is none to use, and a server then builds one. */
  async #restore(): Promise<boolean> {
    const pace = createPace(new AbortController().signal, () => {});
    const pause = (): Promise<void> | undefined => pace(0, 1);
    const { root } = this.#tree;
    const unusable = (error: unknown): undefined => void traceFailure(`no use for the store of ${root}`, error);
    const manifest = this.store.exists ? await this.store.read<Snapshot>(pause).catch(unusable) : undefined;
    if (!manifest) {
      if (this.#singleCall) this.close();
      else this.store.deleteLeftovers();
      return false;
    }
    try {
      await restoreSnapshot(manifest, this.#tree, this.#contents, pause);
      trace(`restored ${this.#tree.files.size} files`);
    } catch (error) {
      this.#fail(error, true);
    }
    return !this.#closed;
  }

  /** No filewright writes to a mapped file, but something else might. The index then starts again. */
  #isIntact(): boolean {
    if (this.#closed || !this.store.wasOverwritten) return !this.#closed;
    this.#fail("its store was overwritten", true);
    return false;
  }

  /** `startedAt` is when the checks began that this refresh completes, if that was earlier. */
  #refresh({ whenCurrent, startedAt }: { whenCurrent?: () => void; startedAt?: number } = {}): Promise<boolean> {
    this.#refreshed = this.#refreshed.then(async () => {
      if (this.#closed) return false;
      try {
        const checkedFrom = startedAt ?? performance.now();
        this.#currentAt = 0;
        const current = await this.#tree.refresh();
        this.#behind = false;
        if (current) this.#currentAt = checkedFrom;
        if (current) whenCurrent?.();
        if (!this.#singleCall) void this.#indexer.run();
        return current;
      } catch (error) {
        this.#fail(error);
        return false;
      }
    });
    return this.#refreshed;
  }

  /** Without this, a store that no server keeps up would make every later call slower. */
  async #updateStore(): Promise<void> {
    if ((await this.#refreshed) && this.#saver.isDue) await this.#indexer.run();
    await flushBothOutputs();
  }

  #fail(error: unknown, retrySoon = false): void {
    traceFailure(`off in ${this.#tree.root}`, error);
    if (this.#closed) return;
    this.close();
    // Or every later process would restore it, only to fail in the same way.
    this.store.discard();
    this.onFailure(retrySoon);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#indexer.stop();
    // A refresh under way may still add watches.
    queueMicrotask(() => void this.#refreshed.then(() => this.#watcher.close()));
  }
}
