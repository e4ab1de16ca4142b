// Finds what a search passed over, so that an empty result can name the causes that applied. The index already knows
// most of it. Without the index, the folder is listed again.
import { basename, join } from "node:path";
import { tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { matchingAsText } from "./batches.ts";
import { hasConvertedText, isDocument } from "./file-kinds.ts";
import { type IndexedFile, isPlainText } from "./index/content-index.ts";
import type { Scope } from "./scope.ts";
import { indexFor, walkScope } from "./scope-files.ts";
import type { Search } from "./search.ts";
import { withoutTracked } from "./tracked-files.ts";
import { foldersFrom } from "./walk.ts";

/** What a walk of one scope meets. */
export interface Inventory {
  /** The files that are not ignored. Those from the index say what they hold. */
  files: Iterable<Pick<IndexedFile, "path"> & Partial<IndexedFile>>;
  /** If this is present, the other files are known to be plain text. */
  unusual?: IndexedFile[];
  ignored: string[];
  links: string[];
  workTrees: string[];
}

/** The selected files whose text was not searched. */
export interface Unsearched {
  documents: string[];
  binary: string[];
}

async function walkedInventory(search: Search, scope: Scope, depth: number): Promise<Inventory> {
  const { call, signal } = search;
  const { roots } = call.workspace;
  const { files, tracked, ignored, workTrees } = await walkScope(search, scope, { depth });
  const skipped = new Set(ignored.concat(workTrees));
  const enters = (folder: string): boolean =>
    folder === scope.path || (!skipped.has(folder) && pathFrom(scope.path, folder).split("/").length < depth);
  // ripgrep's log leaves out the links that lead to folders.
  const links: string[] = [];
  for (const [folder, children] of foldersFrom(scope.path, enters)) {
    for (const child of children) if (child.isSymbolicLink()) links.push(join(folder, child.name));
    await call.pace(0, 1);
    signal.throwIfAborted();
  }
  return {
    files: files
      .concat(tracked)
      .filter((path) => !roots.policy.skips(path, false))
      .map((path) => ({ path })),
    ignored: withoutTracked(ignored, tracked),
    links: links.filter((path) => !skipped.has(path)),
    workTrees,
  };
}

export async function inventoryOf(search: Search, scope: Scope, depth = Number.POSITIVE_INFINITY): Promise<Inventory> {
  const found =
    (await indexFor(search, scope)?.inventory(search, scope.path)) ?? (await walkedInventory(search, scope, depth));
  const inScope = (path: string): boolean => isWithin(scope.path, path) && basename(path) !== ".git";
  const [ignored, links, workTrees] = [
    found.ignored.filter(inScope),
    found.links.filter(inScope),
    found.workTrees.filter(inScope),
  ];
  return { ...found, ignored, links, workTrees };
}

export async function unsearchedIn(search: Search, scope: Scope, { files, unusual }: Inventory): Promise<Unsearched> {
  const indexed = search.encoding ? undefined : unusual;
  const documents: string[] = [];
  const binary: string[] = [];
  const unknown: string[] = [];
  for (const file of indexed ?? files) {
    const { path } = file;
    if (!search.selects(scope, path)) continue;
    if (search.documents.has(path) || (isDocument(path) && hasConvertedText(path))) documents.push(path);
    else if (!indexed || !file.content) unknown.push(path);
    else if (!isPlainText(file)) binary.push(path);
  }
  const skipped = search.skippedAsBinary.get(scope);
  const found = skipped
    ? unknown.filter((path) => skipped.has(path))
    : await matchingAsText(search, { source: "\\x00" }, unknown);
  return { documents, binary: binary.concat(found) };
}

/**
 * How many secrets and hidden files fit the search, whatever they hold. One that is ignored counts too, as `.env` usually
 * is, unless its whole folder is.
 */
export async function countProtected(search: Search): Promise<number> {
  const { policy } = search.call.workspace.roots;
  const paths = new Set<string>();
  for (const scope of search.scopes.filter(({ isFile }) => !isFile)) {
    const { files, tracked, ignored } = await walkScope(search, scope, {});
    for (const path of files.concat(tracked, ignored)) {
      const isProtected = policy.skips(path, false)
        ? policy.ruleHiding(path, false)?.name === "hidden"
        : !search.mayOpen(scope, path);
      if (isProtected && search.fits(scope, path) && tryStat(path)?.isFile()) paths.add(path);
    }
  }
  return paths.size;
}
