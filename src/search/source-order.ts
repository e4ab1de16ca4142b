// Puts a project's own source before its tests, and both before vendored or generated code.
import { pathFrom } from "../files/paths.ts";
import type { Search } from "./search.ts";

export const TEST =
  /(^|\/)(tests?|testdata|testsuite|__tests__|__mocks__|specs?|fixtures?|e2e|selftests)\/|[a-z]Test\/|[._-][Tt]ests\/|[._-](test|spec)s?\.[^/]*$|(^|\/)(test[_-][^/]*|conftest\.py|tests\.\w+)$|[a-z](Tests?|Spec)\.\w+$/;
export const EXAMPLE = /(^|\/)(examples?|samples?|demos?|bench|benches|benchmarks?)\//i;
export const VENDORED = /(^|\/)(_?vendor(ed)?|third[_-]?party|node_modules|site-packages|deps|dist)\//i;
export const GENERATED = /[._-](min|pb|pb2|generated|gen)\.[^/]*$|[.-]lock(\.\w+)?$|\.(map|snap|sum|svg)$/i;

/** 0 for source, 1 for a test, and 2 for vendored or generated code. Folders above the one searched do not count. */
export function sourceRank(path: string, { scopes }: Search): number {
  const scope = scopes.find((each) => path.startsWith(each.path));
  const relative = scope && !scope.isFile ? pathFrom(scope.path, path) : "";
  return VENDORED.test(relative) || GENERATED.test(relative)
    ? 2
    : Number(TEST.test(relative) || EXAMPLE.test(relative));
}

/** Sorts by `rank`, and then by path. */
export function sortedByRank(paths: string[], rank: (path: string) => number): string[] {
  const ranked = paths.map((path) => ({ path, rank: rank(path) }));
  return ranked.sort((a, b) => a.rank - b.rank || (a.path < b.path ? -1 : 1)).map(({ path }) => path);
}
