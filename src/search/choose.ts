// The first step of a search: which files there are, and which of them may match. The index answers when it can, and
// otherwise ripgrep walks the folder. Both give the same final result, because ripgrep checks whatever the index picks.
import { join } from "node:path";
import { tryStat } from "../files/lookup.ts";
import { pathFrom } from "../files/paths.ts";
import { headOf } from "../files/peek.ts";
import { abortable } from "../workspace/call.ts";
import { isBinaryToRipgrep } from "./file-kinds.ts";
import { isPlainText } from "./index/content-index.ts";
import { trace } from "./index/indexer.ts";
import { indexesOf } from "./index/indexes.ts";
import { requirementOf } from "./index/required-text.ts";
import type { RootIndex } from "./index/root-index.ts";
import { matchingAmong, matchingAsText, matchingInWalk, refuseIfInvalid, type TallyEntry, tallyIn } from "./match.ts";
import type { Misreading } from "./misreading.ts";
import { type ExistenceTest, globMatcher, nameGlobOf, type PathTest } from "./path-matchers.ts";
import { isRefusal, NUL, type Pattern, patternFlags, withAlternatives } from "./pattern.ts";
import { IgnoredButTracked } from "./repositories.ts";
import type { Scope, Search } from "./search.ts";
import { reportWalk, type WalkOptions, type WalkReport } from "./walk.ts";

export interface Listing extends WalkReport {
  /** The ignored files that git tracks. The walk did not look at them, so they are not in `files`. */
  tracked: string[];
}

export interface Candidates {
  /** Every file that matches is among them. */
  files: string[];
  /** True if ripgrep has already found a match in each file, as it has after a walk. */
  confirmed: boolean;
  /** The files that may be other than plain UTF-8, for the last step to look at. */
  suspects: string[];
}

