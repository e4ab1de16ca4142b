import { basename, dirname, join, sep } from "node:path";
import { ToolError } from "../../errors.ts";
import { entriesIn, lstatIfPresent, namesIn, realPath } from "../../files/lookup.ts";
import { pathFrom } from "../../files/paths.ts";
import { nearNames } from "../../text/wording.ts";
import type { Roots } from "./roots.ts";

/** These keep the search for a misplaced name to some tens of milliseconds, however large the root is. */
const MAX_FOLDERS_SEARCHED = 2000;
const MAX_ENTRIES_SEARCHED = 30_000;
const MAX_PARTS_COMPARED = 8;
const MAX_SAME_NAMED = 3;
/** A selector or a member, a query, or a symbol after a file's extension. */
const SUFFIX = /(:|\?\w+=|(?<=\.\w+)#).*/s;
const NOT_SEARCHED = /^(\.(git|hg|svn|venv|cache)|node_modules|__pycache__)$/;

/** Removes the differences that are hard to see or type: Unicode form, no-break spaces and curly apostrophes. */
function foldName(name: string): string {
  return name
    .normalize("NFC")
    .replace(/[\u00a0\u2007\u202f]/g, " ")
    .replace(/[\u2018\u2019\u02bc]/g, "'");
}

/** The one existing path that looks just like this missing one, if there is exactly one. */
export function lookAlike(path: string): string | undefined {
  if (lstatIfPresent(path)) return path;
  const folder = lookAlike(dirname(path));
  if (!folder) return undefined;
  const exact = join(folder, basename(path));
  if (lstatIfPresent(exact)) return exact;
  const wanted = foldName(basename(path));
  const [only, another] = namesIn(folder).filter((name) => foldName(name) === wanted);
  return only && !another ? join(folder, only) : undefined;
}

/** The outermost part of a missing path that does not exist. */
export function firstMissing(path: string): string {
  let missing = path;
  while (!lstatIfPresent(dirname(missing))) missing = dirname(missing);
  return missing;
}

/**
 * Paths that end in the last of `parts` in any letter case, found breadth first under each of `starts` in turn. Those
 * that end exactly in more of `parts` come first.
 */
function sameNamed(parts: string[], starts: string[], roots: Roots): string[] {
  const name = parts.at(-1)?.normalize("NFC").toLowerCase();
  const found: string[] = [];
  const visited = new Set<string>();
  let entriesLeft = MAX_ENTRIES_SEARCHED;
  for (const start of starts) {
    const queue = [start];
    for (const folder of queue) {
      if (entriesLeft <= 0 || visited.size >= MAX_FOLDERS_SEARCHED) break;
      if (visited.has(folder) || roots.denies(folder, true)) continue;
      visited.add(folder);
      for (const entry of entriesIn(folder)) {
        entriesLeft--;
        const isFolder = entry.isDirectory();
        if (isFolder && !NOT_SEARCHED.test(entry.name)) queue.push(join(folder, entry.name));
        if (entry.name.normalize("NFC").toLowerCase() !== name) continue;
        if (!roots.denies(join(folder, entry.name), isFolder)) found.push(join(folder, entry.name));
      }
    }
  }
  const sharedParts = (path: string): number =>
    parts.filter((_, index) => path.endsWith(sep + parts.slice(index).join(sep))).length;
  return found.sort((a, b) => sharedParts(b) - sharedParts(a)).slice(0, MAX_SAME_NAMED);
}

/** The error for a missing path. It suggests names like its first missing component, and its own name elsewhere. */
export function notFound(path: string, roots: Roots): ToolError {
  roots.requireRootOf(path);
  const missing = firstMissing(path);
  const folder = realPath(dirname(missing));
  const parts = pathFrom(dirname(missing), path).replace(SUFFIX, "").split("/");
  const isFolder = (near: string): boolean => lstatIfPresent(near)?.isDirectory() ?? false;
  const readable = roots.canRead(folder);
  const similar = nearNames(parts[0] ?? "", readable ? namesIn(folder) : [])
    .map((name) => join(folder, name))
    .filter((near) => !roots.denies(near, isFolder(near)));
  const elsewhere = readable ? sameNamed(parts.slice(-MAX_PARTS_COMPARED), [folder, roots.first], roots) : [];
  const ranked = [...similar.filter((near) => !isFolder(near)), ...elsewhere, ...similar];
  const suggestions = [...new Set(ranked)].filter((near) => near !== missing);
  const nextStep = suggestions.length
    ? `Did you mean ${suggestions.map((near) => roots.show(near)).join(" or ")}?`
    : "Find it with glob or list_files.";
  return new ToolError("not_found", `${roots.show(path)} does not exist. ${nextStep}`, { path, suggestions });
}
