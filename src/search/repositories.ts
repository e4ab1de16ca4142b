// What git knows and ripgrep does not: that a folder is another work tree or has an ignore file of its own, and which of
// the ignored files are tracked. A search sees those too.

import { basename, dirname, join, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { exists, namesIn, realPath, type Stats, tryStat } from "../files/lookup.ts";
import { absolutePath, pathFrom } from "../files/paths.ts";
import { homeFolder } from "../platform/home.ts";
import {
  askGit,
  type Tracked,
  type TrackedFiles,
  textIfFile,
  type WorkTree,
  workTreeAt,
  workTreeOf,
} from "../workspace/paths/git.ts";
import type { Workspace } from "../workspace/workspace.ts";

function shareRepository(inner: WorkTree, outer: WorkTree): boolean {
  const [one, other] = [inner, outer].map(({ commonFolder }) => exists(commonFolder) && realPath(commonFolder));
  if (one && one === other) return true;
  // A project that was copied, moved or mounted in a container has work trees that point to its old place.
  const recorded = textIfFile(join(outer.commonFolder, "worktrees", basename(inner.gitFolder), "gitdir"));
  return recorded.trimEnd().endsWith(`/${pathFrom(outer.top, inner.top)}/.git`);
}

/** Whether a folder is a second work tree of a repository whose files are checked out around it, and is no root. */
export function isOtherWorkTree(folder: string, { settings }: Workspace): boolean {
  const inner = settings.roots.includes(folder) ? undefined : workTreeAt(folder);
  for (let outer = inner; inner && outer && outer.top !== dirname(outer.top); ) {
    outer = workTreeOf(dirname(outer.top));
    // A bare repository has no index, and the work trees beside it are all that there is to search.
    if (outer && exists(join(outer.gitFolder, "index")) && shareRepository(inner, outer)) return true;
  }
  return false;
}

export function userGitFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homeFolder(), ".config"), "git");
}

/** The files in which ripgrep itself looks for `core.excludesFile`. */
export function userSettings(): string[] {
  return [join(homeFolder(), ".gitconfig"), join(userGitFolder(), "config")];
}

/** Each `core.excludesFile` in the user's settings, as it is written there. */
export function namedExcludesFiles(): string[] {
  return userSettings().flatMap((path) => /^\s*excludesfile\s*=\s*"?\s*([^"\s]+)/im.exec(textIfFile(path))?.[1] ?? []);
}

/** The ignore file that applies to all of a user's repositories. It need not exist. */
export function userExcludesFile(): string {
  const [named] = namedExcludesFiles();
  return named ? absolutePath(named, homeFolder()) : join(userGitFolder(), "ignore");
}

interface Excludes {
  /** The ignore file that takes the place of the user's global one, if any does. It need not exist. */
  file?: string;
  /** The files on which that depends. */
  sources: string[];
}

