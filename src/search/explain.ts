// The last step of a search that found nothing: notes on what it passed over, and on what the caller may have meant.
// A model believes what it is told, so each note names a cause that did apply. `gaps.ts` has the note that any result
// may get.

import { basename, join } from "node:path";
import { entriesIn, foldersFrom, realPath, tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom } from "../files/paths.ts";
import { counted, nearNames, quoted } from "../text/wording.ts";
import { indexFor, listingOf, matchingFiles, tallyOf } from "./choose.ts";
import { hasConvertedText, isDocument } from "./file-kinds.ts";
import { type Doubts, explainGaps } from "./gaps.ts";
import { type IndexedFile, isPlainText } from "./index/content-index.ts";
import { matchingAsText } from "./match.ts";
import type { PathTest } from "./path-matchers.ts";
import { escapeRegex, isRefusal, NUL, type Pattern } from "./pattern.ts";
import { withoutTracked } from "./repositories.ts";
import type { Scope, Search } from "./search.ts";

/** What a walk of one scope meets. */
export interface Inventory {
  /** The files that are not ignored. */
  files: Iterable<{ path: string }>;
  /** If this is present, the other files are known to be plain text. */
  unusual?: IndexedFile[];
  ignored: string[];
  links: string[];
  workTrees: string[];
}

/** Which paths a search would have wanted, had it not passed over them. */
interface WantedPaths {
  file: PathTest;
  /** Whether a wanted file could be somewhere under this folder. */
  folder: PathTest;
}

