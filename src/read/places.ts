// What a path of `read_file` can stand for beyond one read of one file: a symbol, a search, or several reads.

import { lstatIfPresent } from "../files/lookup.ts";
import { schemeOf } from "../files/paths.ts";
import type { Call } from "../workspace/call.ts";
import { MAX_SPLITS, possibleSplits, splitAfterFile } from "../workspace/paths/suffix.ts";
import { type ReadRequest, read } from "./read.ts";
import type { ReadResult } from "./result.ts";

/** The lookahead tries only the first `:/`, which keeps the time linear. */
const REGEX_SELECTOR = /^(?=(.+?):\/)\1:\/(.+)\/(?:-(\d+))?(?:\+(\d+))?$/s;
const HEAD_AND_TAIL = /^(.+):([\d,+-]+),(-\d+)$/;
const LEADING_GLOB = /^(?:[^:#]*\/)?\*\*\/[^:#]+/;

/** Splits `a.ts#Cart.add`, `src#Cart.add` or `#Cart.add`, unless the `#` is in the name of a file or a folder. */
function splitSymbol(
  input: string,
  { workspace: { roots } }: Call,
): { path: string; symbol: string; isFolder: boolean } | undefined {
  if (!input.includes("#") || schemeOf(input)) return undefined;
  const absolute = (path: string): string => roots.absolute(path);
  const names = [input, ...possibleSplits(input).map(([path]) => path)];
  if (names.some((name) => name.includes("#") && lstatIfPresent(absolute(name))) || splitAfterFile(input, absolute))
    return undefined;
  const splits = [...input.matchAll(/#/g).take(MAX_SPLITS)].flatMap(({ index }) => {
    const [path, symbol] = [input.slice(0, index), input.slice(index + 1)];
    const stats = lstatIfPresent(absolute(path));
    return stats ? { path, symbol, isFolder: stats.isDirectory() } : [];
  });
  // With a slash after it, the `#` is part of a path that is misspelt, such as C#/Main.cs.
  return splits.find(({ isFolder }) => !isFolder) ?? splits.find(({ symbol }) => /^[^/\\]+$/.test(symbol));
}

/** `src:/regex/-1+3` is a search of a folder, a text file or a PDF. In an archive, the same form names a folder. */
export async function readPlace(request: ReadRequest, call: Call): Promise<ReadResult> {
  const { file_path = "", encoding } = request;
  const [, path, pattern, before = 0, after = 0] = REGEX_SELECTOR.exec(file_path) ?? [];
  if (path && pattern && !schemeOf(file_path)) {
    const { isSearchable, readMatchingLines } = await import("./by-search.ts");
    const { path: searched = path, symbol } = splitSymbol(path, call) ?? {};
    if (isSearchable(searched, call)) {
      const search = { path: searched || ".", pattern, before: Number(before), after: Number(after), encoding };
      const result = await readMatchingLines(search, call);
      if (symbol) result.notes.push(`A regex searches all of ${search.path}, so #${symbol} had no effect.`);
      return result;
    }
  }
  const named = request.symbol === undefined ? splitSymbol(file_path, call) : undefined;
  if (named?.isFolder) return (await import("./by-search.ts")).readDefinitions(named.path, named.symbol, call);
  return read(named ? { ...request, file_path: named.path, symbol: named.symbol } : request, call);
}

/** The places that one path stands for: each file of a glob, and the head and the tail of `a.ts:1-20,-5`. */
export async function placesOf(input: string, call: Call): Promise<string[]> {
  if (!/\*\*\/|,-/.test(input) || schemeOf(input)) return [input];
  const absolute = (path: string): string => call.workspace.roots.absolute(path);
  if (lstatIfPresent(absolute(input)) || REGEX_SELECTOR.test(input)) return [input];
  const [, path = input, head, tail] = HEAD_AND_TAIL.exec(input) ?? [];
  // What follows a file's name may be a database's key or query, in which these signs mean something else.
  const [file = path] = splitAfterFile(input, absolute) ?? [];
  if (file !== path) return [input];
  const [glob] = LEADING_GLOB.exec(path) ?? [];
  const paths =
    glob && !lstatIfPresent(absolute(glob))
      ? (await (await import("./by-search.ts")).filesOfGlob(glob, call)).map((each) => each + path.slice(glob.length))
      : [path];
  return head ? paths.flatMap((each) => [`${each}:${head}`, `${each}:${tail}`]) : paths;
}
