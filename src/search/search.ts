// What every search stands on: the folders and files that it selects, its turn, and its time limit. A search then takes
// four steps, which `grep.ts` shows in order: `choose.ts`, `match.ts`, `page.ts` and `explain.ts`.
import { dirname, resolve, sep } from "node:path";
import pLimit from "p-limit";
import { cancelled, ToolError } from "../errors.ts";
import { lstatIfPresent, tryStat } from "../files/lookup.ts";
import { requireRegularFile } from "../files/open-file.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { LIMITS } from "../limits.ts";
import { hasPermission } from "../platform/file-system.ts";
import type { ProgramOptions } from "../platform/programs.ts";
import { encodingName } from "../text/encoding.ts";
import { abortable, type Call } from "../workspace/call.ts";
import { saveFirst } from "../workspace/editor.ts";
import { lookAlike, notFound } from "../workspace/paths/not-found.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Listing, readGlob } from "./choose.ts";
import { Documents } from "./documents/documents.ts";
import { indexesOf } from "./index/indexes.ts";
import { type ExistenceTest, type FileFilter, type FileType, fileFilter, readFileType } from "./path-matchers.ts";
import { ripgrep } from "./ripgrep.ts";
import type { RootedPath } from "./walk.ts";

/** The arguments that say which files to search, and how to decode them. */
export interface FileSelection {
  path?: string;
  glob?: string;
  type?: string;
  include_ignored?: boolean;
  encoding?: string;
  documents?: boolean;
  /** No file is opened, so secrets are among the files. */
  onlyNames?: boolean;
}

/** A real path that a search covers: a folder to walk, or a single file. */
export interface Scope extends RootedPath {
  isFile: boolean;
  /** The path as the caller wrote it, relative to the first root. It is present only if it leads through a symlink. */
  link?: string;
}

/** ripgrep uses every core, so more searches at once would only take more memory. */
const turnsOf = perWorkspace(() => pLimit(4));
const PROGRESS_EVERY_MS = 250;

function outermostRootOf(folder: string, { settings }: Workspace): string {
  const holders = settings.roots.filter((root) => isWithin(root, folder));
  return holders.sort((a, b) => a.length - b.length)[0] ?? folder;
}

/** What a search with no `path` covers. */
function rootsToSearch(workspace: Workspace): string[] {
  // A host may go on offering a folder that has been deleted, which should not stop the search of the others.
  const isPresent = (root: string): boolean => root === workspace.roots.first || lstatIfPresent(root) !== undefined;
  return workspace.settings.roots.filter((root) => outermostRootOf(root, workspace) === root && isPresent(root));
}

function pathForms(scope: Scope, path: string): string[] {
  const inScope = pathFrom(scope.path, path);
  return [inScope, pathFrom(scope.root, path), ...(scope.link ? [`${scope.link}/${inScope}`] : [])];
}

/** One search under way. Its signal fires on a cancel, at the time limit, or when it is over. */
export class Search {
  readonly startedAt = Date.now();
  /** The same moment, on a clock that never goes back. An index must know of every change before it. */
  readonly askedAt = performance.now();
  readonly notes: string[] = [];
  readonly documents = new Documents();
  readonly scopes: Scope[];
  /** The file that `path` names, unless it names a folder. */
  readonly namedFile: string | undefined;
  /** Undefined for UTF-8, which ripgrep searches without decoding. */
  readonly encoding: string | undefined;
  /** The roots that this search had to walk. Each gets an index when the search is over. */
  readonly walkedRoots = new Set<string>();
  /** The walks that have listed a scope, so that no step repeats one. */
  readonly listings = new Map<string, Promise<Listing>>();
  /** The files that the first walk of a scope found to be binary, if it kept track of them. */
  readonly skippedAsBinary = new Map<Scope, Set<string>>();
  /** The files and folders that ripgrep could not read. */
  readonly unreadable = new Set<string>();
  type: FileType | undefined;
  #filters = new Map<Scope, FileFilter>();

  constructor(
    readonly selection: FileSelection,
    readonly call: Call,
    readonly signal: AbortSignal,
  ) {
    const { path, encoding = "utf-8" } = selection;
    this.scopes = (path === undefined ? rootsToSearch(call.workspace) : [path]).map((each) => this.#scopeOf(each));
    this.namedFile = this.scopes.find(({ isFile }) => isFile)?.path;
    if (this.namedFile) call.ignore(["glob", "type", "include_ignored", "depth"], "path names one file");
    this.encoding = encodingName(encoding) === "utf-8" ? undefined : encodingName(encoding);
  }

  get workspace(): Workspace {
    return this.call.workspace;
  }

  get roots(): Roots {
    return this.workspace.roots;
  }

  /** Finds the real folder or file, and checks that it may be read. */
  #scopeOf(input: string): Scope {
    const { roots, notes } = this;
    const exact = roots.absolute(input);
    const named = lookAlike(exact) ?? exact;
    const path = roots.forReading(named, this.call.session, this.selection.onlyNames ? "list" : "search");
    const stats = lstatIfPresent(path);
    if (!stats) throw notFound(path, roots);
    if (named !== exact) notes.push(`Nothing has that exact name, so this is its look-alike ${roots.show(named)}.`);
    const isFile = !stats.isDirectory();
    if (isFile) requireRegularFile(stats, path, roots.show(path));
    if (!hasPermission("read", path))
      throw new ToolError("denied", `${roots.show(path)} may not be read. Check its permissions.`, { path });
    const link = named === path ? undefined : roots.relative(named);
    return { root: outermostRootOf(isFile ? dirname(path) : path, this.workspace), path, isFile, link };
  }

