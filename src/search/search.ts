// What all the search tools share: the checked arguments, the limit on searches at once, and the time limit.
import { resolve, sep } from "node:path";
import { cancelled, ToolError } from "../errors.ts";
import { tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { LIMITS } from "../limits.ts";
import type { ProgramOptions } from "../platform/programs.ts";
import { Semaphore } from "../platform/semaphore.ts";
import { encodingName } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import { Documents } from "./documents.ts";
import { type FileType, fileTypeOf } from "./file-types.ts";
import { startIndexes } from "./index/indexes.ts";
import { type ExistenceTest, type FileFilter, fileFilter } from "./path-matchers.ts";
import { ripgrep } from "./ripgrep.ts";
import { type Scope, scopesOf } from "./scope.ts";
import { readGlob } from "./scope-files.ts";

/** The arguments that say which files to search, and how to decode them. */
export interface Selection {
  path?: string;
  glob?: string;
  type?: string;
  include_ignored?: boolean;
  encoding?: string;
  documents?: boolean;
  /** No file is opened, so secrets are among the files. */
  onlyNames?: boolean;
}

/** ripgrep uses every core, so more at once would only take more memory. */
const slots = new Semaphore(4);
const PROGRESS_EVERY_MS = 250;

function pathForms(scope: Scope, path: string): string[] {
  const inScope = pathFrom(scope.path, path);
  return [inScope, pathFrom(scope.root, path), ...(scope.link ? [`${scope.link}/${inScope}`] : [])];
}

/** One search under way. Its signal fires on a cancel, at the time limit, or when it is over. */
export class Search {
  readonly startedAt = Date.now();
  /** The same moment, on a clock that never goes back. */
  readonly askedAt = performance.now();
  readonly notes: string[] = [];
  readonly documents = new Documents();
  readonly scopes: Scope[];
  /** Undefined for UTF-8, which ripgrep searches without decoding. */
  readonly encoding: string | undefined;
  /** The roots that this search had to walk. Each gets an index when the search is over. */
  readonly walkedRoots = new Set<string>();
  /** The files that the first walk of a scope found to be binary, if it kept track of them. */
  readonly skippedAsBinary = new Map<Scope, Set<string>>();
  /** The files and folders that ripgrep could not read. */
  readonly unreadable = new Set<string>();
  type: FileType | undefined;
  #filters = new Map<Scope, FileFilter>();

  constructor(
    readonly selection: Selection,
    readonly call: Call,
    readonly signal: AbortSignal,
  ) {
    const { path, encoding = "utf-8" } = selection;
    this.scopes = scopesOf(path, call, this.notes, selection.onlyNames ? "list" : "search");
    if (this.scopes[0]?.isFile) call.ignore(["glob", "type", "include_ignored", "depth"], "path names one file");
    this.encoding = encodingName(encoding) === "utf-8" ? undefined : encodingName(encoding);
  }

  /** Reads `glob` and `type`. Until then, the search selects every file. */
  async narrow(): Promise<this> {
    const { glob, type } = this.selection;
    const filtersBy = (exists: ExistenceTest): Map<Scope, FileFilter> =>
      new Map(glob === undefined ? [] : this.scopes.map((scope) => [scope, fileFilter(glob, scope.root, exists)]));
    this.#filters = await readGlob(this, ({ path, root }) => [path, root], filtersBy);
    if (type) this.type = await fileTypeOf(this, type);
    return this;
  }

  /** A path as a note names it. */
  show(path: string): string {
    return this.call.workspace.roots.show(path) + (tryStat(path)?.isDirectory() ? "/" : "");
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
    const { workspace, session } = this.call;
    if (this.selection.onlyNames) return true;
    const aliases = scope.link ? [resolve(workspace.roots.first, scope.link, pathFrom(scope.path, path))] : undefined;
    return !workspace.roots.policy.isSecret(path, { session, aliases });
  }

  mayHoldSelected(scope: Scope, folder: string): boolean {
    return this.#filters.get(scope)?.mayHold(pathForms(scope, folder)) ?? true;
  }

  get #cwd(): string {
    return this.scopes[0]?.root ?? "";
  }

  /**
   * Makes `path` relative to where ripgrep runs. ripgrep spends a system call on each folder of each path it prints.
   */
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
    return ripgrep(this.call.workspace, [...this.encodingFlags, ...args], options);
  }
}

/** Fills in a search's `documents`. That takes the read path, which is a layer above this one. */
export type PrepareSearch = (search: Search) => Promise<void>;

function timeout(): ToolError {
  const nextStep = "Narrow it with path or glob.";
  return new ToolError("timeout", `The search took over ${LIMITS.work_ms / 1000} s and was stopped. ${nextStep}`);
}

/**
 * Runs `work` as one search: waits for a free slot, stops it on a cancel or at the time limit, and reports progress.
 * Indexing starts only afterwards, so that the first search does not share the cores with it.
 */
export function runSearch<T>(selection: Selection, call: Call, work: (search: Search) => Promise<T>): Promise<T> {
  return slots.run(call.signal, async () => {
    const stop = new AbortController();
    const cancel = (): void => stop.abort(cancelled());
    call.signal.addEventListener("abort", cancel);
    const start = performance.now();
    // A walk does not know how much is left, so progress is the part of the time limit that is used.
    const ticker = setInterval(() => {
      const elapsed = Math.round(performance.now() - start);
      if (elapsed >= LIMITS.work_ms) stop.abort(timeout());
      else call.progress(elapsed, LIMITS.work_ms);
    }, PROGRESS_EVERY_MS);
    let search: Search | undefined;
    try {
      search = new Search(selection, call, stop.signal);
      return await work(await search.narrow());
    } finally {
      clearInterval(ticker);
      call.signal.removeEventListener("abort", cancel);
      // If one of two ripgrep processes has failed, the other is still running and must be stopped.
      cancel();
      if (search) startIndexes(call.workspace, search.walkedRoots);
    }
  });
}
