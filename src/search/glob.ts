import { dirname, isAbsolute, join, resolve } from "node:path";
import { ToolError } from "../errors.ts";
import type { Call } from "../workspace/call.ts";
import { lstatIfPresent, pathFrom, realPath } from "../workspace/paths.ts";
import type { Roots } from "../workspace/roots.ts";
import { filesIn } from "./candidates.ts";
import { globMatcher, longestLiteral } from "./globs.ts";
import { Page, type Paged } from "./page.ts";
import type { Scope } from "./scope.ts";
import { runSearch, type Search } from "./search.ts";
import { statsOf } from "./stamp.ts";

export interface GlobRequest {
  pattern: string;
  path?: string;
  include_ignored?: boolean;
  head_limit: number;
  offset: number;
}

export interface GlobResult extends Paged {
  files: string[];
  total: number;
  notes: string[];
}

interface Dated {
  path: string;
  modifiedAt: number;
}

/** A pattern that is absolute or leads upward starts with a path, which is as much of it as exists. */
function splitPattern({ pattern, path }: GlobRequest, roots: Roots): { pattern: string; path?: string } {
  const fromTop = isAbsolute(pattern) || /^(~\/|file:\/\/)/.test(pattern);
  if (!fromTop && !pattern.split("/").includes("..")) return { pattern, path };
  const folderOf = (start: string): string =>
    fromTop ? roots.absolute(start) : resolve(roots.absolute(path ?? "."), start);
  const names = pattern.split("/");
  const start = (count: number): string => folderOf(`${names.slice(0, count).join("/")}/`);
  let count = names.length - 1;
  while (count > 1 && !lstatIfPresent(start(count))) count--;
  return { path: start(count), pattern: names.slice(count).join("/") };
}

async function matchingFiles(search: Search, pattern: string): Promise<Dated[]> {
  const matches = globMatcher(pattern);
  const depth = pattern.includes("**") ? Number.POSITIVE_INFINITY : pattern.split("/").length;
  const literal = longestLiteral(pattern);
  const found: Dated[] = [];
  for (const scope of search.scopes) {
    const base = scope.isFile ? dirname(scope.path) : scope.path;
    const wanted = (path: string): boolean => path.includes(literal) && matches(pathFrom(base, path));
    const files = await filesIn(search, scope, wanted, depth);
    for (const { path, mtimeMs } of files) {
      found.push({ path, modifiedAt: mtimeMs ?? statsOf(path)?.mtimeMs ?? 0 });
      if (mtimeMs === undefined) await search.call.pace(0, 1);
    }
  }
  return found.sort((a, b) => b.modifiedAt - a.modifiedAt || (a.path < b.path ? -1 : 1));
}

function namesFolder(scope: Scope, pattern: string, roots: Roots): boolean {
  const path = join(scope.path, pattern);
  if (!statsOf(path)?.isDirectory()) return false;
  const real = realPath(path);
  return roots.canRead(real) && !roots.denies(real, true);
}

export function glob(request: GlobRequest, call: Call): Promise<GlobResult> {
  const { pattern, path } = splitPattern(request, call.workspace.roots);
  if (pattern === "" || pattern.endsWith("/")) {
    throw new ToolError(
      "invalid_arguments",
      "glob finds files, not folders. End the pattern in * or **, or use list_files.",
    );
  }
  return runSearch({ path, include_ignored: request.include_ignored }, call, async (search) => {
    const found = await matchingFiles(search, pattern);
    const page = new Page<string>(request.offset, request.head_limit, call.budget);
    found.some((file) => page.add(file.path));
    if (found.length === 0) {
      if (search.scopes.some((scope) => namesFolder(scope, pattern, call.workspace.roots)))
        search.notes.push("That is a folder, and glob finds only files. Put /** after it, or use list_files.");
      else if (!pattern.includes("/"))
        search.notes.push("That pattern matches the top level only; put **/ before it for any depth.");
      search.noteIgnoreRules();
    } else if (page.items.length === 0 && page.pastTheEnd) search.notes.push(page.pastTheEnd);
    return { files: page.items, total: found.length, ...page.paging, notes: search.notes };
  });
}
