// Tracks the files that decide what ripgrep ignores. Many are outside the root, where nothing is watched, so they are
// checked before each search, unless events are sure to tell of a change.
import { basename, dirname, join, resolve } from "node:path";
import { type Stats, tryStat } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { peekAt } from "../../files/peek.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../../files/revision.ts";
import type { FolderTable } from "../../files/tree/folder-table.ts";
import { sha256 } from "../../platform/hash.ts";
import { homeFolder } from "../../platform/home.ts";
import { textIfFile } from "../../workspace/paths/git.ts";
import { namedExcludesFiles, userGitFolder, userSettings } from "../repositories.ts";

/** `.git` and `.jj` are here because they mark a repository, and a .gitignore applies only inside one. */
const NAMES = [".gitignore", ".ignore", ".rgignore", ".git", ".jj"];

interface RuleState {
  signature?: CompactSignature;
  /** The hash of a file, "present" for anything else, or "absent". */
  content: string;
}

export interface StoredRules {
  states: [path: string, RuleState][];
  /** The variables that lead ripgrep to git's global ignore file. */
  environment: string;
}

function environment(): string {
  return ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].map((name) => process.env[name]).join();
}

function ruleStateOf(path: string, entry: Stats | undefined, known?: RuleState): RuleState {
  const stats = entry?.isSymbolicLink() ? tryStat(path, { follow: true }) : entry;
  if (!stats?.isFile()) return { content: stats ? "present" : "absent" };
  if (known?.signature && isUnchanged(known.signature, stats)) return known;
  return { signature: compactSignature(stats), content: sha256(peekAt(path) ?? Buffer.of()) };
}

function globalIgnoreFiles(root: string): string[] {
  return [
    ...userSettings(),
    join(userGitFolder(), "ignore"),
    ...namedExcludesFiles().map((path) => resolve(root, path.replaceAll("~", homeFolder()))),
  ];
}

/** In a linked worktree `.git` is a file. It names a folder, whose `commondir` leads to the repository that is shared. */
function excludeFiles(dotGit: string): string[] {
  const linked = /^gitdir: (.*)/.exec(textIfFile(dotGit))?.[1];
  if (!linked) return [join(dotGit, "info", "exclude")];
  const pointer = resolve(dirname(dotGit), linked, "commondir");
  return [pointer, resolve(dirname(pointer), textIfFile(pointer).trim(), "info", "exclude")];
}

export function affectsIgnoring(path: string): boolean {
  return NAMES.includes(basename(path));
}

export class IgnoreFiles {
  readonly #states = new Map<string, RuleState>();
  /** The paths that events do not cover, or that have not been checked since their folder was watched. */
  readonly #polled = new Set<string>();
  /** These apply to the whole root, even if they are inside it and named like a folder's own. */
  #global: string[] = [];

  constructor(private readonly root: string) {}

  /** Starts checking a path, which need not exist. Returns whether it is new. */
  track(path: string): boolean {
    if (this.#states.has(path)) return false;
    const state = ruleStateOf(path, tryStat(path));
    this.#states.set(path, state);
    this.#polled.add(path);
    if (basename(path) === ".git" && state.content !== "absent")
      for (const each of excludeFiles(path)) this.track(each);
    return true;
  }

  get stored(): StoredRules {
    return { states: [...this.#states].map(([path, state]) => [path, { ...state }]), environment: environment() };
  }

  /** Takes over stored states. Returns false if other files apply now, as they do for a user with another home. */
  restore(stored: StoredRules): boolean {
    for (const [path, state] of stored.states) {
      this.#states.set(path, state);
      this.#polled.add(path);
    }
    this.trackAboveRoot();
    return this.#states.size === stored.states.length && stored.environment === environment();
  }

  trackAboveRoot(): void {
    this.#global = globalIgnoreFiles(this.root);
    for (const path of this.#global) this.track(path);
    for (let folder = this.root; folder !== dirname(folder); folder = dirname(folder)) {
      for (const name of NAMES) this.track(join(dirname(folder), name));
    }
  }

  /** Stops tracking the files that apply to a folder for which `isDropped` is true. */
  forget(isDropped: (folder: string) => boolean): void {
    for (const path of this.#states.keys()) {
      if (!isDropped(this.appliesTo(path))) continue;
      this.#states.delete(path);
      this.#polled.delete(path);
    }
  }

  /** The folders whose ignore files have changed since they were first tracked. `all` checks those with events too. */
  changedFolders(all: boolean, folders: FolderTable): string[] {
    const changed: string[] = [];
    for (const path of all ? this.#states.keys() : this.#polled) {
      const entry = tryStat(path);
      const hasEvents = entry?.isFile() && entry.nlink === 1 && this.#isLocal(path) && folders.hasEvents(dirname(path));
      if (hasEvents) this.#polled.delete(path);
      else this.#polled.add(path);
      const known = this.#states.get(path) as RuleState;
      const state = ruleStateOf(path, entry, known);
      if (state.content === known.content && state.signature?.mtimeMs === known.signature?.mtimeMs)
        known.signature = state.signature;
      else changed.push(this.appliesTo(path));
    }
    return changed;
  }

  /** The folder that an ignore file applies to. For a file outside the root, that is the whole root. */
  appliesTo(path: string): string {
    return this.#isLocal(path) && isWithin(this.root, dirname(path)) ? dirname(path) : this.root;
  }

  #isLocal(path: string): boolean {
    return affectsIgnoring(path) && !this.#global.includes(path);
  }
}
