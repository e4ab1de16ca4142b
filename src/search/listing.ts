// The `list_files` tool, and the listing that `read_file` gives for a folder.

import type { Dirent } from "node:fs";
import { basename, join } from "node:path";
import { entriesIn, tryStat } from "../files/lookup.ts";
import type { Call } from "../workspace/call.ts";
import { Page } from "./paging.ts";
import { isOtherWorkTree } from "./repositories.ts";
import type { Scope } from "./scope.ts";
import { walkScope } from "./scope-files.ts";
import { runSearch, type Search } from "./search.ts";
import { withoutTracked } from "./tracked-files.ts";

export interface ListedEntry {
  path: string;
  type: "file" | "directory" | "symlink";
  /** Null unless the entry is a file. */
  size: number | null;
  /** Present on a folder that was not entered because it is ignored, or is another work tree. */
  ignored?: true;
}

export interface ListRequest {
  path: string;
  depth: number;
  include_ignored?: boolean;
}

export interface ListResult {
  path: string;
  entries: ListedEntry[];
  truncated: boolean;
  notes: string[];
}

function typeOf(child: Dirent): ListedEntry["type"] | undefined {
  if (child.isDirectory()) return "directory";
  return child.isSymbolicLink() ? "symlink" : child.isFile() ? "file" : undefined;
}

function* listedIn(folder: string, { workspace: { roots } }: Call): Generator<ListedEntry> {
  for (const child of entriesIn(folder).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, child.name);
    const type = typeOf(child);
    if (type && !roots.denies(path, type === "directory")) yield { path, type, size: null };
  }
}

async function ignoredIn(search: Search, scope: Scope, depth: number): Promise<Set<string>> {
  const { ignored, tracked } = await walkScope(search, scope, { depth });
  return new Set(withoutTracked(ignored, tracked));
}

/**
 * Yields each folder's entries, breadth first and sorted by name. `withSize` adds sizes later, only to the entries that
 * are shown. Ignore rules are read for one level at a time.
 */
async function* walkLevels(search: Search, scope: Scope, depth: number): AsyncGenerator<ListedEntry[]> {
  const { call, selection, signal } = search;
  if (scope.isFile) return yield [{ path: scope.path, type: "file", size: null }];
  for (let level = 1, folders = [scope.path]; folders.length > 0; level++) {
    const next: string[] = [];
    let ignored = selection.include_ignored ? new Set<string>() : undefined;
    for (const folder of folders) {
      const entries = [...listedIn(folder, call)];
      for (const entry of level < depth ? entries.filter(({ type }) => type === "directory") : []) {
        ignored ??= await ignoredIn(search, scope, level);
        if (ignored.has(entry.path) || basename(entry.path) === ".git" || isOtherWorkTree(entry.path, call.workspace))
          entry.ignored = true;
        else next.push(entry.path);
      }
      yield entries;
      await call.pace(0, 1);
      signal.throwIfAborted();
    }
    folders = next;
  }
}

function withSize(entry: ListedEntry): ListedEntry {
  return entry.type === "file" ? { ...entry, size: tryStat(entry.path)?.size ?? null } : entry;
}

export function listFiles({ path, depth, include_ignored }: ListRequest, call: Call): Promise<ListResult> {
  return runSearch({ path, include_ignored, onlyNames: true }, call, async (search) => {
    const [scope] = search.scopes as [Scope];
    const page = new Page<ListedEntry>(0, 0, call.budget);
    for await (const entries of walkLevels(search, scope, depth)) {
      if (entries.some((entry) => page.add(withSize(entry)))) break;
    }
    if (page.truncated)
      search.notes.push("The output budget cut the listing. List a folder further down, or use glob.");
    return { path: scope.path, entries: page.items, truncated: page.truncated, notes: search.notes };
  });
}

/** Up to `limit` entries from the one numbered `first`, which counts from 1, or from the end if it is negative. */
export function listPage(
  path: string,
  depth: number,
  first: number,
  limit: number,
  call: Call,
): Promise<{ entries: ListedEntry[]; skipped: number; total: number }> {
  return runSearch({ path, onlyNames: true }, call, async (search) => {
    const all = (await Array.fromAsync(walkLevels(search, search.scopes[0] as Scope, depth))).flat();
    const skipped = first < 0 ? Math.max(0, all.length + first) : first - 1;
    const page = new Page<ListedEntry>(0, limit, call.budget);
    all.slice(skipped).some((entry) => page.add(withSize(entry)));
    return { entries: page.items, skipped, total: all.length };
  });
}
