// The `glob` tool: list the files of each scope, keep those that match, and return a page of them, newest first.
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { ToolError } from "../errors.ts";
import { realPath, tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import type { Call } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { nameFirstFew, noteSkippedPaths } from "./empty-result.ts";
import { Page, type Paged } from "./paging.ts";
import { type Inventory, inventoryOf } from "./passed-over.ts";
import { folderMatcher, globMatcher, longestLiteral, type Matcher, withLiteralNames } from "./path-matchers.ts";
import type { Scope } from "./scope.ts";
import { filesIn, readGlob } from "./scope-files.ts";
import { runSearch, type Search } from "./search.ts";
import { foldersFrom } from "./walk.ts";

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

interface DatedFile {
  path: string;
  modifiedAt: number;
}

/** Whether a symlink below `base` leads to `folder`, and that may be searched. */
function leadsThroughLink(folder: string, base: string, roots: Roots): boolean {
  if (!tryStat(folder, { follow: true })?.isDirectory()) return false;
  const real = realPath(folder);
  const allowed = roots.canRead(real) && !roots.denies(real, true) && !roots.denies(folder, true);
  return allowed && real !== join(realPath(base), pathFrom(base, folder));
}

/**
 * Splits a pattern that is absolute, contains `..` or leads through a symlink into a folder and a pattern under it.
 * The folder is the longest leading part that exists.
 */
function splitPattern({ pattern, path }: GlobRequest, roots: Roots): { pattern: string; path?: string } {
  const fromTop = isAbsolute(pattern) || /^(~\/|file:\/\/)/.test(pattern);
  const folderOf = (start: string): string =>
    fromTop ? roots.absolute(start) : resolve(roots.absolute(path ?? "."), start);
  const names = pattern.split("/");
  const start = (count: number): string => folderOf(`${names.slice(0, count).join("/")}/`);
  let count = names.length - 1;
  while (count > 1 && !tryStat(start(count))) count--;
  if (
    !fromTop &&
    !names.includes("..") &&
    !(count > 0 && leadsThroughLink(start(count), roots.absolute(path ?? "."), roots))
  ) {
    return { pattern, path };
  }
  return { path: start(count), pattern: names.slice(count).join("/") };
}

function depthOf(pattern: string): number {
  return pattern.includes("**") ? Number.POSITIVE_INFINITY : pattern.split("/").length;
}

function baseOf({ path, isFile }: Scope): string {
  return isFile ? dirname(path) : path;
}

async function matchingFiles(search: Search, pattern: string): Promise<DatedFile[]> {
  const matches = globMatcher(pattern);
  const depth = depthOf(pattern);
  // Testing for the literal first saves making a relative path for each file of the index.
  const literal = longestLiteral(pattern);
  const found: DatedFile[] = [];
  for (const scope of search.scopes) {
    const base = baseOf(scope);
    const wanted = (path: string): boolean => path.includes(literal) && matches(pathFrom(base, path));
    const files = await filesIn(search, scope, wanted, depth);
    for (const { path, mtimeMs } of files) {
      found.push({ path, modifiedAt: mtimeMs ?? tryStat(path)?.mtimeMs ?? 0 });
      if (mtimeMs === undefined) await search.call.pace(0, 1);
    }
  }
  return found.sort((a, b) => b.modifiedAt - a.modifiedAt || (a.path < b.path ? -1 : 1));
}

/** The folders that match a pattern. With `**`, they are taken from the paths of `files`. */
function matchingFolders(search: Search, scope: Scope, pattern: string, files: Inventory["files"]): string[] {
  const { roots } = search.call.workspace;
  const matches = globMatcher(pattern);
  const mayHold = folderMatcher(pattern);
  const folders = new Set([scope.path]);
  if (pattern.includes("**")) {
    for (const { path } of files) {
      for (let up = dirname(path); isWithin(scope.path, up) && !folders.has(up); up = dirname(up)) folders.add(up);
    }
  } else {
    const enters = (folder: string): boolean =>
      folder === scope.path || (basename(folder) !== ".git" && mayHold(pathFrom(scope.path, folder)));
    for (const [folder, children] of foldersFrom(scope.path, enters)) {
      for (const child of children)
        if (child.isDirectory() && child.name !== ".git") folders.add(join(folder, child.name));
    }
  }
  return [...folders].filter(
    (path) => path !== scope.path && matches(pathFrom(scope.path, path)) && !roots.policy.skips(path, true),
  );
}

/** Tells of the folders that match, and for an empty result, of all that may have hidden a file. */
async function noteWhatElseMatches(search: Search, scope: Scope, pattern: string, empty: boolean): Promise<void> {
  const inventory = empty ? await inventoryOf(search, scope, depthOf(pattern)) : undefined;
  const folders = matchingFolders(search, scope, pattern, inventory?.files ?? []);
  if (folders.length > 0) {
    const what = folders.length === 1 ? "is a folder" : `are ${folders.length} folders`;
    search.notes.push(
      `${nameFirstFew(search, folders)} ${what}, and glob lists only files. Add /** to the pattern, or use list_files.`,
    );
  }
  if (!inventory) return;
  if (folders.length === 0 && !/\/|\*\*/.test(pattern)) {
    search.notes.push("That pattern matches the top level only; put **/ before it for any depth.");
  }
  const inScope =
    (matches: Matcher): Matcher =>
    (path) =>
      matches(pathFrom(scope.path, path));
  noteSkippedPaths(search, inventory, { file: inScope(globMatcher(pattern)), folder: inScope(folderMatcher(pattern)) });
}

export function glob(request: GlobRequest, call: Call): Promise<GlobResult> {
  const { pattern: given, path } = splitPattern(request, call.workspace.roots);
  if (given === "" || given.endsWith("/")) {
    throw new ToolError(
      "invalid_arguments",
      "glob finds files, not folders. End the pattern in * or **, or use list_files.",
    );
  }
  return runSearch({ path, include_ignored: request.include_ignored, onlyNames: true }, call, async (search) => {
    for (const { path, isFile } of search.scopes) if (!isFile) call.workspace.roots.require("search", path, {});
    const pattern = await readGlob(
      search,
      (scope) => [baseOf(scope)],
      (exists) => withLiteralNames(given, exists),
    );
    const found = await matchingFiles(search, pattern);
    const page = new Page<string>(request.offset, request.head_limit, call.budget);
    found.some((file) => page.add(file.path));
    for (const scope of search.scopes) {
      if (!scope.isFile) await noteWhatElseMatches(search, scope, pattern, found.length === 0);
    }
    if (page.items.length === 0 && page.pastTheEnd) search.notes.push(page.pastTheEnd);
    return { files: page.items, total: found.length, ...page.paging, notes: search.notes };
  });
}
