// The index's answers, cut down to what one search asked for. Undefined means that the search must walk.
import { devNull } from "node:os";
import { join } from "node:path";
import { typeMatcher } from "./file-types.ts";
import type { Matcher } from "./globs.ts";
import type { IndexedFile } from "./index/contents.ts";
import { requirementOf } from "./index/requirement.ts";
import { indexesOf, type RootIndex, trace } from "./index/root-index.ts";
import { matchingAmong } from "./judge.ts";
import type { Pattern } from "./pattern.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import { batchesOf, walkTo } from "./targets.ts";

/** Whether ripgrep takes a pattern for NUL depends on how it is given its files. */
const MAY_NAME_NUL = /\\[xuU]\{?0+(?![1-9a-fA-F])/;
const SURELY_VALID = /^[\w .,:=-]{0,200}$/;
/** A walk to a file takes longer arguments than naming it. */
const WALKED_AT_ONCE = 100;

function indexFor({ call, selection }: Search, { root }: Scope): RootIndex | undefined {
  return selection.include_ignored ? undefined : indexesOf(call.workspace).of(root);
}

function within(search: Search, scope: Scope, files: Iterable<IndexedFile>, wanted: Matcher): IndexedFile[] {
  const prefix = scope.path === scope.root ? "" : join(scope.path, "/");
  const kept: IndexedFile[] = [];
  for (const file of files) {
    if (wanted(file.path) && file.path.startsWith(prefix) && search.fitsGlob(scope, file.path)) kept.push(file);
  }
  return kept;
}

export async function indexedFiles(search: Search, scope: Scope, wanted: Matcher): Promise<IndexedFile[] | undefined> {
  const files = await indexFor(search, scope)?.files(scope.path);
  if (files) trace("listed the files");
  return files && within(search, scope, files, wanted);
}

/** Whether a file that may be binary has a match is for a walk to say. */
async function matchingInWalk(search: Search, pattern: Pattern, paths: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const batch of batchesOf(paths, WALKED_AT_ONCE, WALKED_AT_ONCE)) {
    found.push(...(await matchingAmong(search, pattern, batch, walkTo)));
  }
  return found;
}

export async function indexedCandidates(search: Search, scope: Scope, pattern: Pattern): Promise<string[] | undefined> {
  const index = indexFor(search, scope);
  if (!index || search.encoding || MAY_NAME_NUL.test(pattern.source)) return undefined;
  const { type } = search.selection;
  const ofType = type ? await typeMatcher(search, type) : () => true;
  const narrowed = ofType && (await index.narrow(scope.path, requirementOf(pattern)));
  if (!narrowed) return undefined;
  const files = within(search, scope, narrowed, ofType);
  trace(`narrowed to ${files.length} files`);
  // A bad pattern is refused even when there is nothing to search.
  if (files.length === 0 && !SURELY_VALID.test(pattern.source)) await matchingAmong(search, pattern, [devNull]);
  const pathsOf = (plain: boolean): string[] => files.filter((file) => file.plain === plain).map(({ path }) => path);
  return pathsOf(true).concat(await matchingInWalk(search, pattern, pathsOf(false)));
}
