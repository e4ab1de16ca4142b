// Keeps the list of a root's files equal to what a search without the index would see.
import { constants, type Stats } from "node:fs";
import { dirname, join } from "node:path";
import { tryStat } from "../../files/lookup.ts";
import { isWithin } from "../../files/paths.ts";
import { createPace } from "../../pace.ts";
import type { Watcher } from "../../platform/watcher.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { hasNonUtf8Name } from "../batches.ts";
import { isOtherWorkTree } from "../repositories.ts";
import { TrackedFiles } from "../tracked-files.ts";
import { foldersFrom, reportWalk, type WalkReport } from "../walk.ts";
import type { IndexedFile } from "./content-index.ts";
import type { FileTable } from "./file-table.ts";
import { type FolderSignature, FolderTable, folderSignature, underAny } from "./folder-table.ts";
import { affectsIgnoring, IgnoreFiles, type State } from "./ignore-files.ts";
import { trace } from "./trace.ts";

/**
 * Listing a folder again takes up to three runs of ripgrep. Past this many folders, listing the whole root is quicker.
 */
const MAX_DIRTY_FOLDERS = 12;
const MAX_FILES = 750_000;
const WALK_TIMEOUT_MS = 60_000;
const NOT_UTF8 = "a name in it is not UTF-8";

interface Skipped {
  why: "ignored" | "link" | "work tree" | "unreadable";
  type: number | undefined;
}

/** What the store keeps of a tree, besides its files. */
export interface Listing {
  folders: [path: string, signature?: FolderSignature][];
  skipped: [path: string, Skipped][];
  rules: [path: string, State][];
  /** The variables that lead ripgrep to git's global ignore file. */
  environment: string;
}

function environment(): string {
  return ["HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"].map((name) => process.env[name]).join();
}

function typeOf(stats: Stats | undefined): number | undefined {
  return stats && stats.mode & constants.S_IFMT;
}

export class FileTree {
  readonly folders: FolderTable;
  readonly #rules: IgnoreFiles;
  /** Paths that must be listed again, with everything under them. */
  #dirty: Set<string>;
  /**
   * What a walk meets and does not go into, with the file types. An empty result names them, and a write to an ignored log
   * starts no ripgrep.
   */
  readonly #skipped = new Map<string, Skipped>();
  /** The ignored files that git tracks. Their folders may not be watched, so each refresh checks them. */
  tracked = new Set<string>();
  unreadable: string[] = [];
  /** Undefined once `#skipped` has changed. */
  #trackedFiles: TrackedFiles | undefined;
  /** How many files the latest refresh has to check, which is what its time depends on. */
  filesToCheck = 0;
  readonly #pace = createPace(new AbortController().signal, () => {});
  #rootIdentity = "";
  /** Whether every file has just been checked against the store. */
  #restored = false;

  constructor(
    private readonly workspace: Workspace,
    readonly root: string,
    readonly files: FileTable,
    private readonly watcher: Watcher,
  ) {
    this.folders = new FolderTable(watcher);
    this.#rules = new IgnoreFiles(root, this.folders);
    this.#dirty = new Set([root]);
  }

