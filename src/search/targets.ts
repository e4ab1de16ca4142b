// How a list of files is handed to ripgrep.
import { basename, dirname, sep } from "node:path";
import { ARGUMENT_BYTES } from "../platform/run-program.ts";

const BATCH_BYTES = ARGUMENT_BYTES / 2;
const BATCH_GROWTH = 4;

/** A name that is not UTF-8 comes with replacement characters, and no argument can spell it. */
export function isUnspellable(path: string): boolean {
  return path.includes("\ufffd");
}

/** Arguments that have a walk meet these files, and perhaps a few like them. */
export function walkTo(files: string[]): string[] {
  const folders = new Set<string>();
  let depth = 1;
  for (const file of files) {
    let folder = dirname(file);
    while (isUnspellable(folder)) folder = dirname(folder);
    folders.add(folder);
    depth = Math.max(depth, file.split(sep).length - folder.split(sep).length);
  }
  const names = files.map((file) => `--glob=${basename(file).replace(/[^\w.-]+/g, "*")}`);
  return ["--no-ignore", `--max-depth=${depth}`, ...names, "--", ...folders];
}

/** Arguments that search one batch. A file named outright is searched even if it is binary. */
export function targets(batch: string[]): string[] {
  return ["--with-filename", ...(batch.some(isUnspellable) ? walkTo(batch) : ["--no-ignore", "--", ...batch])];
}

/** Cuts `files` into runs that fit a command line. They start small, as the first may already fill the page. */
export function* batchesOf(
  files: string[],
  first = Number.POSITIVE_INFINITY,
  largest = Number.POSITIVE_INFINITY,
): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  let most = first;
  for (const file of files) {
    const apart = isUnspellable(file) !== isUnspellable(batch[0] ?? file);
    if (batch.length >= most || bytes >= BATCH_BYTES || apart) {
      yield batch;
      [batch, bytes, most] = [[], 0, Math.min(largest, most * BATCH_GROWTH)];
    }
    batch.push(file);
    bytes += file.length + 1;
  }
  if (batch.length > 0) yield batch;
}
