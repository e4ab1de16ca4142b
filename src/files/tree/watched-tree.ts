// Knows which files under a folder have changed since it was last asked, whoever changed them. It goes by change events
// where those can be trusted, and by file times elsewhere. Nothing happens between refreshes, so no event comes late.
import { dirname, join } from "node:path";
import type { Pace } from "../../pace.ts";
import { Watcher } from "../../platform/watcher.ts";
import { type Stats, tryStat } from "../lookup.ts";
import { TEMPORARY_NAME, withinAny } from "../paths.ts";
import { type FileListener, FileTable, type KnownFile } from "./file-table.ts";
import { FolderTable, type SignedFolder } from "./folder-table.ts";

/** A listing may start programs. When more folders than this need one, a single listing of the root is quicker. */
const MAX_DIRTY_FOLDERS = 12;

/** Lists a tree by rules that are themselves on the disk, and so may change, as ignore files do. */
export interface Lister {
  /** The files at and under `tops`. It enters folders with `folders.walk`. */
  list(tops: ReadonlySet<string>, folders: FolderTable): Promise<string[]>;
  /** Hears of a change at a path. Returns false if a listing has already left out what is there. */
  noticeChange(path: string, stats: Stats | undefined): boolean;
  /** The folders whose rules have changed, given the paths that events named. With `all`, events may have missed some. */
  outdatedFolders(named: Iterable<string>, all: boolean, folders: FolderTable): string[];
  /** Files that belong to the tree though no listing has them. No event tells of them, so each refresh asks. */
  extraFiles(): Map<string, Stats>;
}

interface TreeOptions<File> {
  /** Whether a file, or a folder with all that is in it, may belong to the tree. */
  includes(path: string, isFolder: boolean): boolean;
  /** Without one, the tree has all that `includes` accepts. */
  lister?: Lister;
  listener: FileListener<File>;
  /** Whether symlinks, folders and all else that the lister lists have records too. By default only regular files do. */
  holdsEveryKind?: boolean;
  /** Whether the lister starts no program, so that it is best to list only the dirty paths, however many they are. */
  listsCheaply?: boolean;
  /** How many folders may be watched for events. With none, only times are compared. */
  maxWatches: number;
  pace: Pace;
}

export class WatchedTree<File extends KnownFile> {
  readonly files: FileTable<File>;
  readonly folders: FolderTable;
  /** The lister's extra files, as of the latest refresh. */
  extras = new Set<string>();
  /** How many files the latest refresh has to check, which is what its time depends on. */
  filesToCheck = 0;
  /** Whether that is all of them, because a name came and went that may have been a hard link. */
  checksAll = false;
  readonly #watcher: Watcher;
  /** Paths that must be listed again, with everything under them. */
  #dirty = new Set<string>();
  #rootIdentity: string | undefined;
  /** Whether every file has just been checked, as it was restored. */
  #restored = false;

  constructor(
    readonly root: string,
    private readonly options: TreeOptions<File>,
  ) {
    this.#watcher = new Watcher(options.maxWatches, TEMPORARY_NAME);
    this.files = new FileTable(options.listener, (stats) => options.holdsEveryKind || stats.isFile());
    this.folders = new FolderTable(this.#watcher);
  }

  /**
   * Tells the listener of every change made so far. Returns false if the lister's rules changed again meanwhile, so that
   * the tree may be stale. Only one refresh may run at a time.
   * 1. A known file that an event names is marked as changed, and files that events do not cover are polled.
   * 2. A new path, a changed folder and a folder whose rules changed are marked dirty. The whole root is dirty at first,
   *    and if events were lost or the root was replaced.
   * 3. The dirty paths are listed again.
   * 4. The extra files are checked, and so are the other names of any new hard link.
   */
  async refresh(): Promise<boolean> {
    try {
      await this.#takeInChanges();
    } catch (error) {
      // The events have been used up, and a listing may be half done.
      this.#dirty.add(this.root);
      throw error;
    }
    return this.#dirty.size === 0;
  }

  /** Takes over the folders of an earlier tree. They are watched from now on, so restore the files afterwards. */
  async restoreFolders(folders: SignedFolder[]): Promise<void> {
    this.#rootIdentity = this.#identifyRoot();
    this.#restored = true;
    for (const [folder, signature] of folders) {
      this.folders.restore(folder, signature);
      await this.options.pace(0, 1);
    }
  }

  close(): void {
    this.#watcher.close();
  }

  async #takeInChanges(): Promise<void> {
    const { files, folders } = this;
    const { paths, lost, hadTransientName } = this.#watcher.drain();
    const identity = this.#identifyRoot();
    if (lost || identity !== this.#rootIdentity) this.#dirty.add(this.root);
    this.#rootIdentity = identity;
    for (const path of paths) this.#handleChange(path);

    const polled = this.#restored ? [] : files.polled(folders.withoutEvents);
    this.#restored = false;
    this.checksAll = hadTransientName;
    this.filesToCheck = hadTransientName ? files.size : polled.length + this.extras.size;
    await this.#check(hadTransientName ? files.under() : polled);
    const isKnown = (path: string): boolean => files.get(path) !== undefined;
    await folders.poll(isKnown, (path) => this.#handleChange(path), this.options.pace);

    this.#checkRules(paths, hadTransientName || files.hasNewLinks);
    if (this.#dirty.size > 0) {
      await this.#relist();
      this.#checkRules([], true);
    }
    this.#checkExtras();
    await this.#check(files.pollLinked());
  }

  #identifyRoot(): string {
    const stats = tryStat(this.root);
    return `${stats?.dev} ${stats?.ino}`;
  }

  /** A known file is updated at once, and anything that needs a listing is marked dirty. */
  #handleChange(path: string): void {
    const { lister, includes } = this.options;
    const [file, stats] = [this.files.get(path), tryStat(path)];
    const mayBelong = lister?.noticeChange(path, stats);
    if (file) this.files.check(file, stats, true);
    else if (stats) this.files.noteLinks(stats);
    const isNew = stats && (stats.isFile() ? !file : stats.isDirectory() || stats.isSymbolicLink());
    if (this.folders.has(path) || (isNew && (mayBelong ?? includes(path, stats.isDirectory())))) this.#dirty.add(path);
  }

