// What git knows of a path. Git is run only to read, and where it is absent or fails, it knows nothing.
import { basename, dirname, join, resolve, sep } from "node:path";
import { exists, orNothing, realPath, tryStat } from "../../files/lookup.ts";
import { isWithin, pathFrom } from "../../files/paths.ts";
import { peekAt } from "../../files/peek.ts";
import { type CompactSignature, compactSignature, isUnchanged } from "../../files/revision.ts";
import type { Head } from "../../history/steps.ts";
import { LIMITS } from "../../limits.ts";
import { outputOf } from "../../platform/programs.ts";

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
 * What a git command prints, or nothing if it fails. A repository's settings can name programs, so pass only commands
 * that never compare a file's contents: `status` and `diff` would run its filters.
 */
export function askGit({ top, gitFolder }: WorkTree, ...args: string[]): Buffer {
  const inherited = Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), ...SAFE_VARIABLES };
  const place = ["-C", top, `--git-dir=${gitFolder}`, `--work-tree=${top}`];
  return outputOf("git", [...place, "-c", "core.fsmonitor=", ...args], env, LIMITS.work_ms) ?? Buffer.alloc(0);
}

/** The text of a file of settings or rules. It is empty if there is no such file to read. */
export function textIfFile(path: string): string {
  return peekAt(path)?.toString() ?? "";
}

/** The folder that a file of git's names, such as the `.git` of a submodule. */
function pointedToBy(file: string): string | undefined {
  const target = textIfFile(file).replace(/^gitdir: |[\r\n]+$/g, "");
  return target ? resolve(dirname(file), target) : undefined;
}

/** The `.git` in a folder or, if that is a file, the folder that it names. */
function gitFolderOf(top: string): string {
  return pointedToBy(join(top, ".git")) ?? join(top, ".git");
}

/** The work tree whose top is this folder. */
export function workTreeAt(top: string): WorkTree | undefined {
  if (!exists(join(top, ".git"))) return undefined;
  const gitFolder = gitFolderOf(top);
  return { top, gitFolder, commonFolder: pointedToBy(join(gitFolder, "commondir")) ?? gitFolder };
}

/** The innermost work tree that holds a folder: that of a submodule, say, and not of the project around it. */
export function workTreeOf(folder: string): WorkTree | undefined {
  return workTreeAt(folder) ?? (dirname(folder) === folder ? undefined : workTreeOf(dirname(folder)));
}

/** Where `HEAD` is in the repository that holds a folder. It is read from git's files, since every step records it. */
export function headOf(folder: string): Head | undefined {
  const tree = workTreeOf(folder);
  const head = tree && textIfFile(join(tree.gitFolder, "HEAD")).trim();
  if (!head) return undefined;
  const ref = /^ref: (.+)/.exec(head)?.[1];
  if (!ref) return { commit: head };
  // Such a repository keeps its references in a binary table.
  if (ref === "refs/heads/.invalid") {
    const ask = (...args: string[]): string | undefined => String(askGit(tree, ...args)).trim() || undefined;
    return { branch: ask("branch", "--show-current"), commit: ask("rev-parse", "--verify", "--quiet", "HEAD") };
  }
  const commit = textIfFile(join(tree.commonFolder, ref)).trim() || packedCommit(tree, ref);
  return { branch: ref.replace("refs/heads/", ""), commit };
}

let lastPacked: { key: string; signature: CompactSignature; commit: string | undefined } | undefined;

/** The file of packed references may be large, so it is read again only when it has changed. */
function packedCommit({ commonFolder }: WorkTree, ref: string): string | undefined {
  const file = join(commonFolder, "packed-refs");
  const [key, stats] = [`${file} ${ref}`, tryStat(file)];
  if (!stats) return undefined;
  if (lastPacked?.key !== key || !isUnchanged(lastPacked.signature, stats)) {
    const line = textIfFile(file)
      .split("\n")
      .find((each) => each.endsWith(` ${ref}`));
    lastPacked = { key, signature: compactSignature(stats), commit: line?.split(" ")[0] };
  }
  return lastPacked.commit;
}

/** The files and submodules that a work tree tracks. */
export class Tracked {
  /** One character stands for one byte, so that these are in git's order and can be bisected. */
  readonly #names: string[];

  constructor(
    private readonly top: string,
    listing: Buffer,
  ) {
    this.#names = listing.toString("latin1").split("\0").slice(0, -1);
  }

