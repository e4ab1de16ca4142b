// ripgrep applies `--type` only in a walk, so files that the index picks are tested against its table here.
import { basename } from "node:path";
import { globMatcher, type Matcher } from "./globs.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Search } from "./search.ts";

let table: Map<string, string[]> | undefined;

/** Undefined for a type that is not in the table. */
export async function typeMatcher(search: Search, type: string): Promise<Matcher | undefined> {
  if (!table) {
    const read = new Map<string, string[]>();
    const addLine = (line: string): void => {
      const [name = "", ...globs] = line.trim().split(/[:,] /);
      read.set(name, globs);
    };
    await search.ripgrep(["--type-list"], splitRecords("\n", addLine));
    table = read;
  }
  const matchers = table.get(type)?.map(globMatcher);
  return matchers && ((path) => matchers.some((matches) => matches(basename(path))));
}
