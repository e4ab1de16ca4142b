// Reads a folder: its listing, its outline or its merge conflicts. Each entry or file is one line to `offset` and `limit`.
import { isCode, languageOf } from "../code/languages.ts";
import { findTopLevelNames } from "../code/queries.ts";
import { ToolError } from "../errors.ts";
import type { Kind } from "../formats/format.ts";
import { LIMITS, MIB } from "../limits.ts";
import { filesIn, matchingFiles } from "../search/choose.ts";
import { type FoundFile, openFound, ShownFiles } from "../search/found-files.ts";
import { listAll, pageOfEntries } from "../search/listing.ts";
import { batchesOf } from "../search/match.ts";
import { runSearch, type Search } from "../search/search.ts";
import { sortedByRank, sourceRank } from "../search/source-order.ts";
import { clip, firstBytes } from "../text/characters.ts";
import { type ConflictParser, countConflicts, describeConflict, parseConflicts } from "../text/conflict-markers.ts";
import { lineCost, Page } from "../text/page.ts";
import { formatRanges, skippedBy } from "../text/ranges.ts";
import { counted, listed } from "../text/wording.ts";
import { parseSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { entryLine, type ListedEntry, withSize } from "../workspace/listing.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadRequest } from "./read.ts";
import type { Reading } from "./result.ts";

const LISTING_DEPTH = 2;
/** A larger file is nearly always generated, and would take longer to parse than the rest of the page. */
const MAX_PARSED_BYTES = MIB;
const FILES_AT_ONCE = 48;
/** Finds the files that are worth parsing. */
const MAY_BE_MARKER = String.raw`^(?:<{7}|>{7}|\|{7}|={7}\s*$)`;
/** A folder's list leaves the rest to the file's own. */
const MAX_ROWS_PER_FILE = 20;

export async function readFolder(located: LocatedFolder, request: ReadRequest, call: Call): Promise<Reading> {
  const { folder, suffix, notes } = located;
  const { ranges, raw, mode = request.mode } = parseSelector(suffix);
  if (ranges || raw) {
    const message = `${call.workspace.roots.show(folder)} is a folder, which has no lines to select. Use offset and limit.`;
    throw new ToolError("invalid_arguments", message);
  }
  const readFiles = mode === "outline" ? readFolderOutline : mode === "conflicts" ? readFolderConflicts : undefined;
  const reading = readFiles
    ? await runSearch({ path: folder, encoding: request.encoding }, call, (search) =>
        readFiles(folder, request, search),
      )
    : await readListing(folder, request, call);
  const unused = readFiles ? [] : ["encoding", "mode"];
  call.ignore(["column", "style", ...unused, "pages", "region", "if_changed"], "not used for a folder");
  reading.notes.unshift(...notes);
  reading.continueFrom = request.continueFrom;
  return reading;
}

/** `lines` follow the first `skipped` of a list's `total`. */
function listReading(path: string, kind: Kind, lines: string[], skipped: number, total: number): Reading {
  const end = skipped + lines.length;
  return {
    path,
    kind,
    revision: null,
    start_line: lines.length > 0 ? skipped + 1 : 0,
    end_line: lines.length > 0 ? end : 0,
    total_lines: total,
    next_offset: end < total ? end + 1 : null,
    content: lines.join("\n"),
    notes: [],
  };
}

async function readListing(
  folder: string,
  { offset, limit }: ReadRequest,
  call: Call,
): Promise<Reading & { entries: ListedEntry[] }> {
  const { roots, settings } = call.workspace;
  const all = await listAll(folder, LISTING_DEPTH, call);
  const skipped = await skippedBy(offset, () => all.length);
  const page = pageOfEntries(call, limit || settings.lineLimit);
  // A loop, since iterator helpers add several percent to the whole call.
  for (const entry of all.slice(skipped)) if (page.add(withSize(entry))) break;
  const entries = page.items;
  const lines = entries.map((entry) => entryLine(entry, roots));
  const reading = listReading(folder, "directory", lines, skipped, all.length);
  if (all.length === 0) reading.notes.push("The folder is empty.");
  else if (entries.length === 0)
    reading.notes.push(`That is past the end: there are ${counted(all.length, "entry", "entries")}.`);
  return Object.assign(reading, { entries, truncated: page.truncated && entries.length !== limit });
}

/** Finishes the reading of a page that has an item for each file. */
function withPageEnd(reading: Reading, page: Page<string>, { budget }: Call): Reading {
  const { total_lines: total, next_offset, content, notes } = reading;
  if (total && page.items.length === 0) notes.push(`That is past the end: the list has ${counted(total, "file")}.`);
  const truncated = (next_offset !== null && page.room < 0) || undefined;
  return { ...reading, truncated, content: firstBytes(content, budget) };
}

function outlineLine(shownPath: string, names: string[] | undefined): string {
  if (!names) return `${shownPath} (not parsed)`;
  let entry = shownPath;
  for (const [index, name] of names.entries()) {
    if (entry.length > LIMITS.line_characters) return `${entry} and ${names.length - index} more`;
    entry += `${index === 0 ? ":" : ","} ${clip(name, 100)}`;
  }
  return entry;
}

async function outlineLines(paths: string[], search: Search): Promise<string[]> {
  const sources = paths.flatMap((name) => {
    const file = openFound(name, search);
    return file && file.bytes.length <= MAX_PARSED_BYTES ? file.source : [];
  });
  const names = await findTopLevelNames(sources, search);
  const namesByPath = new Map(sources.map(({ name }, index) => [name, names[index]]));
  return paths.map((path) => outlineLine(search.roots.show(path), namesByPath.get(path)));
}

/** Each source file, with the names of its top-level declarations. Only the files of the page are parsed. */
async function readFolderOutline(folder: string, { offset, limit }: ReadRequest, search: Search): Promise<Reading> {
  const { call } = search;
  const isSource = (path: string): boolean => isCode(languageOf(path));
  const found = await Promise.all(search.scopes.map((scope) => filesIn(search, scope, isSource)));
  const paths = sortedByRank(
    found.flat().map(({ path }) => path),
    (path) => sourceRank(path, search),
  );
  const skipped = await skippedBy(offset, () => paths.length);
  const wanted = paths.slice(skipped, limit ? skipped + limit : undefined);
  const page = new Page({ budget: call.budget, cost: lineCost });
  for (const batch of batchesOf(wanted, FILES_AT_ONCE, FILES_AT_ONCE)) {
    if (page.fill(await outlineLines(batch, search)).room < 0) break;
  }
  const reading = withPageEnd(listReading(folder, "outline", page.items, skipped, paths.length), page, call);
  if (paths.length === 0) reading.notes.push("No file here is in a language with a grammar. Read it without mode.");
  return reading;
}

/** A selector that reads the file's conflicts, then a line for each of them and one for stray markers. */
function conflictLines(name: string, parser: ConflictParser): string {
  const shown = parser.conflicts.slice(0, MAX_ROWS_PER_FILE);
  const more = parser.conflicts.length - shown.length;
  const lines = [
    shown.length > 0 ? `${name}:${formatRanges(shown)}` : name,
    ...shown.map((conflict) => `${conflict.start}\t${describeConflict(conflict)}`),
    more > 0 && `${name}:conflicts lists ${more} more.`,
    parser.describeStrays(),
  ];
  return lines.filter(Boolean).join("\n");
}

/** Yields those of `paths` that have markers, one at a time so that they need not all be held. */
async function* filesWithMarkers(
  paths: string[],
  unopened: Set<string>,
  search: Search,
): AsyncGenerator<[FoundFile, ConflictParser]> {
  for (const [index, path] of paths.entries()) {
    await search.call.pace(index, paths.length);
    const file = openFound(path, search);
    const parser = parseConflicts(path, file?.lines.text ?? "");
    if (!file) unopened.add(search.roots.show(path));
    else if (parser.conflicts.length > 0 || parser.describeStrays()) yield [file, parser];
  }
}

async function readFolderConflicts(folder: string, { offset, limit }: ReadRequest, search: Search): Promise<Reading> {
  const { call } = search;
  const paths = await matchingFiles(search, { source: MAY_BE_MARKER });
  const unopened = new Set<string>();
  const countFiles = async (): Promise<number> =>
    (await Array.fromAsync(filesWithMarkers(paths, unopened, search), ([file]) => file.path)).length;
  const skipped = await skippedBy(offset, countFiles);
  const page = new Page({ limit, budget: call.budget, cost: lineCost });
  const shown = new ShownFiles(search);
  let [files, conflicts] = [0, 0];
  for await (const [file, parser] of filesWithMarkers(paths, unopened, search)) {
    conflicts += parser.conflicts.length;
    if (++files <= skipped) continue;
    const isFull = page.add(conflictLines(call.workspace.roots.show(file.path), parser));
    if (!isFull) shown.add(file, [], parser.conflicts);
  }
  const reading = withPageEnd(listReading(folder, "conflicts", page.items, skipped, files), page, call);
  if (conflicts > 0 || files === 0) reading.notes.push(`The folder has ${countConflicts(conflicts)}.`);
  if (unopened.size > 0) reading.notes.push(`These may have conflicts too; ask for each: ${listed([...unopened])}.`);
  return reading;
}
