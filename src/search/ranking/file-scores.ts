// The first stage of ranking: scores every file from the counts of the query's terms, and picks the few whose lines are
// worth reading.

import { MAX_COUNT } from "../index/segment.ts";
import type { TermField } from "../index/terms.ts";
import { type Bm25, rarityOf, termScore } from "./bm25.ts";
import type { Query } from "./query.ts";
import { byScore, FIRST_WEIGHTS, type ScoredFile, type Signals, weightedSum } from "./signals.ts";
import type { CountedFile, Postings, TermCounts } from "./term-counts.ts";

const BM25: Bm25 = { saturation: 2, lengthDiscount: 0.4 };
/** Even a word that every file has says something, since it may be the name of one. */
const MIN_RARITY = 1;

interface FileScores {
  /** Each word's share of the query. Rare words have more, and the shares add up to 1. */
  shares: number[];
  /** For each file of the counts, from 0 to 1: how much of the query is in its text, its name and its folders. */
  byField: Record<TermField, Float64Array>;
}

function sharesOf({ words }: Query, { terms, postings, total }: TermCounts): number[] {
  const rarities = words.map((stem) => {
    const holders = postings[terms.findIndex((term) => term.stem === stem && term.field === "text")]?.length ?? 0;
    // A word that no file has says nothing about which is best, so it counts as a common one.
    return rarityOf(holders || total / 2, total) + MIN_RARITY;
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
        const weight = share * (terms[form]?.weight ?? 0);
        for (const packed of postings[form] as Postings) {
          const file = packed >>> 8;
          const count = packed & MAX_COUNT;
          const score =
            field === "text" ? termScore(BM25, weight, count, (sizes[file] as number) / typicalSize) : weight;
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

/** The best `size` files, best first. `weigh` gives the weight of a file's path. */
export function shortlist(
  query: Query,
  files: CountedFile[],
  { byField }: FileScores,
  exact: Map<string, Signals>,
  { size, weigh }: { size: number; weigh: (path: string) => number },
): ScoredFile[] {
  const kept: ScoredFile[] = [];
  /** No file with a lower score can be among the best. */
  let lowest = 0;
  const add = (path: string, signals: Signals): void => {
    const sum = weightedSum(signals, FIRST_WEIGHTS);
    // A file's weight is at most 1, and takes far longer to work out.
    if (sum < lowest) return;
    const weight = weigh(path);
    if (kept.push({ path, signals, weight, score: sum * weight }) < 2 * size) return;
    kept.sort(byScore).splice(size);
    lowest = kept.at(-1)?.score ?? 0;
  };
  const uncounted = new Map(exact);
  for (let at = 0; at < files.length; at++) {
    const { path } = files[at] as CountedFile;
    const text = byField.text[at] as number;
    const fileName = byField.name[at] as number;
    const folder = byField.folder[at] as number;
    if (uncounted.size > 0 && uncounted.delete(path)) {
      add(path, { text, fileName, folder, ...exact.get(path) });
      continue;
    }
    // A folder's name alone makes no result, and the parts of an identifier do not stand in for it.
    if (query.isCompound || text + (query.isOneWord ? 0 : fileName) === 0) continue;
    add(path, { text, fileName, folder });
  }
  for (const [path, signals] of uncounted) add(path, signals);
  return kept.sort(byScore).slice(0, size);
}
