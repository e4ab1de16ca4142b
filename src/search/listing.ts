import { type Dirent, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { systemCode } from "../errors.ts";
import type { Call } from "../workspace/call.ts";
import { Page } from "./page.ts";
import type { Scope } from "./scope.ts";
import { runSearch, type Search } from "./search.ts";
import { statsOf } from "./stamp.ts";
import { survey } from "./survey.ts";

export interface ListedEntry {
  path: string;
  type: "file" | "directory" | "symlink";
  /** Null for all but a file. */
  size: number | null;
  /** Present on a folder that ignore rules kept the listing out of. */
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

/** Nothing, for a folder that is gone or may not be read. */
export function childrenOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EACCES", "EPERM"].includes(systemCode(error) ?? "")) return [];
    throw error;
  }
}

function typeOf(child: Dirent): ListedEntry["type"] | undefined {
  if (child.isDirectory()) return "directory";
  return child.isSymbolicLink() ? "symlink" : child.isFile() ? "file" : undefined;
}

function* entriesIn(folder: string, { workspace: { roots } }: Call): Generator<ListedEntry> {
  for (const child of childrenOf(folder).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, child.name);
    const type = typeOf(child);
    if (type && !roots.denies(path, type === "directory")) yield { path, type, size: null };
  }
}

/** Breadth first and by name, with sizes left for `withSize`. Ignore rules are read for one level at a time. */
async function* walkLevels(search: Search, scope: Scope, depth: number): AsyncGenerator<ListedEntry[]> {
  const { call, selection, signal } = search;
  if (scope.isFile) return yield [{ path: scope.path, type: "file", size: null }];
  for (let level = 1, folders = [scope.path]; folders.length > 0; level++) {
    const next: string[] = [];
    let ignored = selection.include_ignored ? new Set<string>() : undefined;
    for (const folder of folders) {
      const entries = [...entriesIn(folder, call)];
      for (const entry of level < depth ? entries.filter(({ type }) => type === "directory") : []) {
        ignored ??= (await survey(call.workspace, scope, level, signal)).ignored;
        if (ignored.has(entry.path) || basename(entry.path) === ".git") entry.ignored = true;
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
  return entry.type === "file" ? { ...entry, size: statsOf(entry.path)?.size ?? null } : entry;
}

export function listFiles({ path, depth, include_ignored }: ListRequest, call: Call): Promise<ListResult> {
  return runSearch({ path, include_ignored }, call, async (search) => {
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
  return runSearch({ path }, call, async (search) => {
    const all = (await Array.fromAsync(walkLevels(search, search.scopes[0] as Scope, depth))).flat();
    const skipped = first < 0 ? Math.max(0, all.length + first) : first - 1;
    const page = new Page<ListedEntry>(0, limit, call.budget);
    all.slice(skipped).some((entry) => page.add(withSize(entry)));
    return { entries: page.items, skipped, total: all.length };
  });
}
