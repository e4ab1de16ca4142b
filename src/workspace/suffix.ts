import { statSync } from "node:fs";
import { parse } from "node:path";

function isFile(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** No real name has more, and each place costs a look at the disk. */
const MOST_PLACES = 32;

/** Each way to cut `input` before a `:` or `?`, longest path first, and never within a drive or `file://`. */
export function possibleSplits(input: string): [path: string, suffix: string][] {
  const from = /^file:\/\/[^/]*(\/[a-z]:)?/i.exec(input)?.[0].length ?? parse(input).root.length;
  const places = input.matchAll(/[:?]/g).filter(({ index }) => index > 0 && index >= from);
  return [...places.take(MOST_PLACES)].reverse().map(({ index }) => [input.slice(0, index), input.slice(index)]);
}

/** Cuts a path that does not itself exist after its longest existing file. */
export function splitAfterFile(input: string, absolute: (path: string) => string): [string, string] | undefined {
  return possibleSplits(input).find(([path]) => isFile(absolute(path)));
}