  /** Reads `glob` and `type`. Until then, the search selects every file. */
  async narrow(): Promise<this> {
    const { glob, type } = this.selection;
    const filtersBy = (exists: ExistenceTest): Map<Scope, FileFilter> =>
      new Map(glob === undefined ? [] : this.scopes.map((scope) => [scope, fileFilter(glob, scope.root, exists)]));
    this.#filters = await readGlob(this, ({ path, root }) => [path, root], filtersBy);
    if (type) this.type = await readFileType(this, type);
    return this;
  }

  /** A path as a note names it. */
  show(path: string): string {
    return this.roots.show(path) + (tryStat(path)?.isDirectory() ? "/" : "");
  }

  /** Whether a file is in the scope and fits `glob` and `type`. A file that is named as the scope always does. */
  fits(scope: Scope, path: string): boolean {
    if (scope.isFile) return true;
    if (!isWithin(scope.path, path) || this.type?.matches(path) === false) return false;
    return this.#filters.get(scope)?.fits(pathForms(scope, path)) ?? true;
  }

  selects(scope: Scope, path: string): boolean {
    return this.fits(scope, path) && this.mayOpen(scope, path);
  }

  mayOpen(scope: Scope, path: string): boolean {
    const { roots } = this;
    if (this.selection.onlyNames) return true;
    const aliases = scope.link ? [resolve(roots.first, scope.link, pathFrom(scope.path, path))] : undefined;
    return !roots.policy.isSecret(path, { session: this.call.session, aliases });
  }

  mayHoldSelected(scope: Scope, folder: string): boolean {
    return this.#filters.get(scope)?.mayHold(pathForms(scope, folder)) ?? true;
  }

  /** As the call's `pace`, for work of unknown length. It also throws at the time limit. */
  pace(): Promise<void> | undefined {
    this.signal.throwIfAborted();
    return this.call.pace(0, 1);
  }

  get #cwd(): string {
    return this.scopes[0]?.root ?? "";
  }

  /** Makes `path` relative to where ripgrep runs. ripgrep spends a system call on each folder of each path it prints. */
  relativeToCwd(path: string): string {
    // `hasNonUtf8Name` needs the whole path of a name with U+FFFD.
    return path.startsWith(this.#cwd + sep) && !path.includes("\ufffd") ? `.${path.slice(this.#cwd.length)}` : path;
  }

  get encodingFlags(): string[] {
    return this.encoding ? [`--encoding=${this.encoding}`] : [];
  }

  ripgrep(args: string[], onOutput: ProgramOptions["onOutput"]): Promise<void> {
    const onUnreadable = (path: string): void => void this.unreadable.add(path);
    const options = { cwd: this.#cwd, signal: this.signal, onOutput, onUnreadable };
    return ripgrep(this.workspace, [...this.encodingFlags, ...args], options);
  }
}

function tookTooLong(): ToolError {
  const nextStep = "Narrow it with path or glob.";
  return new ToolError("timeout", `The search took over ${LIMITS.work_ms / 1000} s and was stopped. ${nextStep}`);
}

/**
 * Runs `work` as one search: waits for its turn, stops it on a cancel or at the time limit, and reports progress.
 * Indexing starts only afterwards, so that the first search does not share the cores with it.
 */
export async function runSearch<T>(
  selection: FileSelection,
  call: Call,
  work: (search: Search) => Promise<T>,
): Promise<T> {
  if (call.workspace.unsaved?.names.size && !selection.onlyNames) {
    // The search itself starts afterwards, so that the index knows of the saves.
    const probe = await new Search(selection, call, call.signal).narrow();
    await saveFirst(call, (path) =>
      probe.scopes.some((scope) => isWithin(scope.path, path) && probe.selects(scope, path)),
    );
  }
  const run = async (): Promise<T> => {
    if (call.signal.aborted) throw cancelled();
    const stop = new AbortController();
    const search = new Search(selection, call, AbortSignal.any([call.signal, stop.signal]));
    for (const { path } of search.scopes) call.trace.reading.add(path);
    // A walk does not know how much is left, so progress is the part of the time limit that is used.
    const ticker = setInterval(() => {
      const elapsed = Math.round(performance.now() - search.askedAt);
      if (elapsed >= LIMITS.work_ms) stop.abort(tookTooLong());
      else call.progress(elapsed, LIMITS.work_ms);
    }, PROGRESS_EVERY_MS);
    try {
      return await work(await search.narrow());
    } finally {
      clearInterval(ticker);
      // If one of two ripgrep processes has failed, the other is still running and must be stopped.
      stop.abort(cancelled());
      for (const root of search.walkedRoots) indexesOf(call.workspace).startSoon(root);
    }
  };
  return abortable(turnsOf(call.workspace)(run), call.signal);
}