  /**
   * Takes in every change made so far. Returns false if the tree changed again meanwhile, so the list may be stale.
   * 1. A known file that an event names is marked as changed, and files that events do not cover are polled.
   * 2. A new path, a changed folder and a folder whose ignore files changed are marked dirty. The whole root is dirty
   *    if events were lost or the root was replaced.
   * 3. ripgrep lists the dirty paths again, since only it decides what is ignored.
   * 4. The ignored files that git tracks are checked.
   */
  async refresh(): Promise<boolean> {
    const { files } = this;
    const { paths, lost, hadTransientName } = this.watcher.drain();
    const identity = this.#identifyRoot();
    if (lost || identity !== this.#rootIdentity) this.#dirty.add(this.root);
    this.#rootIdentity = identity;
    for (const path of paths) {
      this.#handleChange(path);
      // A rule may have come and gone while a walk read it.
      if (affectsIgnoring(path)) this.#dirty.add(dirname(path));
    }
    const polled = this.#restored ? [] : files.polled(this.folders.withoutEvents);
    this.#restored = false;
    this.filesToCheck = hadTransientName ? files.size : polled.length + this.tracked.size;
    if (hadTransientName) trace("checking every file");
    await this.#check(hadTransientName ? files.under() : polled);
    for (const folder of this.#rules.changedFolders({ all: hadTransientName || files.hasNewLinks }))
      this.#dirty.add(folder);
    for (const changed of this.folders.poll((each) => files.get(each) !== undefined)) {
      for (const path of changed) this.#handleChange(path);
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
    if (this.#dirty.size > 0) {
      await this.#relist();
      for (const folder of this.#rules.changedFolders({ all: true })) this.#dirty.add(folder);
    }
    this.#checkTracked();
    await this.#check(files.pollLinked());
    return this.#dirty.size === 0;
  }

  skippedAs(why: Skipped["why"]): string[] {
    return [...this.#skipped.keys().filter((path) => this.#skipped.get(path)?.why === why)];
  }

  /** The signature of each folder, for `listing`. */
  async signFolders(): Promise<Map<string, FolderSignature | undefined>> {
    const signatures = new Map<string, FolderSignature | undefined>();
    for (const folder of this.folders.all) {
      signatures.set(folder, folderSignature(folder));
      await this.#pace(0, 1);
    }
    return signatures;
  }

  /**
   * Call this right after a refresh that began after `signFolders`. Every change to a folder is then either in the
   * listing, or has altered the folder's signature. A folder that has no signature is listed again by the next process.
   */
  listing(signatures: Map<string, FolderSignature | undefined>): Listing {
    return {
      folders: this.folders.all.map((folder) => [folder, signatures.get(folder)]),
      skipped: [...this.#skipped],
      rules: this.#rules.states,
      environment: environment(),
    };
  }

  /** Takes over a stored listing. The folders are watched from now on, so the caller checks the files afterwards. */
  async restore(listing: Listing): Promise<void> {
    this.#rootIdentity = this.#identifyRoot();
    this.#restored = true;
    if (this.#rules.restore(listing.rules) && listing.environment === environment()) this.#dirty.clear();
    for (const [path, skipped] of listing.skipped) this.#skipped.set(path, skipped);
    for (const [folder, signature] of listing.folders) {
      this.folders.restore(folder, signature);
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
  }

  /** Call this once the stored files are back. Those that no walk would list are there because git tracked them. */
  restoreTracked(): void {
    const inIgnoredFolders = this.files.byFolder((folder) => !this.folders.has(folder)).flatMap(([, files]) => files);
    const ignored = this.skippedAs("ignored").filter((path) => this.files.get(path));
    this.tracked = new Set([...inIgnoredFolders.map(({ path }) => path), ...ignored]);
  }

  #checkTracked(): void {
    const { files } = this;
    if (!this.#trackedFiles) this.unreadable = this.skippedAs("unreadable");
    this.#trackedFiles ??= new TrackedFiles(this.skippedAs("ignored"));
    const before = this.tracked;
    this.tracked = new Set();
    for (const [path, stats] of this.#trackedFiles.list()) {
      const file = files.get(path);
      if (file) files.check(file, stats);
      else if (!this.workspace.roots.policy.skips(path, false)) files.add(path);
      this.tracked.add(path);
    }
    for (const path of before.difference(this.tracked)) {
      const file = files.get(path);
      if (file) files.remove(file);
    }
  }

  async #check(files: Iterable<IndexedFile>): Promise<void> {
    for (const file of files) {
      this.files.check(file, tryStat(file.path));
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
  }

  #identifyRoot(): string {
    const stats = tryStat(this.root);
    return `${stats?.dev} ${stats?.ino}`;
  }

  /** Handles a change at `path`. A known file is updated at once, and anything that needs a walk is marked dirty. */
  #handleChange(path: string): void {
    const file = this.files.get(path);
    if (!file && hasNonUtf8Name(path)) this.#dirty.add(this.root);
    if (affectsIgnoring(path) && this.#rules.track(path)) this.#dirty.add(dirname(path));
    const stats = tryStat(path);
    if (file) this.files.check(file, stats, true);
    else if (stats) this.files.noteLinks(stats);
    if (this.#skipped.get(path)?.type !== typeOf(stats)) this.#skipped.delete(path);
    const isNew = stats?.isDirectory() || stats?.isSymbolicLink() || (stats?.isFile() && !file);
    if (this.folders.has(path) || (isNew && !this.#skipped.has(path))) this.#dirty.add(path);
  }

  async #relist(): Promise<void> {
    const { files, folders, root } = this;
    const dirtyFolders = new Set([...this.#dirty].map((path) => (tryStat(path)?.isDirectory() ? path : dirname(path))));
    const tops = dirtyFolders.size > MAX_DIRTY_FOLDERS || this.#dirty.has(root) ? new Set([root]) : this.#dirty;
    this.#dirty = new Set();
    files.unsaved++;
    const replaced = new Set([...tops].filter((path) => folders.has(path)));
    const isReplaced = underAny(replaced);
    if (replaced.size > 0) {
      folders.drop(isReplaced);
      for (const path of this.#skipped.keys()) if (isReplaced(path)) this.#skipped.delete(path);
    }
    for (const path of tops) this.#skipped.delete(path);
    this.#trackedFiles = undefined;
    this.#rules.forget(underAny(tops));
    const listed = await this.#list(tops);
    if (listed.length + (tops.has(root) ? 0 : files.size) > MAX_FILES) {
      throw new Error(`it has over ${MAX_FILES} files`);
    }
    const before = replaced.size > 0 ? files.byFolder(isReplaced) : [];
    const kept = new Set(before.length > 0 ? listed : []);
    for (const [, inFolder] of before) {
      for (const file of inFolder) if (!kept.has(file.path) && !this.tracked.has(file.path)) files.remove(file);
      await this.#pace(0, 1);
    }
    for (const path of listed) {
      this.tracked.delete(path);
      if (!this.workspace.roots.policy.skips(path, false)) files.add(path);
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
  }

  /** The files at and under `tops`. A walk of each one's parent says whether it is ignored. */
  async #list(tops: Set<string>): Promise<string[]> {
    if (tops.has(this.root)) {
      this.#rules.trackAboveRoot();
      return this.#watchAndList(this.root);
    }
    const reachable = [...tops].filter((path) => this.folders.has(dirname(path)));
    const lists: string[][] = [];
    for (const [parent, paths] of Map.groupBy(reachable, dirname)) {
      const report = await this.#reportWalk(parent, 1);
      const ignored = new Set(report.ignored);
      lists.push(report.files.filter((path) => tops.has(path)));
      for (const path of paths) {
        const stats = tryStat(path);
        if (ignored.has(path)) this.#skip(path, "ignored");
        else if (stats?.isSymbolicLink()) this.#skip(path, "link");
        else if (isOtherWorkTree(path, this.workspace)) this.#skip(path, "work tree");
        else if (stats?.isDirectory() && !this.workspace.roots.policy.skips(path, true))
          lists.push(await this.#watchAndList(path));
      }
    }
    return lists.flat();
  }

  /**
   * Lists a folder with two walks. The first finds the folders to watch. The second runs once they are watched, so a
   * file created at any moment is either listed or reported by an event.
   */
  async #watchAndList(top: string): Promise<string[]> {
    const first = await this.#reportWalk(top, Number.POSITIVE_INFINITY);
    first.files = [];
    // A new rule above `top` also governs folders that are not being listed, so it must still count as new below.
    for (const path of first.ignoreFiles) if (isWithin(top, this.#rules.appliesTo(path))) this.#rules.track(path);
    const leftOut = ({ ignored, workTrees }: WalkReport): Set<string> => new Set(ignored.concat(workTrees));
    const before = leftOut(first);
    const seen: string[] = [];
    // A folder is watched before its entries are read.
    const enters = (folder: string): boolean => {
      seen.push(folder);
      if (before.has(folder) || this.workspace.roots.policy.skips(folder, true)) return false;
      if (hasNonUtf8Name(folder)) throw new Error(NOT_UTF8);
      this.folders.add(folder);
      return true;
    };
    for (const [folder, entries] of foldersFrom(top, enters)) {
      for (const entry of entries) {
        if (affectsIgnoring(entry.name)) this.#rules.track(join(folder, entry.name));
        if (entry.isSymbolicLink()) this.#skip(join(folder, entry.name), "link");
      }
      await this.#pace(0, 1);
    }
    const second = await this.#reportWalk(top, Number.POSITIVE_INFINITY);
    const after = leftOut(second);
    const agree = seen.every((folder) => before.has(folder) === after.has(folder));
    if (!agree) this.#dirty.add(top);
    for (const path of second.ignoreFiles) if (this.#rules.track(path)) this.#dirty.add(this.#rules.appliesTo(path));
    for (const path of second.ignored) {
      this.#skip(path, "ignored");
      await this.#pace(0, 1);
    }
    for (const path of second.workTrees) this.#skip(path, "work tree");
    for (const path of second.unreadable) this.#skip(path, "unreadable");
    return second.files;
  }

  #skip(path: string, why: Skipped["why"]): void {
    this.#skipped.set(path, { why, type: typeOf(tryStat(path)) });
    // Without its `.git`, it is a folder like any other.
    if (why === "work tree") this.#rules.track(join(path, ".git"));
  }

  async #reportWalk(path: string, depth: number): Promise<WalkReport> {
    const signal = AbortSignal.timeout(WALK_TIMEOUT_MS);
    const report = await reportWalk(this.workspace, { root: this.root, path }, { depth, signal });
    if (!report.namesAreUtf8) throw new Error(NOT_UTF8);
    return report;
  }
}
