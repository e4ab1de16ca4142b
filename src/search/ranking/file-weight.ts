// How likely a file is to be the one wanted, from its path alone. People mostly look for the project's own source.
import { EXAMPLE, GENERATED, TEST, VENDORED } from "../source-order.ts";

interface Kind {
  path: RegExp;
  weight: number;
  /** A query with such a word asks for this kind of file, which then keeps its full weight. */
  askedBy?: RegExp;
}

const KINDS: Kind[] = [
  {
    path: TEST,
    weight: 0.35,
    askedBy: /\b(tests?|specs?|fixtures?)\b/i,
  },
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
