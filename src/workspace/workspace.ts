import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { orNothing, realPath } from "../files/lookup.ts";
import { isWithin } from "../files/paths.ts";
import type { Change } from "../history/change.ts";
import { History } from "../history/history.ts";
import { defaultHistoryFolder } from "../platform/home.ts";
import type { Call } from "./call.ts";
import type { UnsavedFiles } from "./editor.ts";
import { Policy } from "./paths/policy.ts";
import { Roots } from "./paths/roots.ts";
import { Matches } from "./session/matches.ts";
import { Sessions } from "./session/session.ts";
import type { Settings } from "./settings.ts";

/** Runs after a change has been written and its locks are freed. It gives notes for the result, and must not throw. */
export type ChangeListener = (change: Change, call: Call) => string[] | Promise<string[]>;

/** The folder, under the state folder, that holds every cache. No tool sees into it. */
export const CACHE_FOLDER = "cache";

/** A server with a state folder of its own must not open the usual history either. */
function historyFolders({ historyFolder }: Settings): string[] {
  return [...new Set([historyFolder, orNothing(() => realPath(defaultHistoryFolder())) ?? historyFolder])];
}

/** The log of calls may lie in a root. No tool may rewrite it, and no undo may take its lines back. */
function logOf({ logFile }: Settings): string[] {
  return logFile === undefined ? [] : [orNothing(() => realPath(logFile)) ?? logFile];
}

/** `mounted` is a folder that may be read besides those of the settings. */
export function policyOf(settings: Settings, ...mounted: string[]): Policy {
  const { roots, allowRead, stateDir } = settings;
  const readable = [...roots, ...allowRead, ...mounted];
  const histories = historyFolders(settings);
  const inStateFolder = isWithin(stateDir, roots[0]) ? [CACHE_FOLDER, "bin", "recovery"] : [""];
  const ownFolders = [...histories, ...logOf(settings), ...inStateFolder.map((name) => join(stateDir, name))];
  const folders = { cacheFolder: join(stateDir, CACHE_FOLDER), historyFolders: histories, ownFolders };
  return new Policy({ ...settings, readable, ...folders });
}

function rootsOf(settings: Settings): Roots {
  const { roots, allowRead, stateDir } = settings;
  // The state folder may lie inside a root. We run or rely on what is in these folders, so no tool may change them.
  const stateFolders = [join(stateDir, "bin"), join(stateDir, "recovery"), settings.historyFolder, ...logOf(settings)];
  return new Roots({ roots, allowRead, stateFolders }, policyOf(settings));
}

const noteOwnSecrets: ChangeListener = ({ files }, { workspace, session }) => {
  for (const file of files) workspace.roots.policy.noteWritten(file, session);
  return [];
};

/** Everything that outlives a call. */
export class Workspace {
  #roots: Roots;
  readonly sessions: Sessions;
  readonly history: History;
  readonly matches = new Matches();
  readonly changeListeners: ChangeListener[] = [noteOwnSecrets];
  /** These run after the roots, or the patterns that hide paths in them, have changed. */
  readonly rootsListeners: (() => void)[] = [];
  /** Undefined until an editor has sent its list. */
  unsaved: UnsavedFiles | undefined;
  readonly #closers = new Set<() => void | Promise<void>>();

  constructor(readonly settings: Settings) {
    this.#roots = rootsOf(settings);
    this.history = new History(settings.roots[0], settings.keepsHistory ? settings.historyFolder : undefined);
    this.sessions = new Sessions(this.history.contents, settings);
  }

  get roots(): Roots {
    return this.#roots;
  }

  /** Replaces every root but the first, which stays so that relative paths keep their meaning. */
  setOtherRoots(folders: string[]): void {
    const { settings } = this;
    const [first, ...before] = settings.roots;
    const others = [...new Set(folders)].filter((folder) => folder !== first);
    if (others.length === before.length && others.every((folder) => before.includes(folder))) return;
    settings.roots = [first, ...others];
    this.#roots = rootsOf(settings);
    for (const listener of this.rootsListeners) listener();
  }

  /** Takes in the rules that the roots' own files now give. Each call starts with this. */
  refreshPolicy(): void {
    if (this.#roots.policy.refresh()) for (const listener of this.rootsListeners) listener();
  }

  /** Has `close` stop something that was started for this workspace. Returns a function that takes this back. */
  onClose(stop: () => void | Promise<void>): () => void {
    this.#closers.add(stop);
    return () => this.#closers.delete(stop);
  }

  /** Stops every process, watcher and timer that was started for this workspace. */
  async close(): Promise<void> {
    const closers = [...this.#closers];
    this.#closers.clear();
    await Promise.allSettled(closers.map(async (stop) => stop()));
  }

  /** A folder of our own under the state folder, made on first use. */
  stateFolder(...names: string[]): string {
    const folder = join(this.settings.stateDir, ...names);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }
}

/**
 * A cache or service that a higher layer keeps for each workspace, such as an index. It is made on first use, and if it
 * has a `close`, that runs when the workspace closes.
 */
export function perWorkspace<T extends object>(create: (workspace: Workspace) => T): (workspace: Workspace) => T {
  const made = new WeakMap<Workspace, T>();
  return (workspace) => {
    const known = made.get(workspace);
    if (known) return known;
    const service: T & { close?(): void | Promise<void> } = create(workspace);
    made.set(workspace, service);
    workspace.onClose(() => service.close?.());
    return service;
  };
}
