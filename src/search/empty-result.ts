// The notes of an empty result. A model believes what it is told, so each note names a cause that did apply.

import { entriesIn, realPath, tryStat } from "../files/lookup.ts";
import { counted, quoted } from "../text/wording.ts";
import type { Gaps } from "./gaps.ts";
import { type Inventory, inventoryOf, unsearchedIn } from "./passed-over.ts";
import type { Matcher } from "./path-matchers.ts";
import type { Scope } from "./scope.ts";
import type { Search } from "./search.ts";

const MAX_NAMED = 3;
/** The tools that search, but take neither `include_ignored` nor `documents`. */
const WITHOUT_SEARCH_OPTIONS = ["replace_in_files", "find_symbol", "read_file"];

/** Which paths a search would have wanted, had it not passed over them. */
export interface Wanted {
  file: Matcher;
  /** Whether a wanted file could be somewhere under this folder. */
  folder: Matcher;
}

/** Names the first few paths that pass `test`, shortest first. Gives "" if none does. */
export function nameFirstFew(search: Search, paths: string[], test: Matcher = () => true): string {
  const sorted = paths.toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const first = [
    ...sorted
      .values()
      .filter(test)
      .take(MAX_NAMED + 1),
  ];
  const shown = first.map((path) => search.show(path));
  return shown.slice(0, MAX_NAMED).join(", ") + (first.length > MAX_NAMED ? " and more" : "");
}

/** Notes the ignored paths, symlinks and work trees that stood where a wanted file could be. */
export function noteSkippedPaths(search: Search, { ignored, links, workTrees }: Inventory, wanted: Wanted): void {
  const { roots } = search.call.workspace;
  const mattered = (path: string): boolean => {
    const stats = tryStat(path, { follow: true });
    if (!stats || roots.policy.skips(path, stats.isDirectory())) return false;
    if (roots.policy.skips(realPath(path), stats.isDirectory())) return false;
    return stats.isDirectory()
      ? wanted.folder(path) && entriesIn(path).length > 0
      : stats.isFile() && wanted.file(path);
  };
  const mayMatter = (path: string): boolean => wanted.file(path) || wanted.folder(path);
  const hidden = nameFirstFew(search, ignored.filter(mayMatter), mattered);
  const nextStep = WITHOUT_SEARCH_OPTIONS.includes(search.call.tool) ? "Name" : "Pass include_ignored: true, or name";
  if (hidden) search.notes.push(`Ignore rules hid ${hidden}. ${nextStep} one as path.`);
  const linked = nameFirstFew(search, links.filter(mayMatter), mattered);
  if (linked) search.notes.push(`Symlinks were not followed: ${linked}. Name one as path.`);
  const others = nameFirstFew(search, workTrees.filter(wanted.folder), mattered);
  if (others) search.notes.push(`Other work trees were left out: ${others}. Name one as path.`);
}

function noteDocuments(search: Search, documents: string[]): void {
  if (documents.length === 0 || search.selection.documents || search.documents.size > 0) return;
  const nextStep = WITHOUT_SEARCH_OPTIONS.includes(search.call.tool) ? "Use grep with" : "Pass";
  search.notes.push(
    `Passed over ${counted(documents.length, "document")} (${nameFirstFew(search, documents)}). ${nextStep} documents: true to search their text.`,
  );
}

async function noteUnsearched(search: Search, scope: Scope, inventory: Inventory, gaps: Gaps): Promise<void> {
  const { documents, binary } = await unsearchedIn(search, scope, inventory);
  noteDocuments(search, documents);
  const count = scope.isFile || gaps.pattern.withBinary ? 0 : binary.filter((path) => !gaps.named.has(path)).length;
  if (count > 0) search.notes.push(`Passed over ${counted(count, "binary file")}. Name one as path to search it.`);
}

/** Adds the notes for a search of text that found nothing. */
export async function explainEmpty(search: Search, gaps: Gaps): Promise<void> {
  const { glob, type } = search.selection;
  const inventories: [Scope, Inventory][] = [];
  for (const scope of search.scopes) {
    const inventory = scope.isFile
      ? { files: [{ path: scope.path }], ignored: [], links: [], workTrees: [] }
      : await inventoryOf(search, scope);
    inventories.push([scope, inventory]);
    noteSkippedPaths(search, inventory, {
      file: (path) => search.selects(scope, path),
      folder: (path) => search.mayHoldSelected(scope, path),
    });
  }
  await gaps.note();
  for (const [scope, inventory] of inventories) await noteUnsearched(search, scope, inventory, gaps);
  let fitsSecret = false;
  for (const [scope, { files }] of inventories) {
    for (const { path } of files) {
      if (search.selects(scope, path)) return;
      fitsSecret ||= search.fits(scope, path);
    }
  }
  if (fitsSecret) return void search.notes.unshift("No file was searched, because only protected ones fit.");
  if (search.notes.length === 0) search.type?.refuseIfUnknown();
  const filters = Object.entries({ glob, type }).flatMap(([name, value]) => (value ? `${name} ${quoted(value)}` : []));
  if (filters.length > 0) search.notes.unshift(`No file was searched, because none fits ${filters.join(" and ")}.`);
}
