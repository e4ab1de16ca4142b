// Chooses the files that a search has to look at. The index answers when it can, and otherwise ripgrep walks the
// folder. Both give the same final result, because ripgrep checks whatever the index picks.
import { devNull } from "node:os";
import { batchesOf, matchingAmong, matchingFilesIn, walkArguments } from "./batches.ts";
import { type IndexedFile, isPlainText } from "./index/content-index.ts";
import { indexesOf } from "./index/indexes.ts";
import { requirementOf } from "./index/required-text.ts";
import type { RootIndex } from "./index/root-index.ts";
import { trace } from "./index/trace.ts";
import { type Matcher, nameGlobOf } from "./path-matchers.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import { BINARY, depthFlags, ruleFlags } from "./walk.ts";

export interface Candidates {
  /** Sorted by path. Every file that matches is among them. */
  files: string[];
  /** True if ripgrep has already found a match in each file, as it has after a walk. */
  confirmed: boolean;
}

/** ripgrep accepts a pattern for NUL with named files but refuses it in a walk, so such a pattern skips the index. */
const MAY_NAME_NUL = /\\[xuU]\{?0+(?![1-9a-fA-F])/;
/** A pattern of only these characters is valid, so no ripgrep process is needed to check it. */
const SURELY_VALID = /^[\w .,:=-]{0,200}$/;
/** These batches are small because walking to a file takes longer arguments than naming it. */
const WALKED_AT_ONCE = 100;

/** The files that may match `pattern`, from every scope of the search. */
export async function candidatesFor(search: Search, pattern: Pattern): Promise<Candidates> {
  const parts: Candidates[] = [];
  for (const scope of search.scopes) parts.push(await candidatesIn(search, scope, pattern));
  const files = [...new Set(parts.flatMap((part) => part.files))].sort();
  return { files, confirmed: parts.every((part) => part.confirmed) };
}

/** Every file that matches `pattern`, sorted by path. */
export async function matchingFiles(search: Search, pattern: Pattern): Promise<string[]> {
  const { files, confirmed } = await candidatesFor(search, pattern);
  return confirmed ? files : matchingAmong(search, pattern, files);
}

export async function candidatesIn(search: Search, scope: Scope, pattern: Pattern): Promise<Candidates> {
  const { documents } = search;
  const plain = await plainCandidatesIn(search, scope, pattern);
  if (documents.size === 0) return plain;
  const matching = await matchingAmong(
    search,
    pattern,
    documents.searchable.filter((path) => search.selects(scope, path)),
  );
  return { ...plain, files: plain.files.filter((path) => !documents.has(path)).concat(matching) };
}

async function plainCandidatesIn(search: Search, scope: Scope, pattern: Pattern): Promise<Candidates> {
  const files = scope.isFile ? [scope.path] : await indexedCandidates(search, scope, pattern);
  if (files) return { files, confirmed: false };
  // An empty result counts the binary files, and the log names them at little cost. Not so with a type, which logs each
  // file that it drops, or with --multiline, which looks for a NUL only at a file's start.
  const logged = !pattern.multiline && typeFlags(search).length === 0 && !search.skippedAsBinary.has(scope);
  const binary = new Set<string>();
  const flags = ["--files-with-matches", ...(logged ? ["--debug"] : []), ...patternFlags(pattern)];
  const found = await walk(search, scope, flags, (entry) => binary.add(BINARY.exec(entry)?.[1] ?? ""));
  if (logged) search.skippedAsBinary.set(scope, binary);
  return { files: found, confirmed: true };
}

/** Lists the files of one scope that are `wanted`, in no order. A walk does not go deeper than `depth`. */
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

/** Has ripgrep walk a scope, and returns the paths that it prints, less those that `glob` or the policy excludes. */
async function walk(search: Search, scope: Scope, flags: string[], onLog?: (entry: string) => void): Promise<string[]> {
  search.walkedRoots.add(scope.root);
  const { roots } = search.call.workspace;
  const files: string[] = [];
  const rules = ruleFlags(search.selection.include_ignored);
  const collect = splitRecords("\0", (path) => {
    if (search.selects(scope, path) && !roots.policy.skips(path, false)) files.push(path);
  });
  await search.ripgrep([...flags, ...rules, ...typeFlags(search), "--", scope.path], collect, scope.root, onLog);
  return files;
}

/**
 * Lets ripgrep skip files that `glob` would drop. The glob is passed as a type, since `--glob` overrides ignore rules.
 */
function typeFlags({ type, selection: { glob = "" } }: Search): string[] {
  if (type) return type.flags;
  const names = nameGlobOf(glob);
  return names ? [`--type-add=named:${names}`, "--type=named"] : [];
}

/** Asks the index which files may match. Returns undefined if it cannot answer, and the search must walk. */
async function indexedCandidates(search: Search, scope: Scope, pattern: Pattern): Promise<string[] | undefined> {
  if (search.encoding || pattern.withBinary || MAY_NAME_NUL.test(pattern.source)) return undefined;
  const narrowed = await (await openIndex(search, scope))?.narrow(search, scope.path, requirementOf(pattern));
  if (!narrowed) return undefined;
  const files = within(search, scope, narrowed, (path) => !search.documents.has(path));
  trace(`narrowed to ${files.length} files`);
  // A bad pattern is refused even when there is nothing to search.
  if (files.length === 0 && !SURELY_VALID.test(pattern.source)) await matchingFilesIn(search, pattern, [devNull]);
  const pathsOf = (text: boolean): string[] =>
    files.filter((file) => isPlainText(file) === text).map(({ path }) => path);
  return pathsOf(true).concat(await matchingInWalk(search, pattern, pathsOf(false)));
}

/** Asks the index for its list of files. Returns undefined if it cannot answer, and the search must walk. */
async function indexedFiles(search: Search, scope: Scope, wanted: Matcher): Promise<IndexedFile[] | undefined> {
  const files = await indexFor(search, scope)?.files(search, scope.path);
  if (files) trace("listed the files");
  return files && within(search, scope, files, wanted);
}

export function indexFor({ call, selection }: Search, { root }: Scope): RootIndex | undefined {
  return selection.include_ignored ? undefined : indexesOf(call.workspace).of(root);
}

/**
 * Like `indexFor`, but waits for a stored index to be checked against the disk. That is quicker than reading the whole
 * root, though not than reading a part of it.
 */
export async function openIndex(search: Search, scope: Scope): Promise<RootIndex | undefined> {
  const { call, selection, signal } = search;
  if (scope.path === scope.root && !selection.glob && !selection.type && !selection.include_ignored) {
    indexesOf(call.workspace).start(scope.root, { onlyIfStored: true });
    const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
    await Promise.race([indexFor(search, scope)?.opened, stopped]);
    signal.throwIfAborted();
  }
  return indexFor(search, scope);
}

function within(search: Search, scope: Scope, files: Iterable<IndexedFile>, wanted: Matcher): IndexedFile[] {
  const kept: IndexedFile[] = [];
  for (const file of files) {
    if (wanted(file.path) && search.selects(scope, file.path)) kept.push(file);
  }
  return kept;
}

/**
 * ripgrep searches a binary file that is named but skips one that it walks to, so files that may be binary are walked
 * to.
 */
async function matchingInWalk(search: Search, pattern: Pattern, paths: string[]): Promise<string[]> {
  const found: string[] = [];
  for (const batch of batchesOf(paths, WALKED_AT_ONCE, WALKED_AT_ONCE)) {
    found.push(...(await matchingFilesIn(search, pattern, batch, walkArguments)));
  }
  return found;
}