  async #check(files: Iterable<File>): Promise<void> {
    for (const file of files) {
      this.files.check(file, tryStat(file.path));
      await this.options.pace(0, 1);
    }
  }

  #checkRules(named: Iterable<string>, all: boolean): void {
    for (const folder of this.options.lister?.outdatedFolders(named, all, this.folders) ?? []) this.#dirty.add(folder);
  }

  #checkExtras(): void {
    const { files, extras: before } = this;
    this.extras = new Set();
    for (const [path, stats] of this.options.lister?.extraFiles() ?? []) {
      const file = files.get(path);
      if (file) files.check(file, stats);
      else if (this.options.includes(path, false)) files.add(path);
      this.extras.add(path);
    }
    for (const path of before.difference(this.extras)) {
      const file = files.get(path);
      if (file) files.remove(file);
    }
  }

  async #relist(): Promise<void> {
    const { files, folders, root } = this;
    const { lister, includes, pace, listsCheaply } = this.options;
    const dirtyFolders = new Set([...this.#dirty].map((path) => (tryStat(path)?.isDirectory() ? path : dirname(path))));
    const isTooMany = dirtyFolders.size > MAX_DIRTY_FOLDERS && !listsCheaply;
    const tops = isTooMany || this.#dirty.has(root) ? new Set([root]) : this.#dirty;
    this.#dirty = new Set();
    files.updates++;
    const replaced = new Set([...tops].filter((path) => path === root || folders.has(path)));
    const isReplaced = withinAny(replaced);
    if (replaced.size > 0) folders.drop(isReplaced);
    const listed = await (lister ? lister.list(tops, folders) : this.#listIncluded(tops));
    const before = replaced.size > 0 ? files.byFolder(isReplaced) : [];
    const kept = new Set(before.length > 0 ? listed : []);
    for (const [, inFolder] of before) {
      for (const file of inFolder) if (!kept.has(file.path) && !this.extras.has(file.path)) files.remove(file);
      await pace(0, 1);
    }
    for (const path of listed) {
      this.extras.delete(path);
      if (includes(path, false)) files.add(path);
      await pace(0, 1);
    }
  }

  /** A path whose folder has been dropped is met by the walk of another of `tops`. */
  async #listIncluded(tops: ReadonlySet<string>): Promise<string[]> {
    const { root, folders } = this;
    const { includes, pace } = this.options;
    const enters = (path: string): boolean => (path === root || includes(path, true)) && !!tryStat(path)?.isDirectory();
    const reachable = [...tops].filter((path) => path === root || folders.has(dirname(path)));
    const listed = reachable.filter((path) => tryStat(path)?.isFile());
    for (const top of reachable) {
      for (const [folder, entries] of folders.walk(top, enters)) {
        for (const entry of entries) if (entry.isFile()) listed.push(join(folder, entry.name));
        await pace(0, 1);
      }
    }
    return listed;
  }
}
