// What git knows of a path. Git is run only to read, and where it is absent or fails, it knows nothing.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { LIMITS } from "../../limits.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../files/revision.ts";
import { pathFrom } from "./paths.ts";

export interface WorkTree {
  top: string;
  /** The folder with this work tree's `HEAD` and index. */
  gitFolder: string;
  /** The folder with the settings and objects, which all the work trees of one repository share. */
  commonFolder: string;
}

/** These say where the user's own settings are. Git's other variables would lead it to another repository or index. */
const KEPT_VARIABLES = /^(?!GIT_)|^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$/i;
/** With no protocol allowed, a partial clone cannot fetch an object, which would run the programs that it names. */
const SAFE_VARIABLES = { GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1", GIT_OPTIONAL_LOCKS: "0" };

/**
 * What a git command prints, or "" if it fails. A repository's settings can name programs, so pass only commands that
 * never compare a file's contents: `status` and `diff` would run its filters.
 */
export function askGit({ top, gitFolder }: WorkTree, ...args: string[]): string {
  const inherited = Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name));
  const place = ["-C", top, `--git-dir=${gitFolder}`, `--work-tree=${top}`];
  const { status, stdout } = spawnSync("git", [...place, "-c", "core.fsmonitor=", ...args], {
    // Windows looks for a program in the working directory first.
    cwd: parse(top).root,
    env: { ...Object.fromEntries(inherited), ...SAFE_VARIABLES },
    stdio: ["ignore", "pipe", "ignore"],
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: LIMITS.work_ms,
    windowsHide: true,
  });
  return status === 0 ? stdout : "";
}

/** The folder that a file of git's names, such as the `.git` of a submodule. */
function pointedToBy(file: string): string | undefined {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return undefined;
    return resolve(dirname(file), readFileSync(file, "utf8").replace(/^gitdir: |[\r\n]+$/g, ""));
  } catch {
    return undefined;
  }
}

/** The work tree whose top is this folder. */
export function workTreeAt(top: string): WorkTree | undefined {
  const gitFolder = pointedToBy(join(top, ".git")) ?? join(top, ".git");
  if (!existsSync(join(gitFolder, "HEAD"))) return undefined;
  return { top, gitFolder, commonFolder: pointedToBy(join(gitFolder, "commondir")) ?? gitFolder };
}

/** The innermost work tree that holds a folder: that of a submodule, say, and not of the project around it. */
export function workTreeOf(folder: string): WorkTree | undefined {
  return workTreeAt(folder) ?? (dirname(folder) === folder ? undefined : workTreeOf(dirname(folder)));
}

const trackedByTop = new Map<string, { index: CompactSignature; names: ReadonlySet<string> }>();

/** The files and submodules that a work tree tracks, relative to its top. It is the same set until git's index changes. */
function trackedIn(tree: WorkTree): ReadonlySet<string> {
  const stats = statSync(join(tree.gitFolder, "index"), { throwIfNoEntry: false });
  if (!stats) return new Set();
  const known = trackedByTop.get(tree.top);
  if (known && isUnchanged(known.index, stats)) return known.names;
  const index = compactSignature(stats);
  const names = new Set(askGit(tree, "ls-files", "-z").split("\0").slice(0, -1));
  trackedByTop.set(tree.top, { index, names });
  return names;
}

/** Whether git tracks the file at a real path, as of now. */
export function isTracked(path: string): boolean {
  const tree = workTreeOf(dirname(path));
  return tree !== undefined && trackedIn(tree).has(pathFrom(tree.top, path));
}
