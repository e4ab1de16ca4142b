// What git knows about a folder and ripgrep does not: that it is another work tree, or has an ignore file of its own.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "../files/lookup.ts";
import { absolutePath, pathFrom } from "../files/paths.ts";
import { homeFolder } from "../platform/home.ts";
import { askGit, textIfFile, type WorkTree, workTreeAt, workTreeOf } from "../workspace/paths/git.ts";
import type { Workspace } from "../workspace/workspace.ts";

function shareRepository(inner: WorkTree, outer: WorkTree): boolean {
  const [one, other] = [inner, outer].map(({ commonFolder }) => existsSync(commonFolder) && realPath(commonFolder));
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
    if (outer && existsSync(join(outer.gitFolder, "index")) && shareRepository(inner, outer)) return true;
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

export interface Excludes {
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
