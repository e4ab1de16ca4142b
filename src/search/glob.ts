// A glob: list the files of each scope, keep those that match, page them newest first, and explain what else matches.

import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { ToolError } from "../errors.ts";
import { foldersFrom, realPath, tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { Page } from "../text/page.ts";
import type { Call } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { filesIn, readGlob } from "./choose.ts";
import { type Inventory, inventoryOf, nameFirstFew, noteSkippedPaths } from "./explain.ts";
import { finishPage, type Paged, type PageRequest, pageOptions } from "./page.ts";
import { folderMatcher, globMatcher, longestLiteral, type PathTest, withLiteralNames } from "./path-matchers.ts";
import { runSearch, type Scope, type Search } from "./search.ts";

interface GlobRequest extends PageRequest {
  pattern: string;
  path?: string;
  include_ignored?: boolean;
}

interface GlobResult extends Paged {
  files: string[];
  total: number;
  notes: string[];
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
  const leavesScope =
    fromTop ||
    names.includes("..") ||
    (count > 0 && leadsThroughLink(start(count), roots.absolute(path ?? "."), roots));
  return leavesScope ? { path: start(count), pattern: names.slice(count).join("/") } : { pattern, path };
}

function depthOf(pattern: string): number {
  return pattern.includes("**") ? Number.POSITIVE_INFINITY : pattern.split("/").length;
}

function baseOf({ path, isFile }: Scope): string {
  return isFile ? dirname(path) : path;
}

async function newestMatches(search: Search, pattern: string): Promise<string[]> {
  const matches = globMatcher(pattern);
  const depth = depthOf(pattern);
  // Testing for the literal first saves making a relative path for each file of the index.
  const literal = longestLiteral(pattern);
  const found: { path: string; modifiedAt: number }[] = [];
  for (const scope of search.scopes) {
    const base = baseOf(scope);
    const wanted = (path: string): boolean => path.includes(literal) && matches(pathFrom(base, path));
    const files = await filesIn(search, scope, wanted, depth);
    for (const { path, mtimeMs } of files) {
      found.push({ path, modifiedAt: mtimeMs ?? tryStat(path)?.mtimeMs ?? 0 });
      if (mtimeMs === undefined) await search.pace();
    }
  }
  return found.sort((a, b) => b.modifiedAt - a.modifiedAt || (a.path < b.path ? -1 : 1)).map(({ path }) => path);
}

/** The folders that match a pattern. With `**`, they are taken from the paths of `files`. */
function matchingFolders(search: Search, scope: Scope, pattern: string, files: Inventory["files"]): string[] {
  const { roots } = search;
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
    (matches: PathTest): PathTest =>
    (path) =>
      matches(pathFrom(scope.path, path));
  noteSkippedPaths(search, inventory, { file: inScope(globMatcher(pattern)), folder: inScope(folderMatcher(pattern)) });
}

export function globFiles(request: GlobRequest, call: Call): Promise<GlobResult> {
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
    const found = await newestMatches(search, pattern);
    const page = new Page(pageOptions<string>(request, call.budget)).fill(found);
    for (const scope of search.scopes) {
      if (!scope.isFile) await noteWhatElseMatches(search, scope, pattern, found.length === 0);
    }
    return { files: page.items, total: found.length, ...finishPage(page, search.notes), notes: search.notes };
  });
}
