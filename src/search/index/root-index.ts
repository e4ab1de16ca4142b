// The index of one root. It is only ever a shortcut: whenever it cannot answer at once, the search scans.
import { MIB } from "../../limits.ts";
import { releaseMemory } from "../../platform/garbage.ts";
import { writeErrorOutput } from "../../platform/stdio.ts";
import { createWatcher, type Watcher } from "../../platform/watcher.ts";
import { forTerminal } from "../../text/styles.ts";
import { perWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { Contents, type IndexedFile } from "./contents.ts";
import { Files } from "./files.ts";
import type { Allowance } from "./filters.ts";
import type { Requirement } from "./requirement.ts";
import { Tree } from "./tree.ts";

const DEFAULT_MIB = 256;
/** How long a search waits for the index to take in changes, beyond what that took when there were none. */
const PATIENCE_MS = 100;
const CATCH_UP_MS = 10;
const TURN_MS = 2;
const MANY_UNREAD = 1000;
const RETRY_MS = 60_000;

function setting(name: string, otherwise: number): number {
  const text = process.env[name] ?? "";
  return /^\d+$/.test(text) ? Number(text) : otherwise;
}

export function trace(message: string): void {
  if (process.env.FILEWRIGHT_INDEX_TRACE) writeErrorOutput(forTerminal(`index: ${message}\n`));
}

export class RootIndex {
  readonly #contents: Contents;
  readonly #watcher: Watcher = createWatcher(setting("FILEWRIGHT_INDEX_WATCHES", Number.POSITIVE_INFINITY));
  readonly #tree: Tree;
  /** Settles after the last refresh asked for, with whether the index is current. */
  #refreshed: Promise<boolean> = Promise.resolve(true);
  /** Whether a refresh is under way that no search should wait for. */
  #behind = true;
  #reading = false;
  #announced = false;
  #failed = false;

  constructor(
    workspace: Workspace,
    root: string,
    allowance: Allowance,
    private readonly onFailure: () => void,
  ) {
    this.#contents = new Contents(allowance);
    this.#tree = new Tree(workspace, root, new Files(this.#contents, allowance), this.#watcher);
    void this.#refresh();
  }

  /** Every file of the root, or undefined if a walk of `folder` has to find them. */
  async files(folder: string): Promise<Iterable<IndexedFile> | undefined> {
    return (await this.#covers(folder)) ? this.#tree.files.byPath.values() : undefined;
  }

  /** The same, less files that cannot meet the requirement. */
  async narrow(folder: string, requirement: Requirement): Promise<IndexedFile[] | undefined> {
    if (!(await this.#covers(folder)) || this.#contents.unread > MANY_UNREAD) return undefined;
    this.#contents.catchUp(CATCH_UP_MS);
    return this.#contents.mayMeet(requirement);
  }

  async #covers(folder: string): Promise<boolean> {
    if (this.#behind) return false;
    const late = Promise.withResolvers<boolean>();
    // Checking a file's times takes about a third as long as ripgrep takes to search it.
    const patience = PATIENCE_MS + this.#tree.files.polled.size / 100;
    const timer = setTimeout(() => {
      this.#behind = true;
      late.resolve(false);
    }, patience);
    const current = await Promise.race([this.#refresh(), late.promise]);
    clearTimeout(timer);
    return current && this.#tree.folders.has(folder);
  }

  #refresh(): Promise<boolean> {
    this.#refreshed = this.#refreshed.then(async () => {
      if (this.#failed) return false;
      try {
        const current = await this.#tree.refresh();
        this.#behind = false;
        void this.#readInBackground();
        return current;
      } catch (error) {
        this.#fail(error);
        return false;
      }
    });
    return this.#refreshed;
  }

  async #readInBackground(): Promise<void> {
    if (this.#reading) return;
    this.#reading = true;
    const many = this.#contents.unread > MANY_UNREAD;
    while (this.#contents.unread > 0 && !this.#failed) {
      await new Promise((resolve) => setImmediate(resolve));
      this.#contents.catchUp(TURN_MS);
    }
    this.#reading = false;
    if (many) releaseMemory();
    const { root, files, folders } = this.#tree;
    if (!this.#announced)
      trace(`ready in ${root}: ${files.byPath.size} files, ${folders.polledCount} folders unwatched`);
    this.#announced = true;
  }

  #fail(error: unknown): void {
    trace(`off in ${this.#tree.root}: ${error instanceof Error ? error.message : error}`);
    this.#failed = true;
    this.#watcher.close();
    this.onFailure();
  }
}

/** The indexes of a workspace's roots, within one cap on memory. */
class Indexes {
  readonly #byRoot = new Map<string, RootIndex | undefined>();

  constructor(private readonly workspace: Workspace) {}

  of(root: string): RootIndex | undefined {
    return this.#byRoot.get(root);
  }

  start(root: string): void {
    const { roots } = this.workspace.settings;
    if (this.#byRoot.has(root) || !roots.includes(root)) return;
    const allowance = { bytes: (setting("FILEWRIGHT_INDEX_MIB", DEFAULT_MIB) * MIB) / roots.length };
    const retryLater = (): void => {
      this.#byRoot.set(root, undefined);
      setTimeout(() => this.#byRoot.delete(root), RETRY_MS).unref();
    };
    this.#byRoot.set(root, new RootIndex(this.workspace, root, allowance, retryLater));
  }
}

export const indexesOf = perWorkspace((workspace) => new Indexes(workspace));
