// Lists a watched tree as a search without the index would see it: ripgrep decides what is ignored, and the ignored files
// that git tracks count too.
import { dirname, join } from "node:path";
import { type Stats, tryStat } from "../../files/lookup.ts";
import { isWithin, withinAny } from "../../files/paths.ts";
import type { FolderTable } from "../../files/tree/folder-table.ts";
import type { Lister } from "../../files/tree/watched-tree.ts";
import type { Pace } from "../../pace.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { hasNonUtf8Name } from "../match.ts";
import { IgnoredButTracked, isOtherWorkTree } from "../repositories.ts";
import { reportWalk, type WalkReport } from "../walk.ts";
import { affectsIgnoring, IgnoreFiles, type StoredRules } from "./ignore-files.ts";

const MAX_FILES = 750_000;
const WALK_TIMEOUT_MS = 60_000;
const NOT_UTF8 = "a name in it is not UTF-8";
const FILE_TYPE_BITS = 0o170000;

/** A root that can have no index for as long as it stays as it is. */
export class UnfitRoot extends Error {}

export function limitFiles(count: number): void {
  if (count > MAX_FILES) throw new UnfitRoot(`it has over ${MAX_FILES} files`);
}

interface Skipped {
  why: "ignored" | "link" | "work tree" | "unreadable";
  type: number | undefined;
}

export interface StoredLister {
  skipped: [path: string, Skipped][];
  rules: StoredRules;
}

function typeBitsOf(stats: Stats | undefined): number | undefined {
  return stats && stats.mode & FILE_TYPE_BITS;
}

