// The second step of a search: ripgrep, which alone decides what matches, is run on a list of files, one batch at a time.
// It gives the matching files, their counts, their lines or a tally. Results keep the order of the list.

import { devNull } from "node:os";
import { basename, dirname, sep } from "node:path";
import { ToolError } from "../errors.ts";
import { tryStat } from "../files/lookup.ts";
import { LIMITS, MIB } from "../limits.ts";
import { system } from "../platform/system.ts";
import { clip } from "../text/characters.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import { lineRows, multilineRows, ROW_FLAGS, type Row, type RowReceiver } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

export interface FileCount {
  path: string;
  count: number;
}

export interface TallyEntry {
  text: string;
  count: number;
}

const BATCH_BYTES = system.maxArgumentBytes / 2;
const BATCH_GROWTH = 4;
/** These batches are small because walking to a file takes longer arguments than naming it. */
const WALKED_AT_ONCE = 100;
/** A pattern of only these characters is valid, so no ripgrep process is needed to check it. */
const SURELY_VALID = /^[\w .,:=-]{0,200}$/;
/** Below this many files, starting threads costs more than they save. */
const FEW_FILES = 48;
const MAX_TALLY_BYTES = 64 * MIB;
/** Charged for each distinct text besides its length. */
const ENTRY_BYTES = 64;

/**
 * A name that is not UTF-8 is decoded with replacement characters, so it cannot be passed back as an argument. A valid
 * name may hold that character too, and then it leads to a file.
 */
export function hasNonUtf8Name(path: string): boolean {
  return path.includes("\ufffd") && !tryStat(path);
}

/** Arguments that make ripgrep reach these files by a walk. It may also meet a few files with similar names. */
function walkArguments(files: string[]): string[] {
  const folders = new Set<string>();
  let depth = 1;
  for (const file of files) {
    let folder = dirname(file);
    while (hasNonUtf8Name(folder)) folder = dirname(folder);
    folders.add(folder);
    depth = Math.max(depth, file.split(sep).length - folder.split(sep).length);
  }
  const names = files.map((file) => `--glob=${basename(file).replace(/[^\w.-]+/g, "*")}`);
  return ["--no-ignore", `--max-depth=${depth}`, ...names, "--", ...folders];
}

/** Arguments that make ripgrep search these files. A file that is named is searched even if it is binary. */
function namedArguments(files: string[]): string[] {
  return files.some(hasNonUtf8Name) ? walkArguments(files) : ["--no-ignore", "--", ...files];
}

/** Arguments that make ripgrep search one batch, with each document's text in its place. */
export function batchArguments({ documents }: Search, batch: string[]): string[] {
  return namedArguments(batch.map((path) => documents.fileFor(path)));
}

/**
 * Cuts `files` into batches that fit on a command line. The first holds `firstSize` files, since it may already fill
 * the page, and later ones grow up to `maxSize`. Names that are not UTF-8 go in batches of their own.
 */
export function* batchesOf(
  files: string[],
  firstSize = Number.POSITIVE_INFINITY,
  maxSize = Number.POSITIVE_INFINITY,
): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  let size = firstSize;
  for (const file of files) {
    const differentKind = hasNonUtf8Name(file) !== hasNonUtf8Name(batch[0] ?? file);
    if (batch.length >= size || bytes >= BATCH_BYTES || differentKind) {
      yield batch;
      [batch, bytes, size] = [[], 0, Math.min(maxSize, size * BATCH_GROWTH)];
    }
    batch.push(file);
    bytes += file.length + 1;
  }
  if (batch.length > 0) yield batch;
}

function threadsFor(batch: string[]): string[] {
  return batch.length <= FEW_FILES ? ["--threads=1"] : [];
}

async function matchingIn(
  search: Search,
  pattern: Pattern,
  batches: Iterable<string[]>,
  toArguments: (files: string[]) => string[],
  enough = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  let found: string[] = [];
  for (const batch of batches) {
    const printed = new Set<string>();
    const names = batch.map((path) => search.relativeToCwd(search.documents.fileFor(path)));
    const args = ["--files-with-matches", ...threadsFor(batch), ...patternFlags(pattern), ...toArguments(names)];
    await search.ripgrep(
      args,
      splitRecords("\0", (path) => printed.add(path)),
    );
    found = found.concat(batch.filter((_, index) => printed.has(names[index] as string)));
    if (found.length >= enough) break;
  }
  return found;
}

/** The files that match, in their order. The search stops once it has `enough`. */
export function matchingAmong(search: Search, pattern: Pattern, files: string[], enough?: number): Promise<string[]> {
  return matchingIn(search, pattern, batchesOf(files, enough && 8 * enough), namedArguments, enough);
}

