// Runs ripgrep on a list of files, one batch at a time, to get the matching files, their counts or their lines. Results
// keep the order of the batch.
import { basename, dirname, sep } from "node:path";
import { tryStat } from "../files/lookup.ts";
import { MAX_ARGUMENT_BYTES } from "../platform/programs.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import { lineRows, multilineRows, ROW_FLAGS, type Row, type RowReceiver } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

const BATCH_BYTES = MAX_ARGUMENT_BYTES / 2;
const BATCH_GROWTH = 4;

/**
 * A name that is not UTF-8 is decoded with replacement characters, so it cannot be passed back as an argument. A valid
 * name may hold that character too, and then it leads to a file.
 */
export function hasNonUtf8Name(path: string): boolean {
  return path.includes("\ufffd") && !tryStat(path);
}

/** Arguments that make ripgrep reach these files by a walk. It may also meet a few files with similar names. */
export function walkArguments(files: string[]): string[] {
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

/** Arguments that make ripgrep search one batch. A file that is named is searched even if it is binary. */
export function batchArguments(batch: string[]): string[] {
  return batch.some(hasNonUtf8Name) ? walkArguments(batch) : ["--no-ignore", "--", ...batch];
}

/** The files that ripgrep should search, with each document's text in its place. */
export function filesFor({ documents }: Search, batch: string[]): string[] {
  return batch.map((path) => documents.fileFor(path));
}

export function fileArguments(batch: string[]): string[] {
  return ["--with-filename", ...batchArguments(batch)];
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

/** Below this many files, starting threads costs more than they save. */
const FEW_FILES = 48;

export interface Count {
  path: string;
  count: number;
}

function threadsFor(batch: string[]): string[] {
  return batch.length <= FEW_FILES ? ["--threads=1"] : [];
}

export async function matchingFilesIn(
  search: Search,
  pattern: Pattern,
  batch: string[],
  toArguments = fileArguments,
): Promise<string[]> {
  const matching = new Set<string>();
  const names = batch.map((path) => search.relativeToCwd(search.documents.fileFor(path)));
  const args = ["--files-with-matches", ...threadsFor(batch), ...patternFlags(pattern), ...toArguments(names)];
  await search.ripgrep(
    args,
    splitRecords("\0", (path) => matching.add(path)),
  );
  return batch.filter((_, index) => matching.has(names[index] as string));
}

/** The files that match, in their order. The search stops once it has `enough`. */
export async function matchingAmong(
  search: Search,
  pattern: Pattern,
  files: string[],
  enough = Number.POSITIVE_INFINITY,
): Promise<string[]> {
  let matching: string[] = [];
  for (const batch of batchesOf(files, 8 * enough)) {
    matching = matching.concat(await matchingFilesIn(search, pattern, batch));
    if (matching.length >= enough) break;
  }
  return matching;
}

/** The files that match, whether or not they are binary. */
export async function matchingAsText(search: Search, pattern: Pattern, files: string[]): Promise<string[]> {
  const toArguments = (batch: string[]): string[] => ["--text", ...fileArguments(batch)];
  const found: string[][] = [];
  for (const batch of batchesOf(files)) found.push(await matchingFilesIn(search, pattern, batch, toArguments));
  return found.flat();
}

export async function countMatchesIn(search: Search, pattern: Pattern, batch: string[]): Promise<Count[]> {
  const chunks: Buffer[] = [];
  const args = ["--count", ...threadsFor(batch), ...patternFlags(pattern), ...fileArguments(filesFor(search, batch))];
  await search.ripgrep(args, (chunk) => void chunks.push(chunk));
  const records = String(Buffer.concat(chunks)).matchAll(/([^\0]+)\0(\d+)\r?\n/g);
  const counts = new Map(records.map(([, path, count]) => [search.documents.pathOf(path ?? ""), Number(count)]));
  return batch.map((path) => ({ path, count: counts.get(path) ?? 0 })).filter(({ count }) => count > 0);
}

/**
 * Streams the matching lines. One thread prints them in order, whereas several would each buffer a whole file of lines.
 */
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
    ...fileArguments(filesFor(search, batch)),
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
  const rows = new Map<string, Row[]>();
  for (const batch of batchesOf(files)) {
    await streamRowsIn(search, pattern, batch, [`--max-count=${maxPerFile}`], (row) => {
      if (!rows.get(row.path)?.push(row)) rows.set(row.path, [row]);
      return false;
    });
  }
  return rows;
}