/** ripgrep accepts a pattern for NUL with named files but refuses it in a walk, so such a pattern skips the index. */
const MAY_NAME_NUL = /\\[xuU]\{?0+(?![1-9a-fA-F])/;

export function indexFor({ workspace, selection }: Search, { root }: Scope): RootIndex | undefined {
  return selection.include_ignored ? undefined : indexesOf(workspace).of(root);
}

/**
 * Like `indexFor`, but waits for a stored index to be checked against the disk. That is quicker than reading the whole
 * root, though not than reading a part of it.
 */
export async function openIndex(search: Search, scope: Scope): Promise<RootIndex | undefined> {
  const { workspace, selection, signal } = search;
  if (scope.path === scope.root && !selection.glob && !selection.type && !selection.include_ignored) {
    indexesOf(workspace).start(scope.root, { onlyIfStored: true });
    await abortable(Promise.resolve(indexFor(search, scope)?.opened), signal);
  }
  return indexFor(search, scope);
}

async function walkScope(search: Search, scope: Scope, options: Omit<WalkOptions, "signal">): Promise<Listing> {
  const { workspace, signal, selection } = search;
  const report = await reportWalk(workspace, scope, { ...options, signal, includeIgnored: selection.include_ignored });
  for (const path of report.unreadable) search.unreadable.add(path);
  const tracked = new IgnoredButTracked(report.ignored, search.roots.policy.tracked);
  return { ...report, tracked: [...tracked.list().keys()] };
}

/** All that a walk of the scope meets, down to `depth`. One search makes each walk once. */
export function listingOf(search: Search, scope: Scope, depth = Number.POSITIVE_INFINITY): Promise<Listing> {
  const key = `${depth} ${scope.path}`;
  const listing = search.listings.get(key) ?? walkScope(search, scope, { depth });
  search.listings.set(key, listing);
  return listing;
}

/** The selected files of one scope that are `wanted`, in no order. A walk does not go deeper than `depth`. */
export async function filesIn(
  search: Search,
  scope: Scope,
  wanted: PathTest,
  depth?: number,
): Promise<{ path: string; mtimeMs?: number }[]> {
  if (scope.isFile) return wanted(scope.path) ? [{ path: scope.path }] : [];
  const isKept = (path: string): boolean => wanted(path) && search.selects(scope, path);
  const indexed = await indexFor(search, scope)?.files(search, scope.path);
  if (indexed) {
    trace("listed the files");
    const kept = [];
    for (const file of indexed) if (isKept(file.path)) kept.push(file);
    return kept;
  }
  search.walkedRoots.add(scope.root);
  const { files, tracked } = await listingOf(search, scope, depth);
  return files
    .concat(tracked)
    .filter((path) => isKept(path) && !search.roots.policy.skips(path, false))
    .map((path) => ({ path }));
}

/**
 * Calls `read` with a test of what exists, for a glob that starts from one of `basesOf` a scope. The scopes are listed
 * only if the disk cannot tell directly.
 */
export async function readGlob<T>(
  search: Search,
  basesOf: (scope: Scope) => string[],
  read: (exists: ExistenceTest) => T,
): Promise<T> {
  const paths: string[] = [];
  let needsPaths = false;
  const exists: ExistenceTest = (glob) => {
    // A folder that is empty or ignored is on the disk, though no file in it is listed.
    const name = glob.replace(/^\*\*\/|\\(.)/gs, "$1");
    if (search.scopes.flatMap(basesOf).some((base) => tryStat(join(base, name)))) return true;
    needsPaths ||= /[*?[{]|[^ -~]/.test(glob.replace(/\\./gs, ""));
    return [glob, `${glob}/**`].some((each) => paths.some(globMatcher(each)));
  };
  const first = read(exists);
  if (!needsPaths) return first;
  for (const scope of search.scopes) {
    const files = await filesIn(search, scope, (path) => path.includes("[") || path.includes("{"));
    for (const { path } of files) paths.push(...basesOf(scope).map((base) => pathFrom(base, path)));
  }
  return read(exists);
}

/** The files that may match `pattern`, sorted by path. `suspects` is complete only if there is a `misreading`. */
export async function candidatesFor(search: Search, pattern: Pattern, misreading?: Misreading): Promise<Candidates> {
  const parts: Candidates[] = [];
  for (const scope of search.scopes) parts.push(await candidatesIn(search, scope, pattern, misreading));
  return {
    files: [...new Set(parts.flatMap((part) => part.files))].sort(),
    confirmed: parts.every((part) => part.confirmed),
    suspects: parts.flatMap((part) => part.suspects),
  };
}

/** Every file that matches `pattern`, sorted by path. */
export async function matchingFiles(search: Search, pattern: Pattern): Promise<string[]> {
  const { files, confirmed } = await candidatesFor(search, pattern);
  return confirmed ? files : matchingAmong(search, pattern, files);
}

/** Each distinct text that `pattern` matches in the selected files, most frequent first. */
export async function tallyOf(search: Search, pattern: Pattern): Promise<TallyEntry[]> {
  return tallyIn(search, pattern, (await candidatesFor(search, pattern)).files);
}

/** As `candidatesFor`, for one scope and in no order. */
export async function candidatesIn(
  search: Search,
  scope: Scope,
  pattern: Pattern,
  misreading?: Misreading,
): Promise<Candidates> {
  const { documents } = search;
  const found = scope.isFile
    ? { files: [scope.path], confirmed: false, suspects: [scope.path] }
    : ((await askIndex(search, scope, pattern, misreading)) ?? (await scan(search, scope, pattern, misreading)));
  if (documents.size === 0) return found;
  const converted = documents.searchable.filter((path) => search.selects(scope, path));
  const matching = await matchingAmong(search, pattern, converted);
  return { ...found, files: found.files.filter((path) => !documents.has(path)).concat(matching) };
}

/** Returns undefined if the index cannot answer. */
async function askIndex(
  search: Search,
  scope: Scope,
  pattern: Pattern,
  misreading?: Misreading,
): Promise<Candidates | undefined> {
  if (search.encoding || MAY_NAME_NUL.test(pattern.source)) return undefined;
  const index = await openIndex(search, scope);
  const narrowed = await index?.narrow(search, scope.path, requirementOf(pattern));
  if (!index || !narrowed) return undefined;
  const suspects = misreading ? index.suspects(misreading.needs, misreading.isPossible) : [];
  const selected = narrowed.filter(({ path }) => !search.documents.has(path) && search.selects(scope, path));
  trace(`narrowed to ${selected.length} files`);
  if (selected.length === 0) await refuseIfInvalid(search, pattern);
  const pathsOf = (text: boolean): string[] =>
    selected.filter((file) => isPlainText(file) === text).map(({ path }) => path);
  const files = pathsOf(true).concat(await matchingInWalk(search, pattern, pathsOf(false)));
  return { files, confirmed: false, suspects };
}

/** Searches a scope without the index. The same scan finds the lines that are not UTF-8, since a second would take as long. */
async function scan(search: Search, scope: Scope, pattern: Pattern, misreading?: Misreading): Promise<Candidates> {
  search.walkedRoots.add(scope.root);
  const or = misreading?.isPossible ? [misreading.regex] : [];
  const types = MAY_NAME_NUL.test(pattern.source) ? [] : typeFlags(search);
  const { matching, withNul } = await searchByWalk(search, scope, withAlternatives(pattern, ...or), types).catch(
    (error) => {
      // ripgrep's reason must be about the pattern as the caller wrote it.
      if (!isRefusal(error)) throw error;
      return searchByWalk(search, scope, pattern, []);
    },
  );
  // With --multiline, a walk looks for a NUL only at a file's start.
  if (!pattern.multiline && !search.skippedAsBinary.has(scope)) search.skippedAsBinary.set(scope, new Set(withNul));
  const files = matching.filter((path) => !search.roots.policy.skips(path, false));
  return { files, confirmed: or.length === 0, suspects: or.length > 0 ? withNul.concat(files) : withNul };
}

/** The selected files that match, whether or not they are binary, in no order. An index has no such files, so it walks. */
export async function scanAsText(search: Search, pattern: Pattern): Promise<string[]> {
  const flags = ["--files-with-matches", "--text", ...search.encodingFlags, ...patternFlags(pattern)];
  let found: string[] = [];
  for (const scope of search.scopes) {
    const { files, tracked } = await walkScope(search, scope, { flags, types: typeFlags(search) });
    const isSelected = (path: string): boolean =>
      search.selects(scope, path) && !search.roots.policy.skips(path, false);
    found = found.concat(files.filter(isSelected), await matchingAsText(search, pattern, tracked.filter(isSelected)));
  }
  return found;
}

/** Lets ripgrep skip files that `glob` would drop. The glob is passed as a type, since `--glob` overrides ignore rules. */
function typeFlags({ type, selection: { glob = "" } }: Search): string[] {
  if (type) return type.flags;
  const names = nameGlobOf(glob);
  return names ? [`--type-add=named:${names}`, "--type=named"] : [];
}

/** Has ripgrep walk a scope, and then search the ignored files that git tracks. */
async function searchByWalk(
  search: Search,
  scope: Scope,
  pattern: Pattern,
  types: string[],
): Promise<{ matching: string[]; withNul: string[] }> {
  // The log names the binary files that a walk skips. Where there is no log, a NUL must count as a match.
  const orNul = withAlternatives(pattern, NUL);
  const matches = types.length > 0 ? [...patternFlags(orNul), "--text"] : patternFlags(pattern);
  const flags = ["--files-with-matches", ...search.encodingFlags, ...matches];
  const listing = await walkScope(search, scope, { flags, types });
  const [walked = [], binary = [], tracked = []] = [listing.files, listing.binary, listing.tracked].map((paths) =>
    paths.filter((path) => search.selects(scope, path) && !search.documents.has(path)),
  );
  const [sure, unsure]: [string[], string[]] = types.length > 0 ? [[], walked] : [walked, []];
  const found = unsure.concat(await matchingAsText(search, orNul, tracked));
  const withNul = await matchingAsText(search, { source: NUL }, found);
  const mayBeText = withNul.filter((path) => search.encoding || !isBinaryToRipgrep(headOf(path) ?? Buffer.of()));
  const despiteNul = await matchingInWalk(search, { ...pattern, or: [] }, mayBeText);
  const plain = new Set(found).difference(new Set(withNul));
  return { matching: [...sure, ...plain, ...despiteNul], withNul: binary.concat(withNul) };
}
