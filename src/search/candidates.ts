// Chooses the files that a search has to look at. The index answers when it can, and otherwise ripgrep walks the
// folder. Both give the same final result, because ripgrep checks whatever the index picks.
import { devNull } from "node:os";
import { ToolError } from "../errors.ts";
import { headOf } from "../files/peek.ts";
import { batchesOf, matchingAmong, matchingAsText, matchingFilesIn, walkArguments } from "./batches.ts";
import { isBinaryToRipgrep } from "./file-kinds.ts";
import type { Gaps } from "./gaps.ts";
import { isPlainText } from "./index/content-index.ts";
import { requirementOf } from "./index/required-text.ts";
import { trace } from "./index/trace.ts";
import { nameGlobOf } from "./path-matchers.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import type { Scope } from "./scope.ts";
import { openIndex, selectedInIndex, walkScope } from "./scope-files.ts";
import type { Search } from "./search.ts";

export interface Candidates {
  /** Sorted by path. Every file that matches is among them. */
  files: string[];
  /** True if ripgrep has already found a match in each file, as it has after a walk. */
  confirmed: boolean;
}

/** The files that a scan found to match, and those in which it met a NUL. */
interface Scanned {
  matching: string[];
  withNul: string[];
}

const NUL = "\\x00";
/** ripgrep accepts a pattern for NUL with named files but refuses it in a walk, so such a pattern skips the index. */
const MAY_NAME_NUL = /\\[xuU]\{?0+(?![1-9a-fA-F])/;
/** A pattern of only these characters is valid, so no ripgrep process is needed to check it. */
const SURELY_VALID = /^[\w .,:=-]{0,200}$/;
/** These batches are small because walking to a file takes longer arguments than naming it. */
const WALKED_AT_ONCE = 100;

/** The files that may match `pattern`, from every scope of the search. `gaps` is told of those that may be misread. */
export async function candidatesFor(search: Search, pattern: Pattern, gaps?: Gaps): Promise<Candidates> {
  const parts: Candidates[] = [];
  for (const scope of search.scopes) parts.push(await candidatesIn(search, scope, pattern, gaps));
  const files = [...new Set(parts.flatMap((part) => part.files))].sort();
  return { files, confirmed: parts.every((part) => part.confirmed) };
}

/** Every file that matches `pattern`, sorted by path. */
export async function matchingFiles(search: Search, pattern: Pattern, gaps?: Gaps): Promise<string[]> {
  const { files, confirmed } = await candidatesFor(search, pattern, gaps);
  return confirmed ? files : matchingAmong(search, pattern, files);
}

export async function candidatesIn(search: Search, scope: Scope, pattern: Pattern, gaps?: Gaps): Promise<Candidates> {
  const { documents } = search;
  const plain = await plainCandidatesIn(search, scope, pattern, gaps);
  if (documents.size === 0) return plain;
  const matching = await matchingAmong(
    search,
    pattern,
    documents.searchable.filter((path) => search.selects(scope, path)),
  );
  return { ...plain, files: plain.files.filter((path) => !documents.has(path)).concat(matching) };
}

async function plainCandidatesIn(search: Search, scope: Scope, pattern: Pattern, gaps?: Gaps): Promise<Candidates> {
  if (scope.isFile) gaps?.suspect([scope.path], [scope.path]);
  const known = scope.isFile ? [scope.path] : await indexedCandidates(search, scope, pattern, gaps);
  if (known) return { files: known, confirmed: false };
  search.walkedRoots.add(scope.root);
  // The same scan finds the lines that are not UTF-8, since a second one would take as long again.
  const or = gaps?.checksEncoding ? [gaps.misreading.regex] : [];
  const types = MAY_NAME_NUL.test(pattern.source) ? [] : typeFlags(search);
  const { matching, withNul } = await scan(search, scope, { ...pattern, or }, types).catch((error) => {
    // ripgrep's reason must be about the pattern as the caller wrote it.
    if (!(error instanceof ToolError && error.code === "invalid_arguments")) throw error;
    return scan(search, scope, pattern, []);
  });
  // With --multiline, a walk looks for a NUL only at a file's start.
  if (!pattern.multiline && !search.skippedAsBinary.has(scope)) search.skippedAsBinary.set(scope, new Set(withNul));
  const files = matching.filter((path) => !search.call.workspace.roots.policy.skips(path, false));
  gaps?.suspect(or.length > 0 ? withNul.concat(files) : withNul, files);
  return { files, confirmed: or.length === 0 };
}

/**
 * Lets ripgrep skip files that `glob` would drop. The glob is passed as a type, since `--glob` overrides ignore rules.
 */
function typeFlags({ type, selection: { glob = "" } }: Search): string[] {
  if (type) return type.flags;
  const names = nameGlobOf(glob);
  return names ? [`--type-add=named:${names}`, "--type=named"] : [];
}

/** Has ripgrep walk a scope, and then search the ignored files that git tracks. */
async function scan(search: Search, scope: Scope, pattern: Pattern, types: string[]): Promise<Scanned> {
  const alone = { ...pattern, or: [] };
  // The log names the binary files that a walk skips. Where there is no log, a NUL must count as a match.
  const orNul = { ...pattern, or: [...(pattern.or ?? []), NUL] };
  const logged = { ...pattern, withBinary: pattern.withBinary && MAY_NAME_NUL.test(pattern.source) };
  const matches = types.length > 0 ? [...patternFlags(orNul), "--text"] : patternFlags(logged);
  const flags = ["--files-with-matches", ...search.encodingFlags, ...matches];
  const listing = await walkScope(search, scope, { flags, types });
  const [walked = [], binary = [], tracked = []] = [listing.files, listing.binary, listing.tracked].map((paths) =>
    paths.filter((path) => search.selects(scope, path) && !search.documents.has(path)),
  );
  const [sure, unsure]: [string[], string[]] = types.length > 0 ? [[], walked] : [walked, []];
  const found = unsure.concat(await matchingAsText(search, orNul, tracked));
  const withNul = await matchingAsText(search, { source: NUL }, found);
  const isSkipped = (path: string): boolean => !search.encoding && isBinaryToRipgrep(headOf(path) ?? Buffer.of());
  const despiteNul = pattern.withBinary
    ? await matchingAsText(search, alone, binary.concat(withNul))
    : await matchingInWalk(
        search,
        alone,
        withNul.filter((path) => !isSkipped(path)),
      );
  const plain = new Set(found).difference(new Set(withNul));
  return { matching: [...sure, ...plain, ...despiteNul], withNul: binary.concat(withNul) };
}

/** Asks the index which files may match. Returns undefined if it cannot answer, and the search must walk. */
async function indexedCandidates(
  search: Search,
  scope: Scope,
  pattern: Pattern,
  gaps?: Gaps,
): Promise<string[] | undefined> {
  if (search.encoding || pattern.withBinary || MAY_NAME_NUL.test(pattern.source)) return undefined;
  const index = await openIndex(search, scope);
  const narrowed = await index?.narrow(search, scope.path, requirementOf(pattern));
  if (!index || !narrowed) return undefined;
  const files = selectedInIndex(search, scope, narrowed, (path) => !search.documents.has(path));
  trace(`narrowed to ${files.length} files`);
  // A bad pattern is refused even when there is nothing to search.
  if (files.length === 0 && !SURELY_VALID.test(pattern.source)) await matchingFilesIn(search, pattern, [devNull]);
  const pathsOf = (text: boolean): string[] =>
    files.filter((file) => isPlainText(file) === text).map(({ path }) => path);
  const candidates = pathsOf(true).concat(await matchingInWalk(search, pattern, pathsOf(false)));
  gaps?.suspect(index.suspects(gaps.misreading.needs, gaps.checksEncoding), candidates);
  return candidates;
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
