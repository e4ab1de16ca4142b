// Lists a folder in the roots, where ignore rules apply: for `list_files`, and for a read of a folder.
import { Page } from "../text/page.ts";
import type { Call } from "../workspace/call.ts";
import { type ListedEntry, listLevels, withSize } from "../workspace/listing.ts";
import { listingOf } from "./choose.ts";
import { pageOptions } from "./page.ts";
import { isOtherWorkTree, withoutTracked } from "./repositories.ts";
import { runSearch, type Scope, type Search } from "./search.ts";

interface ListRequest {
  path: string;
  depth: number;
  include_ignored?: boolean;
}

interface ListResult {
  path: string;
  entries: ListedEntry[];
  truncated: boolean;
  notes: string[];
}

async function ignoredIn(search: Search, scope: Scope, depth: number): Promise<Set<string>> {
  if (search.selection.include_ignored) return new Set();
  const { ignored, tracked } = await listingOf(search, scope, depth);
  return new Set(withoutTracked(ignored, tracked));
}

/** Ignore rules are read for one level at a time. */
async function* walkLevels(search: Search, depth: number): AsyncGenerator<ListedEntry[]> {
  const { call, signal } = search;
  const [scope] = search.scopes as [Scope];
  if (scope.isFile) return yield [{ path: scope.path, type: "file", size: null }];
  const ignoredByLevel: Set<string>[] = [];
  for (const { level, entries, toEnter } of listLevels(scope.path, depth, call.workspace.roots)) {
    for (const entry of toEnter) {
      ignoredByLevel[level] ??= await ignoredIn(search, scope, level);
      if (ignoredByLevel[level].has(entry.path) || isOtherWorkTree(entry.path, call.workspace)) entry.ignored = true;
    }
    yield entries;
    await call.pace(0, 1);
    signal.throwIfAborted();
  }
}

export function pageOfEntries({ budget }: Call, limit = 0): Page<ListedEntry> {
  return new Page(pageOptions({ offset: 0, head_limit: limit }, budget));
}

export function listInRoots({ path, depth, include_ignored }: ListRequest, call: Call): Promise<ListResult> {
  return runSearch({ path, include_ignored, onlyNames: true }, call, async (search) => {
    const [scope] = search.scopes as [Scope];
    const page = pageOfEntries(call);
    for await (const entries of walkLevels(search, depth)) {
      if (entries.some((entry) => page.add(withSize(entry)))) break;
    }
    if (page.truncated)
      search.notes.push("The output budget cut the listing. List a folder further down, or use glob.");
    return { path: scope.path, entries: page.items, truncated: page.truncated, notes: search.notes };
  });
}

/** Every entry, without its size. */
export function listAll(path: string, depth: number, call: Call): Promise<ListedEntry[]> {
  return runSearch({ path, onlyNames: true }, call, async (search) =>
    (await Array.fromAsync(walkLevels(search, depth))).flat(),
  );
}
