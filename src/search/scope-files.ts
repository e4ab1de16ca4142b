// Lists the files that a search sees. The index answers when it can, and otherwise ripgrep walks the folder.
import { join } from "node:path";
import { tryStat } from "../files/lookup.ts";
import { pathFrom } from "../files/paths.ts";
import type { IndexedFile } from "./index/content-index.ts";
import { indexesOf } from "./index/indexes.ts";
import type { RootIndex } from "./index/root-index.ts";
import { trace } from "./index/trace.ts";
import { type ExistenceTest, globMatcher, type Matcher } from "./path-matchers.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import { TrackedFiles } from "./tracked-files.ts";
import { reportWalk, type WalkOptions, type WalkReport } from "./walk.ts";

export interface Listing extends WalkReport {
  /** The ignored files that git tracks. The walk did not look at them, so they are not in `files`. */
  tracked: string[];
}

export async function walkScope(
  search: Search,
  scope: Scope,
  options: Pick<WalkOptions, "depth" | "flags" | "types">,
): Promise<Listing> {
  const { call, signal, selection } = search;
  const report = await reportWalk(call.workspace, scope, {
    ...options,
    signal,
    includeIgnored: selection.include_ignored,
  });
  for (const path of report.unreadable) search.unreadable.add(path);
  return { ...report, tracked: [...new TrackedFiles(report.ignored).list().keys()] };
}

export function selectedInIndex(
  search: Search,
  scope: Scope,
  files: Iterable<IndexedFile>,
  wanted: Matcher,
): IndexedFile[] {
  const kept: IndexedFile[] = [];
  for (const file of files) {
    if (wanted(file.path) && search.selects(scope, file.path)) kept.push(file);
  }
  return kept;
}

/** Lists the files of one scope that are `wanted`, in no order. A walk does not go deeper than `depth`. */
export async function filesIn(
  search: Search,
  scope: Scope,
  wanted: Matcher,
  depth?: number,
): Promise<{ path: string; mtimeMs?: number }[]> {
  if (scope.isFile) return wanted(scope.path) ? [{ path: scope.path }] : [];
  const indexed = await indexFor(search, scope)?.files(search, scope.path);
  if (indexed) {
    trace("listed the files");
    return selectedInIndex(search, scope, indexed, wanted);
  }
  search.walkedRoots.add(scope.root);
  const { files, tracked } = await walkScope(search, scope, { depth });
  const { policy } = search.call.workspace.roots;
  const isSeen = (path: string): boolean => wanted(path) && search.selects(scope, path) && !policy.skips(path, false);
  return files
    .concat(tracked)
    .filter(isSeen)
    .map((path) => ({ path }));
}

/**
 * Calls `read` with a test of what exists, for a glob that starts from one of `basesOf` a scope. The scopes are listed
 * only if the disk cannot tell directly.
 */
export async function readGlob<T>(
  search: Search,
  basesOf: (scope: Scope) => string[],
  read: (exists: ExistenceTest) => T,
): Promise<T> {
  const paths: string[] = [];
  let needsPaths = false;
  const exists: ExistenceTest = (glob) => {
    // A folder that is empty or ignored is on the disk, though no file in it is listed.
    const name = glob.replace(/^\*\*\/|\\(.)/gs, "$1");
    if (search.scopes.flatMap(basesOf).some((base) => tryStat(join(base, name)))) return true;
    needsPaths ||= /[*?[{]|[^ -~]/.test(glob.replace(/\\./gs, ""));
    return [glob, `${glob}/**`].some((each) => paths.some(globMatcher(each)));
  };
  const first = read(exists);
  if (!needsPaths) return first;
  for (const scope of search.scopes) {
    const files = await filesIn(search, scope, (path) => path.includes("[") || path.includes("{"));
    for (const { path } of files) paths.push(...basesOf(scope).map((base) => pathFrom(base, path)));
  }
  return read(exists);
}

export function indexFor({ call, selection }: Search, { root }: Scope): RootIndex | undefined {
  return selection.include_ignored ? undefined : indexesOf(call.workspace).of(root);
}

/**
 * Like `indexFor`, but waits for a stored index to be checked against the disk. That is quicker than reading the whole
 * root, though not than reading a part of it.
 */
export async function openIndex(search: Search, scope: Scope): Promise<RootIndex | undefined> {
  const { call, selection, signal } = search;
  if (scope.path === scope.root && !selection.glob && !selection.type && !selection.include_ignored) {
    indexesOf(call.workspace).start(scope.root, { onlyIfStored: true });
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    await Promise.race([indexFor(search, scope)?.opened, stopped]);
    signal.throwIfAborted();
  }
  return indexFor(search, scope);
}
