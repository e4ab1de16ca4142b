// Starts the index of each of a workspace's roots when a search first needs it.
import { MIB } from "../../limits.ts";
import { numberFromEnv } from "../../platform/runtime.ts";
import { perWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { runLater } from "./indexer.ts";
import { RootIndex } from "./root-index.ts";
import { Store } from "./store.ts";

const DEFAULT_MIB = 256;
const START_DELAY_MS = 5;
const RETRY_MS = 60_000;

/** The indexes of a workspace's roots, within one cap on memory. */
class Indexes {
  readonly #byRoot = new Map<string, RootIndex | undefined>();
  readonly #closed = new AbortController();

  constructor(private readonly workspace: Workspace) {
    // Every index starts again, because its share of the memory and what `--deny` hides both depend on all the roots.
    workspace.rootsListeners.push(() => {
      for (const index of this.#byRoot.values()) index?.stop();
      this.#byRoot.clear();
    });
  }

  of(root: string): RootIndex | undefined {
    return this.#byRoot.get(root);
  }

  start(root: string, { onlyIfStored = false } = {}): void {
    const { roots, index, singleCall } = this.workspace.settings;
    if (!index || this.#closed.signal.aborted || this.#byRoot.has(root) || !roots.includes(root)) return;
    const store = new Store(this.workspace, root);
    if (onlyIfStored && !store.exists) return;
    const memory = { bytes: (numberFromEnv("FILEWRIGHT_INDEX_MIB", DEFAULT_MIB) * MIB) / roots.length };
    const retry = (soon: boolean): void => {
      this.#byRoot.set(root, undefined);
      runLater(soon ? 0 : RETRY_MS, this.#closed.signal, () => this.of(root) ?? this.#byRoot.delete(root));
    };
    store.markUsed();
    this.#byRoot.set(root, new RootIndex(this.workspace, root, store, memory, retry));
    if (!singleCall) store.removeUnused();
  }

  /** Starts an index for a root that a search has walked. The short delay lets the reply to the search go out first. */
  startSoon(root: string): void {
    if (!this.workspace.settings.singleCall) runLater(START_DELAY_MS, this.#closed.signal, () => this.start(root));
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#byRoot.values()].map((index) => index?.close()));
  }
}

export const indexesOf = perWorkspace((workspace) => new Indexes(workspace));
