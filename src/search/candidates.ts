// Which files a search has to look at.
import { nameGlobOf } from "./globs.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import { depthFlags, SKIP_GIT } from "./survey.ts";

export interface Candidates {
  /** In order. Every file that matches is among them. */
  files: string[];
  /** Whether each of them is known to match. */
  confirmed: boolean;
}

/** Spares ripgrep the files that `glob` will drop. It goes as a type, since `--glob` would override ignore rules. */
function typeFlags({ selection: { type, glob = "" } }: Search): string[] {
  if (type) return [`--type=${type}`];
  const names = nameGlobOf(glob);
  return names ? [`--type-add=named:${names}`, "--type=named"] : [];
}

async function walk(search: Search, scope: Scope, flags: string[]): Promise<string[]> {
  const files: string[] = [];
  const rules = search.selection.include_ignored ? [SKIP_GIT, "--no-ignore"] : [SKIP_GIT];
  const collect = splitRecords("\0", (path) => search.admits(scope, path) && files.push(path));
  await search.ripgrep([...flags, "--null", ...rules, ...typeFlags(search), "--", scope.path], collect, scope.root);
  return files;
}

/** The files of one scope, in no order. Some may lie deeper than `depth`. */
export async function filesIn(search: Search, scope: Scope, depth = Number.POSITIVE_INFINITY): Promise<string[]> {
  return scope.isFile ? [scope.path] : walk(search, scope, ["--files", ...depthFlags(depth)]);
}

async function candidatesIn(search: Search, scope: Scope, pattern: Pattern): Promise<Candidates> {
  if (scope.isFile) return { files: [scope.path], confirmed: false };
  return { files: await walk(search, scope, ["--files-with-matches", ...patternFlags(pattern)]), confirmed: true };
}

export async function candidatesFor(search: Search, pattern: Pattern): Promise<Candidates> {
  const parts: Candidates[] = [];
  for (const scope of search.scopes) parts.push(await candidatesIn(search, scope, pattern));
  const files = [...new Set(parts.flatMap((part) => part.files))].sort();
  return { files, confirmed: parts.every((part) => part.confirmed) };
}