export class IgnoringLister implements Lister {
  /** As of the latest refresh. */
  unreadable: string[] = [];
  readonly #rules: IgnoreFiles;
  /**
   * What a walk meets and does not go into, with the file types. An empty result names them, and a write to an ignored log
   * starts no ripgrep.
   */
  readonly #skipped = new Map<string, Skipped>();
  /** Undefined once `#skipped` has changed. */
  #trackedFiles: IgnoredButTracked | undefined;
  /** Folders that must be listed again, which the tree has not yet been told. */
  #outdated: string[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly root: string,
    private readonly pace: Pace,
    private readonly signal: AbortSignal,
  ) {
    this.#rules = new IgnoreFiles(root);
  }

  get stored(): StoredLister {
    return { skipped: [...this.#skipped], rules: this.#rules.stored };
  }

  restore({ skipped, rules }: StoredLister): void {
    if (!this.#rules.restore(rules)) this.#outdated.push(this.root);
    for (const [path, each] of skipped) this.#skipped.set(path, each);
  }

  skippedAs(why: Skipped["why"]): string[] {
    return [...this.#skipped.keys().filter((path) => this.#skipped.get(path)?.why === why)];
  }

  noticeChange(path: string, stats: Stats | undefined): boolean {
    if (hasNonUtf8Name(path)) this.#outdated.push(this.root);
    if (affectsIgnoring(path) && this.#rules.track(path)) this.#outdated.push(dirname(path));
    if (this.#skipped.get(path)?.type !== typeBitsOf(stats)) this.#skipped.delete(path);
    return !this.#skipped.has(path);
  }

  outdatedFolders(named: Iterable<string>, all: boolean, folders: FolderTable): string[] {
    const outdated = this.#outdated.splice(0).concat(this.#rules.changedFolders(all, folders));
    // A rule may have come and gone while a walk read it.
    for (const path of named) if (affectsIgnoring(path)) outdated.push(dirname(path));
    return outdated;
  }

  extraFiles(): Map<string, Stats> {
    if (!this.#trackedFiles) this.unreadable = this.skippedAs("unreadable");
    this.#trackedFiles ??= new IgnoredButTracked(this.skippedAs("ignored"), this.workspace.roots.policy.tracked);
    return this.#trackedFiles.list();
  }

  async list(tops: ReadonlySet<string>, folders: FolderTable): Promise<string[]> {
    const isListed = withinAny(tops);
    for (const path of this.#skipped.keys()) if (isListed(path)) this.#skipped.delete(path);
    this.#trackedFiles = undefined;
    this.#rules.forget(isListed);
    if (tops.has(this.root)) {
      this.#rules.trackAboveRoot();
      return this.#watchAndList(this.root, folders);
    }
    const reachable = [...tops].filter((path) => folders.has(dirname(path)));
    const lists: string[][] = [];
    // A walk of each one's parent says whether it is ignored.
    for (const [parent, paths] of Map.groupBy(reachable, dirname)) {
      const report = await this.#walk(parent, 1);
      const ignored = new Set(report.ignored);
      lists.push(report.files.filter((path) => tops.has(path)));
      for (const path of paths) {
        const stats = tryStat(path);
        if (ignored.has(path)) this.#skip(path, "ignored");
        else if (stats?.isSymbolicLink()) this.#skip(path, "link");
        else if (isOtherWorkTree(path, this.workspace)) this.#skip(path, "work tree");
        else if (stats?.isDirectory() && !this.workspace.roots.policy.skips(path, true))
          lists.push(await this.#watchAndList(path, folders));
      }
    }
    return lists.flat();
  }

  /**
   * Lists a folder with two walks. The first finds the folders to watch. The second runs once they are watched, so a
   * file created at any moment is either listed or reported by an event.
   */
  async #watchAndList(top: string, folders: FolderTable): Promise<string[]> {
    const rules = this.#rules;
    const first = await this.#walk(top, Number.POSITIVE_INFINITY);
    first.files = [];
    // A new rule above `top` also governs folders that are not being listed, so it must still count as new below.
    for (const path of first.ignoreFiles) if (isWithin(top, rules.appliesTo(path))) rules.track(path);
    const leftOut = ({ ignored, workTrees }: WalkReport): Set<string> => new Set(ignored.concat(workTrees));
    const before = leftOut(first);
    const seen: string[] = [];
    const enters = (folder: string): boolean => {
      seen.push(folder);
      if (before.has(folder) || this.workspace.roots.policy.skips(folder, true)) return false;
      if (hasNonUtf8Name(folder)) throw new UnfitRoot(NOT_UTF8);
      return true;
    };
    for (const [folder, entries] of folders.walk(top, enters)) {
      for (const entry of entries) {
        if (affectsIgnoring(entry.name)) rules.track(join(folder, entry.name));
        if (entry.isSymbolicLink()) this.#skip(join(folder, entry.name), "link");
      }
      await this.pace(0, 1);
    }
    const second = await this.#walk(top, Number.POSITIVE_INFINITY);
    const after = leftOut(second);
    if (seen.some((folder) => before.has(folder) !== after.has(folder))) this.#outdated.push(top);
    for (const path of second.ignoreFiles) if (rules.track(path)) this.#outdated.push(rules.appliesTo(path));
    for (const path of second.ignored) {
      this.#skip(path, "ignored");
      await this.pace(0, 1);
    }
    for (const path of second.workTrees) this.#skip(path, "work tree");
    for (const path of second.unreadable) this.#skip(path, "unreadable");
    return second.files;
  }

  #skip(path: string, why: Skipped["why"]): void {
    this.#skipped.set(path, { why, type: typeBitsOf(tryStat(path)) });
    // Without its `.git`, it is a folder like any other.
    if (why === "work tree") this.#rules.track(join(path, ".git"));
  }

  async #walk(path: string, depth: number): Promise<WalkReport> {
    const signal = AbortSignal.any([this.signal, AbortSignal.timeout(WALK_TIMEOUT_MS)]);
    const report = await reportWalk(this.workspace, { root: this.root, path }, { depth, signal });
    const replaced = report.files.filter((path) => path.includes("\ufffd"));
    // A name that is not UTF-8 leads nowhere once it is decoded, unless that makes it the twin of a valid one.
    if (replaced.some(hasNonUtf8Name) || new Set(replaced).size < replaced.length) throw new UnfitRoot(NOT_UTF8);
    limitFiles(report.files.length);
    return report;
  }
}
