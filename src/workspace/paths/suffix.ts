// Separates a path from a suffix that selects part of the file, as in `a.ts:10-20` or `app.zip:README.md`.
import { statSync } from "node:fs";
import { parse } from "node:path";

function isFile(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Each split costs a `stat`, and real names have far fewer separators than this. */
export const MAX_SPLITS = 32;

/** Each way to cut `input` before a `:` or `?`, longest path first, and never within a drive or `file://`. */
export function possibleSplits(input: string): [path: string, suffix: string][] {
  const from = /^file:\/\/[^/]*(\/[a-z]:)?/i.exec(input)?.[0].length ?? parse(input).root.length;
  const separators = input.matchAll(/[:?]/g).filter(({ index }) => index > 0 && index >= from);
  return [...separators.take(MAX_SPLITS)].reverse().map(({ index }) => [input.slice(0, index), input.slice(index)]);
}

/** Splits `input` after the longest prefix that names an existing file. Callers first check that `input` is not one. */
export function splitAfterFile(input: string, absolute: (path: string) => string): [string, string] | undefined {
  return possibleSplits(input).find(([path]) => isFile(absolute(path)));
}
