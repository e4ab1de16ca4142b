// What a file's path says of how likely it is to be the one wanted. People mostly look for the project's own source, and
// then for its tests, before vendored or generated code.
import { pathFrom } from "../files/paths.ts";
import type { Search } from "./search.ts";

const TEST =
  /(^|\/)(tests?|testdata|testsuite|__tests__|__mocks__|specs?|fixtures?|e2e|selftests)\/|[a-z]Test\/|[._-][Tt]ests\/|[._-](test|spec)s?\.[^/]*$|(^|\/)(test[_-][^/]*|conftest\.py|tests\.\w+)$|[a-z](Tests?|Spec)\.\w+$/;
const EXAMPLE = /(^|\/)(examples?|samples?|demos?|bench|benches|benchmarks?)\//i;
const VENDORED = /(^|\/)(_?vendor(ed)?|third[_-]?party|node_modules|site-packages|deps|dist)\//i;
const GENERATED = /[._-](min|pb|pb2|generated|gen)\.[^/]*$|[.-]lock(\.\w+)?$|\.(map|snap|sum|svg)$/i;
const PROSE_OR_DATA =
  /\.(mdx?|markdown|rst|txt|adoc|log|lock|sum|jsonl?|csv|tsv|svg|map|patch|diff|golden)$|[/\\][A-Z]+$/;

/** Whether a name in this file is only a mention, and no use. */
export function isProse(path: string): boolean {
  return PROSE_OR_DATA.test(path);
}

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

interface PathKind {
  path: RegExp;
  weight: number;
  /** A query with such a word asks for this kind of file, which then keeps its full weight. */
  askedBy?: RegExp;
}

const KINDS: PathKind[] = [
  { path: TEST, weight: 0.35, askedBy: /\b(tests?|specs?|fixtures?)\b/i },
  { path: EXAMPLE, weight: 0.45, askedBy: /\b(example|sample|demo|benchmark)s?\b/i },
  { path: VENDORED, weight: 0.45, askedBy: /\bvendor/i },
  { path: GENERATED, weight: 0.25, askedBy: /\b(generated|lockfile)\b/i },
  {
    path: /\.(md|mdx|rst|txt|adoc|html?|po|[1-9])$|(^|\/)(docs?|Documentation)\/|(^|\/)(README|CHANGE(S|LOG)|ChangeLog|NEWS|AUTHORS|LICENSE|MAINTAINERS)[^/.]*$/,
    weight: 0.35,
    askedBy: /\b(docs?|documentation|readme|changelog|guide|tutorial)\b/i,
  },
  // These declare what another file implements.
  { path: /\.(h|d\.ts|pyi)$/, weight: 0.85, askedBy: /\b(headers?|declarations?)\b/i },
  { path: /\.(jsonl?|ya?ml|toml|xml|csv|tsv|log)$/i, weight: 0.45 },
];

/** Returns the weight, at most 1, of a path from the root for this query. */
export function fileWeigher(query: string): (relative: string) => number {
  const kinds = KINDS.filter(({ askedBy }) => !askedBy?.test(query));
  return (relative) =>
    kinds.reduce((product, { path, weight }) => (path.test(relative) ? product * weight : product), 1);
}
