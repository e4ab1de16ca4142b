// Starts the index of each of a workspace's roots when a search first needs it.
import { MIB } from "../../limits.ts";
import { numberFromEnv } from "../../platform/runtime.ts";
import { perWorkspace, type Workspace } from "../../workspace/workspace.ts";
import { RootIndex } from "./root-index.ts";
import { Store, storesFolder } from "./store.ts";
import { removeUnusedStores } from "./store-limits.ts";

const DEFAULT_MIB = 256;
const START_DELAY_MS = 5;
const RETRY_MS = 60_000;

/** The indexes of a workspace's roots, within one cap on memory. */
class Indexes {
  readonly #byRoot = new Map<string, RootIndex | undefined>();

  constructor(private readonly workspace: Workspace) {
    // Every index starts again, because its share of the memory and what `--deny` hides both depend on all the roots.
    workspace.rootsListeners.push(() => {
      for (const index of this.#byRoot.values()) index?.close();
      this.#byRoot.clear();
    });
  }

  of(root: string): RootIndex | undefined {
    return this.#byRoot.get(root);
  }

  start(root: string, { onlyIfStored = false } = {}): void {
    const { roots, index, singleCall } = this.workspace.settings;
    if (!index || this.#byRoot.has(root) || !roots.includes(root)) return;
    const store = new Store(this.workspace, root);
    if (onlyIfStored && !store.exists) return;
    const memory = { bytes: (numberFromEnv("FILEWRIGHT_INDEX_MIB", DEFAULT_MIB) * MIB) / roots.length };
    const retry = (soon: boolean): void => {
      this.#byRoot.set(root, undefined);
      setTimeout(() => this.of(root) ?? this.#byRoot.delete(root), soon ? 0 : RETRY_MS).unref();
    };
    store.markUsed();
    this.#byRoot.set(root, new RootIndex(this.workspace, root, store, memory, retry));
    if (!singleCall) removeUnusedStores(storesFolder(this.workspace));
  }
}

export const indexesOf = perWorkspace((workspace) => new Indexes(workspace));

/** Starts an index for each root that has none. The short delay lets the reply to the search go out first. */
export function startIndexes(workspace: Workspace, roots: Iterable<string>): void {
  if (workspace.settings.singleCall) return;
  for (const root of roots) setTimeout(() => indexesOf(workspace).start(root), START_DELAY_MS).unref();
}