/** A work tree's `core.excludesFile`, where that is set in the repository or in an included file. */
export function excludesOf(tree: WorkTree | undefined): Excludes {
  if (!tree) return { sources: [] };
  const sources = [join(tree.commonFolder, "config"), join(tree.gitFolder, "config.worktree")];
  const any = (paths: string[], text: RegExp): boolean => paths.some((path) => text.test(textIfFile(path)));
  if (!any(sources, /excludesfile|\[include/i) && !any(userSettings(), /\[include/i)) return { sources };
  const keys = String.raw`^(core\.excludesfile|include(if\..*)?\.path)$`;
  const settings = String(askGit(tree, "config", "--null", "--show-origin", "--get-regexp", keys));
  let file: string | undefined;
  for (const [, given = "", key, value = ""] of settings.matchAll(/file:([^\0]*)\0([^\0\n]*)\n([^\0]*)\0/g)) {
    const origin = resolve(tree.top, given);
    if (key !== "core.excludesfile") sources.push(absolutePath(value, dirname(origin)));
    else file = userSettings().includes(origin) ? undefined : absolutePath(value, tree.top);
  }
  return { file, sources: file ? [...sources, file] : sources };
}

/** What applies to the entries of a folder that a walk entered. */
interface FolderRules {
  tree: WorkTree | undefined;
  /** The rules of `.rgignore` and `.ignore`, strongest first. Their one use is to hide tracked files, so they still do. */
  rules: [folder: string, Ignore][];
}

interface Repository {
  tree: WorkTree;
  ignored: string[];
  /** The tracked paths at or under each of `ignored`, and what git's index held when they were found. */
  found?: { tracked: Tracked; paths: [ignored: string, path: string][] };
}

/** The files that git tracks among the paths that ignore rules left out of a walk. */
export class IgnoredButTracked {
  readonly #rules = new Map<string, FolderRules>();
  readonly #repositories = new Map<WorkTree, Repository>();

  constructor(
    ignored: Iterable<string>,
    private readonly git: TrackedFiles,
  ) {
    for (const path of ignored) {
      const { tree } = this.#rulesOf(dirname(path));
      if (!tree || basename(path) === ".git" || this.#isHidden(path, path)) continue;
      // This spares a look at each file of a vendored folder.
      if (this.#isHidden(path, `${path}/`) && tryStat(path)?.isDirectory()) continue;
      const repository = this.#repositories.get(tree) ?? { tree, ignored: [] };
      this.#repositories.set(tree, repository);
      repository.ignored.push(path);
    }
  }

  /** The files as they are now. Git is asked again only if its index has changed. */
  list(): Map<string, Stats> {
    const files = new Map<string, Stats>();
    const real = new Set(this.#repositories.keys().map(({ top }) => top));
    // A tracked folder may since have become a symlink, which may lead out of the roots.
    const isReal = (folder: string): boolean =>
      real.has(folder) || (!!tryStat(folder)?.isDirectory() && isReal(dirname(folder)) && !!real.add(folder));
    const add = (ignored: string, path: string): void => {
      const stats = isReal(dirname(path)) ? tryStat(path) : undefined;
      if (stats?.isFile() && !this.#isHidden(ignored, path)) files.set(path, stats);
      const submodule = stats?.isDirectory() && workTreeAt(path);
      if (submodule) for (const each of this.git.in(submodule).under(path)) add(ignored, each);
    };
    for (const repository of this.#repositories.values()) {
      for (const [ignored, path] of this.#trackedAmong(repository)) add(ignored, path);
    }
    return files;
  }

  #trackedAmong(repository: Repository): [ignored: string, path: string][] {
    const tracked = this.git.in(repository.tree);
    if (repository.found?.tracked !== tracked) {
      const paths = repository.ignored.flatMap((ignored) => {
        const inside = tracked.has(ignored) ? [ignored] : tracked.under(ignored);
        return inside.map((path): [string, string] => [ignored, path]);
      });
      repository.found = { tracked, paths };
    }
    return repository.found.paths;
  }

  #isHidden(ignored: string, path: string): boolean {
    for (const [folder, rules] of this.#rulesOf(dirname(ignored)).rules) {
      const verdict = rules.test(pathFrom(folder, path));
      if (verdict.ignored || verdict.unignored) return verdict.ignored;
    }
    return false;
  }

  #rulesOf(folder: string): FolderRules {
    const known = this.#rules.get(folder);
    if (known) return known;
    const above = dirname(folder) === folder ? undefined : this.#rulesOf(dirname(folder));
    const own = [".rgignore", ".ignore"]
      .map((name) => textIfFile(join(folder, name)))
      .filter(Boolean)
      .map((text): [string, Ignore] => [folder, ignore({ ignorecase: false, allowRelativePaths: true }).add(text)]);
    const place = { tree: workTreeAt(folder) ?? above?.tree, rules: [...own, ...(above?.rules ?? [])] };
    this.#rules.set(folder, place);
    return place;
  }
}

/** The ignored paths, less the tracked files. A folder that holds one of those gives way to its other entries. */
export function withoutTracked(ignored: Iterable<string>, tracked: Iterable<string>): string[] {
  const files = new Set(tracked);
  const holders = new Set<string>();
  for (const file of files) for (let up = dirname(file); !holders.has(up); up = dirname(up)) holders.add(up);
  const rest = (path: string): string[] => {
    if (holders.has(path)) return namesIn(path).flatMap((name) => rest(join(path, name)));
    return files.has(path) ? [] : [path];
  };
  return [...ignored].flatMap(rest);
}
