// Keeps the list of a root's files equal to what ripgrep's walk would meet.
import { dirname, join } from "node:path";
import type { Watcher } from "../../platform/watcher.ts";
import { createPace } from "../../workspace/call.ts";
import { isWithin } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { childrenOf } from "../listing.ts";
import { statsOf } from "../stamp.ts";
import { type Survey, survey } from "../survey.ts";
import { isUnspellable } from "../targets.ts";
import type { Files } from "./files.ts";
import { Folders, underAny } from "./folders.ts";
import { isRuleName, Rules } from "./rules.ts";

/** Each place costs a ripgrep or three. Past this many, it is quicker to list the whole root again. */
const MOST_PLACES = 12;
const MOST_FILES = 400_000;
const MOST_REMEMBERED_IGNORED = 10_000;
const SURVEY_MS = 60_000;

export class Tree {
  readonly folders: Folders;
  readonly #rules: Rules;
  /** Paths to list afresh, with all that is under them. */
  #doubtful: Set<string>;
  /** Paths lately found to be ignored, and whether as folders, so that a busy log costs no ripgrep. */
  readonly #ignored = new Map<string, boolean>();
  readonly #pace = createPace(new AbortController().signal, () => {});
  #rootIdentity = "";

  constructor(
    private readonly workspace: Workspace,
    readonly root: string,
    readonly files: Files,
    private readonly watcher: Watcher,
  ) {
    this.folders = new Folders(watcher);
    this.#rules = new Rules(root);
    this.#doubtful = new Set([root]);
  }

  /** Takes in every change made so far. Returns false if the tree changed too much meanwhile to be sure of it. */
  async refresh(): Promise<boolean> {
    const { files } = this;
    const { paths, lost, fleeting } = this.watcher.drain();
    const stats = statsOf(this.root);
    const identity = `${stats?.dev} ${stats?.ino}`;
    if (lost || identity !== this.#rootIdentity) this.#doubtful.add(this.root);
    this.#rootIdentity = identity;
    for (const folder of this.#rules.changedFolders()) this.#doubtful.add(folder);
    for (const path of paths) this.#examine(path);
    // A rule may have come and gone while a walk read it.
    for (const path of paths) if (isRuleName(path)) this.#doubtful.add(dirname(path));
    for (const file of fleeting ? files.byPath.values() : files.polled) {
      files.check(file, statsOf(file.path));
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
    for (const path of this.folders.poll((each) => files.byPath.has(each))) this.#examine(path);
    if (this.#doubtful.size > 0) {
      await this.#relist();
      for (const folder of this.#rules.changedFolders()) this.#doubtful.add(folder);
    }
    files.pollLinked();
    return this.#doubtful.size === 0;
  }

  /** Settles what it can of something that happened at `path`, and leaves the rest doubtful. */
  #examine(path: string): void {
    if (isUnspellable(path)) this.#doubtful.add(this.root);
    if (isRuleName(path) && this.#rules.track(path)) this.#doubtful.add(dirname(path));
    const stats = statsOf(path);
    const file = this.files.byPath.get(path);
    if (file) this.files.check(file, stats, true);
    else if (stats) this.files.noteLinks(stats);
    const isNew = stats?.isDirectory() || (stats?.isFile() && !file);
    if (this.folders.has(path) || (isNew && this.#ignored.get(path) !== stats?.isDirectory())) this.#doubtful.add(path);
  }

  async #relist(): Promise<void> {
    const { files, folders, root } = this;
    const places = new Set([...this.#doubtful].map((path) => (statsOf(path)?.isDirectory() ? path : dirname(path))));
    const tops = places.size > MOST_PLACES || this.#doubtful.has(root) ? new Set([root]) : this.#doubtful;
    this.#doubtful = new Set();
    const replaced = new Set([...tops].filter((path) => folders.has(path)));
    const isReplaced = underAny(replaced);
    if (replaced.size > 0 || this.#ignored.size > MOST_REMEMBERED_IGNORED) this.#ignored.clear();
    if (replaced.size > 0) folders.drop(isReplaced);
    this.#rules.forget(underAny(tops));
    const listed = await this.#list(tops);
    if (listed.length + (tops.has(root) ? 0 : files.byPath.size) > MOST_FILES) {
      throw new Error(`it has over ${MOST_FILES} files`);
    }
    if (replaced.size > 0) {
      const kept = new Set(listed);
      for (const file of files.byPath.values()) if (!kept.has(file.path) && isReplaced(file.path)) files.remove(file);
    }
    for (const path of listed) {
      if (isUnspellable(path)) throw new Error("a name in it is not UTF-8");
      if (!this.workspace.roots.denies(path, false)) files.admit(path, folders.isWatched(dirname(path)));
      const turn = this.#pace(0, 1);
      if (turn) await turn;
    }
  }

  /** The files at and under `tops`. A walk of each one's parent says whether it is ignored. */
  async #list(tops: Set<string>): Promise<string[]> {
    if (tops.has(this.root)) {
      this.#rules.trackAboveRoot();
      return this.#enter(this.root);
    }
    const reachable = [...tops].filter((path) => this.folders.has(dirname(path)));
    const lists: string[][] = [];
    for (const [parent, paths] of Map.groupBy(reachable, dirname)) {
      const { files, ignored } = await this.#survey(parent, 1);
      lists.push(files.filter((path) => tops.has(path)));
      for (const path of paths) {
        const isFolder = statsOf(path)?.isDirectory() ?? false;
        if (ignored.has(path)) this.#ignored.set(path, isFolder);
        else if (isFolder && !this.workspace.roots.denies(path, true)) lists.push(await this.#enter(path));
      }
    }
    return lists.flat();
  }

  /** A first walk says which folders to watch. Only a second, made under watch, can be trusted to miss no file. */
  async #enter(top: string): Promise<string[]> {
    const first = await this.#survey(top, Number.POSITIVE_INFINITY);
    // A new rule above `top` also governs folders that are not being listed, so it must still count as new below.
    for (const path of first.ruleFiles) if (isWithin(top, this.#rules.governedBy(path))) this.#rules.track(path);
    const met = [top];
    for (const folder of met) {
      if (first.ignored.has(folder) || this.workspace.roots.denies(folder, true)) continue;
      if (isUnspellable(folder)) throw new Error("a name in it is not UTF-8");
      this.folders.add(folder);
      for (const child of childrenOf(folder)) {
        if (isRuleName(child.name)) this.#rules.track(join(folder, child.name));
        if (child.isDirectory()) met.push(join(folder, child.name));
      }
      await this.#pace(0, 1);
    }
    const second = await this.#survey(top, Number.POSITIVE_INFINITY);
    const agree = met.every((folder) => first.ignored.has(folder) === second.ignored.has(folder));
    if (!agree) this.#doubtful.add(top);
    for (const path of second.ruleFiles) if (this.#rules.track(path)) this.#doubtful.add(this.#rules.governedBy(path));
    return second.files;
  }

  #survey(path: string, depth: number): Promise<Survey> {
    return survey(this.workspace, { root: this.root, path }, depth, AbortSignal.timeout(SURVEY_MS));
  }
}
