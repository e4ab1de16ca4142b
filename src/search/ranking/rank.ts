// Ranks files for search_local, in two stages. Every file gets a score from the counts of the query's terms and from
// exact matches. Then ripgrep prints the matching lines of the best few, and those lines settle the order.

import { nameAndFolder } from "../index/terms.ts";
import { rowsByFile } from "../match.ts";
import type { Misreading } from "../misreading.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import { fileWeigher } from "../source-order.ts";
import { exactMatches } from "./exact-matches.ts";
import { scoreFiles, shortlist } from "./file-scores.ts";
import { LineScorer } from "./line-scores.ts";
import { coverageOf, type Query, regexFor } from "./query.ts";
import { byScore, type ScoredFile, WEIGHTS, weightedSum } from "./signals.ts";
import { countTerms } from "./term-counts.ts";

const SHORTLIST = 30;
const MAX_LINES_PER_FILE = 400;

export interface RankedFile extends ScoredFile {
  /** The file's best line. Absent if only its path matches. */
  row?: Row;
}

/** The matching lines of the files whose text has some of the query. */
function matchingRows(search: Search, query: Query, files: ScoredFile[]): Promise<Map<string, Row[]>> {
  const source = [query.phrase, regexFor(query.terms)].filter(Boolean).join("|");
  const paths = files.filter(({ signals }) => signals.text || signals.phrase || signals.name).map(({ path }) => path);
  return rowsByFile(search, { source, ignoreCase: true }, paths, MAX_LINES_PER_FILE);
}

/** Returns the best files, best first. There are more than `limit` if more files match. `suspects` may have been misread. */
export async function rankFiles(
  search: Search,
  query: Query,
  limit: number,
  misreading: Misreading,
): Promise<{ ranked: RankedFile[]; suspects: string[] }> {
  const { roots } = search;
  const counting = countTerms(search, query.terms, misreading);
  const [exact, counts] = await Promise.all([exactMatches(search, query, counting), counting]);
  const scores = scoreFiles(query, counts);
  const weigher = fileWeigher(query.text);
  const weigh = (path: string): number => weigher(roots.relative(path));
  const best = shortlist(query, counts.files, scores, exact.signals, { size: Math.max(SHORTLIST, limit + 1), weigh });

  const rows = await matchingRows(search, query, best);
  const lines = new LineScorer(query, scores.shares);
  const ranked: RankedFile[] = [];
  for (const { path, weight, signals: first } of best) {
    const { row, ...inLines } = lines.score(rows.get(path) ?? [], exact.declarations.get(path));
    const fileNameCovered = coverageOf(nameAndFolder(roots.relative(path)).name, query);
    const signals = { ...first, ...inLines, fileNameCovered, fileNameAgrees: fileNameCovered * (first.fileName ?? 0) };
    ranked.push({ path, row, weight, signals, score: weight * weightedSum(signals, WEIGHTS) });
    await search.pace();
  }
  return { ranked: ranked.sort(byScore), suspects: counts.suspects };
}
