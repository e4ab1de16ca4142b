import ignore, { type Ignore } from "ignore";
import { namesIgnoreCase } from "../platform/runtime.ts";
import { absolutePath, isWithin, pathFrom } from "./paths.ts";

/** The `--deny` patterns, read as if they were a `.gitignore` at the top of each readable folder. */
export class DenyList {
  readonly #rules: [folder: string, rules: Ignore][];

  constructor(patterns: string[], folders: string[]) {
    this.#rules = (patterns.length > 0 ? folders : []).map((folder) => [
      folder,
      ignore({ ignorecase: namesIgnoreCase, allowRelativePaths: true }).add(
        patterns.flatMap((pattern) => [pattern, ...anchoredIn(folder, pattern)]),
      ),
    ]);
  }

  get isEmpty(): boolean {
    return this.#rules.length === 0;
  }

  matches(path: string, isFolder: boolean): boolean {
    return this.#rules.some(
      ([folder, rules]) =>
        path !== folder && isWithin(folder, path) && rules.ignores(pathFrom(folder, path) + (isFolder ? "/" : "")),
    );
  }
}

/** People also write `./secret`, `~/app/secret` and `/home/me/app/secret`, which gitignore would match with nothing. */
function anchoredIn(folder: string, pattern: string): string[] {
  if (!/^(\.\/|~\/|\/)/.test(pattern)) return [];
  const path = absolutePath(pattern, folder);
  if (path === folder || !isWithin(folder, path)) return [];
  return [`/${pathFrom(folder, path)}${pattern.endsWith("/") ? "/" : ""}`];
}
