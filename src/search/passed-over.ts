// Finds what a search passed over, so that an empty result can name the causes that applied. The index already knows
// most of it. Without the index, the folder is listed again.
import { basename, join } from "node:path";
import { isTextWithNuls } from "../text/binary.ts";
import { isWithin, pathFrom } from "../workspace/paths/paths.ts";
import { batchesOf, fileArguments, matchingFilesIn } from "./batches.ts";
import { indexFor } from "./candidates.ts";
import { hasConvertedText, headOf, isDocument } from "./file-kinds.ts";
import type { IndexedFile } from "./index/content-index.ts";
import { requirementOf } from "./index/required-text.ts";
import type { Pattern } from "./pattern.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";
import { foldersFrom, reportWalk } from "./walk.ts";

/** What a walk of one scope meets. */
export interface Inventory {
  /** The files that are not ignored. Those from the index say what they hold. */
  files: Iterable<Pick<IndexedFile, "path"> & Partial<IndexedFile>>;
  /** If this is present, the other files are known to be plain text. */
  unusual?: IndexedFile[];
  ignored: string[];
  links: string[];
}

/** The selected files whose text was not searched. */
export interface Unsearched {
  documents: string[];
  binary: string[];
  /** The binary files that are text apart from their NULs, and that match. */
  matchingWithNul: string[];
}

async function walkedInventory({ call, signal, selection }: Search, scope: Scope, depth: number): Promise<Inventory> {
  const { roots } = call.workspace;
  const { files, ignored } = await reportWalk(call.workspace, scope, depth, signal, selection.include_ignored);
  const enters = (folder: string): boolean =>
    folder === scope.path || (!ignored.has(folder) && pathFrom(scope.path, folder).split("/").length < depth);
  // ripgrep's log leaves out the links that lead to folders.
  const links: string[] = [];
  for (const [folder, children] of foldersFrom(scope.path, enters)) {
    for (const child of children) if (child.isSymbolicLink()) links.push(join(folder, child.name));
    await call.pace(0, 1);
    signal.throwIfAborted();
  }
  return {
    files: files.filter((path) => !roots.policy.skips(path, false)).map((path) => ({ path })),
    ignored: [...ignored],
    links: links.filter((path) => !ignored.has(path)),
  };
}

export async function inventoryOf(search: Search, scope: Scope, depth = Number.POSITIVE_INFINITY): Promise<Inventory> {
  const found =
    (await indexFor(search, scope)?.inventory(search, scope.path)) ?? (await walkedInventory(search, scope, depth));
  const inScope = (path: string): boolean => isWithin(scope.path, path) && basename(path) !== ".git";
  return { ...found, ignored: found.ignored.filter(inScope), links: found.links.filter(inScope) };
}

/** Searches files whether or not they are binary. */
async function matchingAsText(
  search: Search,
  pattern: Pattern,
  files: string[],
  flags: string[] = [],
): Promise<string[]> {
  const toArguments = (batch: string[]): string[] => ["--text", ...flags, ...fileArguments(batch)];
  const found: string[][] = [];
  for (const batch of batchesOf(files)) found.push(await matchingFilesIn(search, pattern, batch, toArguments));
  return found.flat();
}

export async function unsearchedIn(
  search: Search,
  scope: Scope,
  { files, unusual }: Inventory,
  pattern: Pattern,
): Promise<Unsearched> {
  const index = search.encoding ? undefined : indexFor(search, scope);
  const documents: string[] = [];
  const binary: string[] = [];
  const withNul: string[] = [];
  const unknown: string[] = [];
  for (const { path, content } of (index && unusual) ?? files) {
    if (!search.selects(scope, path)) continue;
    const known = index ? content : undefined;
    if (search.documents.has(path) || (isDocument(path) && hasConvertedText(path))) documents.push(path);
    else if (known === "binary") binary.push(path);
    else (known === "with NUL" ? withNul : unknown).push(path);
  }
  const skipped = search.skippedAsBinary.get(scope);
  const found = skipped
    ? unknown.filter((path) => skipped.has(path))
    : await matchingAsText(search, { source: "\\x00" }, unknown);
  for (const path of found) {
    const head = headOf(path);
    (head && isTextWithNuls([head], { isCut: true }) ? withNul : binary).push(path);
    await search.call.pace(0, 1);
  }
  const narrowed = withNul.length > 0 ? await index?.narrow(search, scope.path, requirementOf(pattern)) : undefined;
  const mayMatch = narrowed && new Set(narrowed.map(({ path }) => path));
  const matchingWithNul = await matchingAsText(
    search,
    pattern,
    withNul.filter((path) => mayMatch?.has(path) ?? true),
  );
  return { documents, binary: binary.concat(withNul), matchingWithNul };
}

/** The selected text files that have a line which is not valid UTF-8. */
export function notUtf8In(
  search: Search,
  scope: Scope,
  { files }: Inventory,
  { documents, binary }: Unsearched,
): Promise<string[]> {
  const notText = new Set([...documents, ...binary]);
  const paths: string[] = [];
  for (const { path, content } of files) {
    if (content !== "ascii" && !notText.has(path) && search.selects(scope, path)) paths.push(path);
  }
  return matchingAsText(search, { source: "^.*$" }, paths, ["--invert-match"]);
}
