// Which files a search has to look at.
import { type Matcher, nameGlobOf } from "./globs.ts";
import { indexesOf } from "./index/root-index.ts";
import { indexedCandidates, indexedFiles } from "./indexed.ts";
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

const START_DELAY_MS = 5;

/** Spares ripgrep the files that `glob` will drop. It goes as a type, since `--glob` would override ignore rules. */
function typeFlags({ selection: { type, glob = "" } }: Search): string[] {
  if (type) return [`--type=${type}`];
  const names = nameGlobOf(glob);
  return names ? [`--type-add=named:${names}`, "--type=named"] : [];
}

/** The index starts once this search is over, so that the first search does not share the cores with it. */
function indexAfter({ call: { workspace }, signal }: Search, { root }: Scope): void {
  if (!workspace.settings.index) return;
  signal.addEventListener("abort", () => setTimeout(() => indexesOf(workspace).start(root), START_DELAY_MS).unref());
}

async function walk(search: Search, scope: Scope, flags: string[]): Promise<string[]> {
  indexAfter(search, scope);
  const { roots } = search.call.workspace;
  const files: string[] = [];
  const rules = search.selection.include_ignored ? [SKIP_GIT, "--no-ignore"] : [SKIP_GIT];
  const collect = splitRecords("\0", (path) => {
    if (search.fitsGlob(scope, path) && !roots.denies(path, false)) files.push(path);
  });
  await search.ripgrep([...flags, ...rules, ...typeFlags(search), "--", scope.path], collect, scope.root);
  return files;
}

/** The files of one scope that are `wanted`, in no order. None of those lies deeper than `depth`. */
export async function filesIn(
  search: Search,
  scope: Scope,
  wanted: Matcher,
  depth = Number.POSITIVE_INFINITY,
): Promise<{ path: string; mtimeMs?: number }[]> {
  const indexed = scope.isFile ? undefined : await indexedFiles(search, scope, wanted);
  if (indexed) return indexed;
  const paths = scope.isFile ? [scope.path] : await walk(search, scope, ["--files", ...depthFlags(depth)]);
  return paths.filter(wanted).map((path) => ({ path }));
}

async function candidatesIn(search: Search, scope: Scope, pattern: Pattern): Promise<Candidates> {
  const files = scope.isFile ? [scope.path] : await indexedCandidates(search, scope, pattern);
  if (files) return { files, confirmed: false };
  return { files: await walk(search, scope, ["--files-with-matches", ...patternFlags(pattern)]), confirmed: true };
}

export async function candidatesFor(search: Search, pattern: Pattern): Promise<Candidates> {
  const parts: Candidates[] = [];
  for (const scope of search.scopes) parts.push(await candidatesIn(search, scope, pattern));
  const files = [...new Set(parts.flatMap((part) => part.files))].sort();
  return { files, confirmed: parts.every((part) => part.confirmed) };
}
