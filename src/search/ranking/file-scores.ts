// Scores every file from the counts of the query's terms alone.

import { MAX_COUNT } from "../index/segment.ts";
import type { Field } from "../index/terms.ts";
import type { Query } from "./query.ts";
import type { CountedFile, Postings, TermCounts } from "./term-counts.ts";

/** BM25's k1 and b: how soon repeats stop counting, and how much a long file is discounted. */
const SATURATION = 2;
const LENGTH_DISCOUNT = 0.4;
/** Even a word that every file has says something, since it may be the name of one. */
const MIN_RARITY = 1;

export interface FileScores {
  /** Each word's share of the query. Rare words have more, and the shares add up to 1. */
  shares: number[];
  /** For each file of the counts, from 0 to 1: how much of the query is in its text, its name and its folders. */
  byField: Record<Field, Float64Array>;
}

function sharesOf({ words }: Query, { terms, postings, total }: TermCounts): number[] {
  const rarities = words.map((stem) => {
    const holders = postings[terms.findIndex((term) => term.stem === stem && term.field === "text")]?.length ?? 0;
    // A word that no file has says nothing about which is best, so it counts as a common one.
    const files = holders || total / 2;
    return Math.log(1 + (total - files + 0.5) / (files + 0.5)) + MIN_RARITY;
  });
  const sum = rarities.reduce((a, b) => a + b, 0);
  return rarities.map((rarity) => rarity / sum);
}

export function scoreFiles(query: Query, counts: TermCounts): FileScores {
  const { files, terms, postings } = counts;
  const shares = sharesOf(query, counts);
  const sizes = new Float32Array(files.length);
  let bits = 0;
  for (let at = 0; at < files.length; at++) {
    sizes[at] = (files[at] as CountedFile).size;
    bits += 32 - Math.clz32(sizes[at] as number);
  }
  // This is about the geometric mean, which a few huge files do not distort. Whole numbers add up the same in any order.
  const typicalSize = 2 ** (bits / files.length - 0.5);
  const scores = (): Float64Array => new Float64Array(files.length);
  const byField = { text: scores(), name: scores(), folder: scores() };
  // A word counts once in a field, by the best of its forms.
  const best = scores();
  for (const [field, sums] of Object.entries(byField)) {
    for (const [word, share] of shares.entries()) {
      const forms = [...terms.keys()].filter((at) => terms[at]?.field === field && terms[at].words.includes(word));
      for (const form of forms) {
        const { packed, length: holders } = postings[form] as Postings;
        const weight = share * (terms[form]?.weight ?? 0);
        for (let at = 0; at < holders; at++) {
          const file = (packed[at] as number) >>> 8;
          const count = (packed[at] as number) & MAX_COUNT;
          const length = 1 - LENGTH_DISCOUNT + (LENGTH_DISCOUNT * (sizes[file] as number)) / typicalSize;
          const score = field === "text" ? (weight * count) / (count + SATURATION * length) : weight;
          if (score <= (best[file] as number)) continue;
          (sums[file] as number) += score - (best[file] as number);
          best[file] = score;
        }
      }
      best.fill(0);
    }
  }
  return { shares, byField };
}