/** The files that match, whether or not they are binary. */
export function matchingAsText(search: Search, pattern: Pattern, files: string[]): Promise<string[]> {
  return matchingIn(search, pattern, batchesOf(files), (batch) => ["--text", ...namedArguments(batch)]);
}

/** ripgrep searches a binary file that is named but skips one that it walks to, so these files are walked to. */
export function matchingInWalk(search: Search, pattern: Pattern, files: string[]): Promise<string[]> {
  return matchingIn(search, pattern, batchesOf(files, WALKED_AT_ONCE, WALKED_AT_ONCE), walkArguments);
}

/** For a search with no files to match: a bad pattern is refused all the same. */
export async function refuseIfInvalid(search: Search, pattern: Pattern): Promise<void> {
  if (!SURELY_VALID.test(pattern.source)) await matchingAmong(search, pattern, [devNull]);
}

export async function countMatchesIn(search: Search, pattern: Pattern, batch: string[]): Promise<FileCount[]> {
  const chunks: Buffer[] = [];
  const flags = ["--count", "--with-filename", ...threadsFor(batch), ...patternFlags(pattern)];
  await search.ripgrep([...flags, ...batchArguments(search, batch)], (chunk) => void chunks.push(chunk));
  const records = String(Buffer.concat(chunks)).matchAll(/([^\0]+)\0(\d+)\r?\n/g);
  const counts = new Map(records.map(([, path, count]) => [search.documents.pathOf(path ?? ""), Number(count)]));
  return batch.map((path) => ({ path, count: counts.get(path) ?? 0 })).filter(({ count }) => count > 0);
}

/** Streams the matching lines. One thread prints them in order, whereas several would each buffer a whole file's. */
export function streamRowsIn(
  search: Search,
  pattern: Pattern,
  batch: string[],
  flags: string[],
  receive: RowReceiver,
): Promise<void> {
  const walked = batch.some(hasNonUtf8Name);
  const receiveFromBatch: RowReceiver = walked
    ? (row) => batch.includes(row.path) && receive(row)
    : (row) => receive(search.documents.place(row));
  // Without --text, a NUL would make the line numbers wrong, or make ripgrep print a warning in place of the lines.
  const form = ["--text", ...(pattern.multiline ? ["--json"] : ROW_FLAGS)];
  const args = [
    walked ? "--sort=path" : "--threads=1",
    ...form,
    ...flags,
    ...patternFlags(pattern),
    "--with-filename",
    ...batchArguments(search, batch),
  ];
  return search.ripgrep(args, pattern.multiline ? multilineRows(receiveFromBatch) : lineRows(receiveFromBatch));
}

/** The first `maxPerFile` matching lines of each file that has any. */
export async function rowsByFile(
  search: Search,
  pattern: Pattern,
  files: string[],
  maxPerFile: number,
): Promise<Map<string, Row[]>> {
  const rows: Row[] = [];
  for (const batch of batchesOf(files))
    await streamRowsIn(search, pattern, batch, [`--max-count=${maxPerFile}`], (row) => void rows.push(row));
  return Map.groupBy(rows, ({ path }) => path);
}

/** Counts each distinct text that the pattern matches, most frequent first. */
export async function tallyIn(search: Search, pattern: Pattern, files: string[]): Promise<TallyEntry[]> {
  const counts = new Map<string, number>();
  let bytes = 0;
  const add = (record: string): void => {
    // Lines are shown without their endings.
    const text = clip(record.replace(/^\r?\n|\r$|\r(?=\n)/g, ""), LIMITS.line_characters);
    const count = counts.get(text) ?? 0;
    if (text !== "") counts.set(text, count + 1);
    if (text !== "" && count === 0) bytes += ENTRY_BYTES + text.length;
    if (bytes <= MAX_TALLY_BYTES) return;
    throw new ToolError("too_large", "The matches have too many distinct texts to tally. Narrow the pattern or path.");
  };
  // A match that may hold line breaks needs another mark at its end.
  const separator = pattern.multiline ? crypto.randomUUID() : "\n";
  const form = pattern.multiline
    ? [`--replace=\${0}${separator}`]
    : [`--max-columns=${4 * LIMITS.line_characters}`, "--max-columns-preview"];
  const flags = ["--only-matching", "--no-filename", "--text", ...form, ...patternFlags(pattern)];
  for (const batch of batchesOf(files)) {
    await search.ripgrep([...flags, ...batchArguments(search, batch)], splitRecords(separator, add));
  }
  const entries = Array.from(counts, ([text, count]) => ({ text, count }));
  return entries.sort((a, b) => b.count - a.count || (a.text < b.text ? -1 : 1));
}