  has(path: string): boolean {
    const name = this.#nameOf(path);
    return this.#names[this.#placeOf(name)] === name;
  }

  /** The tracked paths below a folder. */
  under(folder: string): string[] {
    const name = this.#nameOf(folder);
    // "0" is the character after "/".
    const names = name ? this.#names.slice(this.#placeOf(`${name}/`), this.#placeOf(`${name}0`)) : this.#names;
    return names.map((each) => join(this.top, Buffer.from(each, "latin1").toString()));
  }

  #nameOf(path: string): string {
    return Buffer.from(pathFrom(this.top, path)).toString("latin1");
  }

  #placeOf(name: string): number {
    let [low, high] = [0, this.#names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.#names[middle] as string) < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

const NOTHING_TRACKED = new Tracked("", Buffer.alloc(0));

/** What each work tree tracks. Git is asked again only when its index has changed. */
export class TrackedFiles {
  readonly #byTop = new Map<string, { index: CompactSignature; tracked: Tracked }>();

  /** It is the same object until git's index changes. */
  in(tree: WorkTree): Tracked {
    const stats = tryStat(join(tree.gitFolder, "index"), { follow: true });
    if (!stats) return NOTHING_TRACKED;
    const known = this.#byTop.get(tree.top);
    if (known && isUnchanged(known.index, stats)) return known.tracked;
    const index = compactSignature(stats);
    const tracked = new Tracked(tree.top, askGit(tree, "ls-files", "-z"));
    this.#byTop.set(tree.top, { index, tracked });
    return tracked;
  }

  /** Whether git tracks the file at a real path, as of now. */
  include(path: string): boolean {
    const tree = workTreeOf(dirname(path));
    return tree !== undefined && this.in(tree).has(path);
  }
}

const OWN_NAME = /^\.(git|hg|svn|jj)$/i;

interface Place {
  isOwn: boolean;
  /** Where the `.git` of this folder, and of each one above it, leads. */
  pointedTo: string[];
}

/**
 * The `.git` that leads to a folder may be anywhere, so one is also known by what it holds. One that git tracks is a
 * test's fixture.
 */
function looksLikeGitFolder(folder: string, tracked: TrackedFiles): boolean {
  const has = (name: string): boolean => exists(folder + sep + name);
  if (!has("HEAD") || !(has("objects") || has("commondir"))) return false;
  const head = join(folder, "HEAD");
  return /^(ref:|[\da-f]{40})/.test(textIfFile(head)) && !tracked.include(head);
}

/**
 * Finds the folders in which version control keeps its own data, whatever they are called. It looks at each folder
 * once, so make a new one to see changes.
 */
export class RepositoryFolders {
  readonly #places = new Map<string, Place>();

  constructor(private readonly tracked: TrackedFiles) {}

  /** Whether a path is, or lies in, a repository's own folder. */
  include(path: string, isFolder: boolean): boolean {
    if (isFolder) return this.#placeOf(path).isOwn;
    // This runs for every file of a walk, and `dirname` and `basename` are slower.
    const end = path.lastIndexOf(sep);
    return (
      this.#placeOf(path.slice(0, end) || sep).isOwn || (path[end + 1] === "." && OWN_NAME.test(path.slice(end + 1)))
    );
  }

  /** Whether the `.git` of a folder above this one leads into it. */
  arePointedTo(folder: string): boolean {
    return this.#placeOf(dirname(folder)).pointedTo.some((each) => isWithin(folder, each));
  }

  #placeOf(folder: string): Place {
    const known = this.#places.get(folder);
    if (known) return known;
    const parent = dirname(folder);
    const above = parent === folder ? { isOwn: false, pointedTo: [] } : this.#placeOf(parent);
    const gitFolder = exists(`${folder}${sep}.git`) ? orNothing(() => realPath(gitFolderOf(folder))) : undefined;
    const pointedTo: string[] = gitFolder ? [...above.pointedTo, gitFolder] : above.pointedTo;
    // People keep work trees inside a bare repository, and those are no part of it.
    const isOwn =
      OWN_NAME.test(basename(folder)) ||
      pointedTo.includes(folder) ||
      (!gitFolder && (above.isOwn || looksLikeGitFolder(folder, this.tracked)));
    const place = { isOwn, pointedTo };
    this.#places.set(folder, place);
    return place;
  }
}