const MAX_NAMED = 3;
/** The tools that search, but take neither `include_ignored` nor `documents`. */
const WITHOUT_SEARCH_OPTIONS = ["replace_in_files", "find_symbol", "read_file"];
/** Code such as `f(x)`, `a[0]` or `$name`, in a pattern with nothing that only a regex would have. */
const LOOKS_LIKE_CODE = /^(?!.*(?:\\|\.[*+]|\||\(\?)).*(?:\w[([]|\$[\w{(]|[\w ][+*?][\w +.])/s;
const LOOKS_LIKE_REGEX = /\.[*+]|\w\|\w|\\[bdsw.(|]|^\^|\$$/;

/** Adds the notes for a search of text that found nothing, with the one on its gaps. */
export async function explainEmpty(search: Search, doubts: Doubts): Promise<void> {
  const inventories = new Map<Scope, Inventory>();
  for (const scope of search.scopes) {
    const inventory = await inventoryOf(search, scope);
    inventories.set(scope, inventory);
    noteSkippedPaths(search, inventory, {
      file: (path) => search.selects(scope, path),
      folder: (path) => search.mayHoldSelected(scope, path),
    });
  }
  const named = await explainGaps(search, doubts);
  for (const [scope, inventory] of inventories) {
    const others = noteDocuments(search, scope, inventory);
    if (scope.isFile || doubts.withBinary) continue;
    const count = (await binaryAmong(search, scope, others)).filter((path) => !named.has(path)).length;
    if (count > 0) search.notes.push(`Passed over ${counted(count, "binary file")}. Name one as path to search it.`);
  }
  noteIfNoneSelected(search, inventories);
}

/** The index knows most of this already. Without it, the scope is listed. */
export async function inventoryOf(search: Search, scope: Scope, depth = Number.POSITIVE_INFINITY): Promise<Inventory> {
  if (scope.isFile) return { files: [{ path: scope.path }], ignored: [], links: [], workTrees: [] };
  const found =
    (await indexFor(search, scope)?.inventory(search, scope.path)) ?? (await listedInventory(search, scope, depth));
  const inScope = (paths: string[]): string[] =>
    paths.filter((path) => isWithin(scope.path, path) && basename(path) !== ".git");
  return {
    ...found,
    ignored: inScope(found.ignored),
    links: inScope(found.links),
    workTrees: inScope(found.workTrees),
  };
}

async function listedInventory(search: Search, scope: Scope, depth: number): Promise<Inventory> {
  const { files, tracked, ignored, workTrees } = await listingOf(search, scope, depth);
  const skipped = new Set(ignored.concat(workTrees));
  const enters = (folder: string): boolean =>
    folder === scope.path || (!skipped.has(folder) && pathFrom(scope.path, folder).split("/").length < depth);
  // ripgrep's log leaves out the links that lead to folders.
  const links: string[] = [];
  for (const [folder, children] of foldersFrom(scope.path, enters)) {
    for (const child of children) if (child.isSymbolicLink()) links.push(join(folder, child.name));
    await search.pace();
  }
  const seen = files.concat(tracked).filter((path) => !search.roots.policy.skips(path, false));
  return {
    files: seen.map((path) => ({ path })),
    ignored: withoutTracked(ignored, tracked),
    links: links.filter((path) => !skipped.has(path)),
    workTrees,
  };
}

/** Names the first few paths that pass `test`, shortest first. Gives "" if none does. */
export function nameFirstFew(search: Search, paths: string[], test: PathTest = () => true): string {
  const sorted = paths.toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const passing = sorted.values().filter(test);
  const shown = Array.from(passing.take(MAX_NAMED + 1), (path) => search.show(path));
  return shown.slice(0, MAX_NAMED).join(", ") + (shown.length > MAX_NAMED ? " and more" : "");
}

/** Notes the ignored paths, symlinks and work trees that stood where a wanted file could be. */
export function noteSkippedPaths(search: Search, { ignored, links, workTrees }: Inventory, wanted: WantedPaths): void {
  const { policy } = search.roots;
  const mattered = (path: string): boolean => {
    const stats = tryStat(path, { follow: true });
    const isFolder = !!stats?.isDirectory();
    if (!stats || policy.skips(path, isFolder) || policy.skips(realPath(path), isFolder)) return false;
    return isFolder ? wanted.folder(path) && entriesIn(path).length > 0 : stats.isFile() && wanted.file(path);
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

/** A file that may not be plain text. One from the index says what it holds, once it has been read. */
type DoubtfulFile = IndexedFile | { path: string; content?: undefined };

/** Notes the documents that were not converted. Returns the other selected files that may not be plain text. */
function noteDocuments(search: Search, scope: Scope, { files, unusual }: Inventory): DoubtfulFile[] {
  // The index has read the files as UTF-8.
  const doubtful = search.encoding ? Array.from(files, ({ path }) => ({ path })) : (unusual ?? [...files]);
  const { documents = [], others = [] } = Object.groupBy(
    doubtful.filter(({ path }) => search.selects(scope, path) && !search.documents.has(path)),
    ({ path }) => (isDocument(path) && hasConvertedText(path) ? "documents" : "others"),
  );
  if (documents.length === 0 || search.selection.documents || search.documents.size > 0) return others;
  const paths = documents.map(({ path }) => path);
  const nextStep = WITHOUT_SEARCH_OPTIONS.includes(search.call.tool) ? "Use grep with" : "Pass";
  search.notes.push(
    `Passed over ${counted(paths.length, "document")} (${nameFirstFew(search, paths)}). ${nextStep} documents: true to search their text.`,
  );
  return others;
}

async function binaryAmong(search: Search, scope: Scope, files: DoubtfulFile[]): Promise<string[]> {
  const known = files.filter((file) => file.content && !isPlainText(file)).map(({ path }) => path);
  const unknown = files.filter(({ content }) => !content).map(({ path }) => path);
  const skipped = search.skippedAsBinary.get(scope);
  if (skipped) return known.concat(unknown.filter((path) => skipped.has(path)));
  return known.concat(await matchingAsText(search, { source: NUL }, unknown));
}

function noteIfNoneSelected(search: Search, inventories: Map<Scope, Inventory>): void {
  let fitsSecret = false;
  for (const [scope, { files }] of inventories) {
    for (const { path } of files) {
      if (search.selects(scope, path)) return;
      fitsSecret ||= search.fits(scope, path);
    }
  }
  if (fitsSecret) return void search.notes.unshift("No file was searched, because only protected ones fit.");
  if (search.notes.length === 0) search.type?.refuseIfUnknown();
  const { glob, type } = search.selection;
  const filters = Object.entries({ glob, type }).flatMap(([name, value]) => (value ? `${name} ${quoted(value)}` : []));
  if (filters.length > 0) search.notes.unshift(`No file was searched, because none fits ${filters.join(" and ")}.`);
}

/** Yields each other way to read the pattern, with the note to give if that finds something. */
function* readingsOf(pattern: Pattern): Generator<[Pattern, note: string]> {
  const { source, literal } = pattern;
  for (const [form, name] of Object.entries({ NFC: "composed", NFD: "decomposed" })) {
    const other = source.normalize(form);
    if (other === source) continue;
    const escaped = other.replace(/[^\0-\x7f]/gu, (each) => `\\x{${each.codePointAt(0)?.toString(16)}}`);
    yield [
      { ...pattern, source: other },
      `It is there in Unicode's ${name} form (${form}). Search for the regex ${escaped}.`,
    ];
  }
  if (literal) {
    if (LOOKS_LIKE_REGEX.test(source))
      yield [{ ...pattern, literal: false }, "It matches as a regex. Leave out literal."];
    return;
  }
  if (LOOKS_LIKE_CODE.test(source))
    yield [{ ...pattern, literal: true }, "It matches as plain text: grep with literal: true."];
  if (/\\[+?]|\\\{\d|\\\(.*\\\)\\?[*+?{]/.test(source)) {
    const extended = source.replace(/\\(.)/gs, (whole, character) =>
      "+?{}()|".includes(character) ? character : whole,
    );
    yield [{ ...pattern, source: extended }, `Operators take no backslash here: ${quoted(extended)} matches.`];
  }
}

/** Notes what a pattern that found nothing probably meant. */
export async function noteOtherReadings(search: Search, pattern: Pattern): Promise<void> {
  if (!pattern.literal && pattern.source.match(/\\./gs)?.includes("\\|")) {
    search.notes.push('\\| matches a literal bar. For "or", write | with no backslash.');
  }
  for (const [reading, note] of readingsOf(pattern)) {
    try {
      if ((await matchingFiles(search, reading)).length > 0) search.notes.push(note);
    } catch (error) {
      // A guess need not be a valid regex.
      if (!isRefusal(error)) throw error;
    }
  }
}

/** The words of which a name may be a misspelling. One slip in it leaves one of its halves whole. */
export async function nearWords(own: string, search: Search): Promise<string[]> {
  if (own.length < 4 || /\s/.test(own)) return [];
  const letters = [...own];
  const middle = letters.length >> 1;
  const [head, tail] = [letters.slice(0, middle), letters.slice(middle + 1)].map((half) => escapeRegex(half.join("")));
  const rest = `[0-9A-Za-z_]{0,${middle + 4}}`;
  const words = await tallyOf(search, { source: `${head}${rest}|${rest}${tail}`, word: true, ignoreCase: true });
  return nearNames(
    own,
    words.map(({ text }) => text).filter((word) => word !== own),
    5,
  );
}
