// Ranks files for search_local, in two stages. Every file gets a score from the counts of the query's terms and from
// exact matches. Then ripgrep prints the matching lines of the best few, and those lines settle the order.
import { rowsByFile } from "../batches.ts";
import type { Gaps } from "../gaps.ts";
import { nameAndFolder } from "../index/terms.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import { exactMatches } from "./exact-matches.ts";
import { scoreFiles } from "./file-scores.ts";
import { fileWeigher } from "./file-weight.ts";
import { LineScorer } from "./line-scores.ts";
import { coverageOf, type Query, regexFor } from "./query.ts";
import { shortlist } from "./shortlist.ts";
import { byScore, type Candidate, WEIGHTS, weightedSum } from "./signals.ts";
import { countTerms } from "./term-counts.ts";

const SHORTLIST = 30;
const MAX_LINES_PER_FILE = 400;

export interface Hit extends Candidate {
  /** The file's best line. Absent if only its path matches. */
  row?: Row;
}

/** The matching lines of the files whose text has some of the query. */
function matchingRows(search: Search, query: Query, files: Candidate[]): Promise<Map<string, Row[]>> {
  const source = [query.phrase, regexFor(query.terms)].filter(Boolean).join("|");
  const paths = files.filter(({ signals }) => signals.text || signals.phrase || signals.name).map(({ path }) => path);
  return rowsByFile(search, { source, ignoreCase: true }, paths, MAX_LINES_PER_FILE);
}

/** Returns the best files, best first. There are more than `limit` if more files match. */
export async function rankedHits(search: Search, query: Query, limit: number, gaps: Gaps): Promise<Hit[]> {
  const { roots } = search.call.workspace;
  const counting = countTerms(search, query.terms, gaps);
  const [exact, counts] = await Promise.all([exactMatches(search, query, counting), counting]);
  const scores = scoreFiles(query, counts);
  const weigher = fileWeigher(query.text);
  const weigh = (path: string): number => weigher(roots.relative(path));
  const best = shortlist(query, counts.files, scores, exact.signals, { size: Math.max(SHORTLIST, limit + 1), weigh });

  const rows = await matchingRows(search, query, best);
  const lines = new LineScorer(query, scores.shares);
  const hits: Hit[] = [];
  for (const { path, weight, signals: first } of best) {
    const { row, ...inLines } = lines.score(rows.get(path) ?? [], exact.declarations.get(path));
    const fileNameCovered = coverageOf(nameAndFolder(roots.relative(path)).name, query);
    const signals = { ...first, ...inLines, fileNameCovered, fileNameAgrees: fileNameCovered * (first.fileName ?? 0) };
    hits.push({ path, row, weight, signals, score: weight * weightedSum(signals, WEIGHTS) });
    await search.call.pace(0, 1);
  }
  return hits.sort(byScore);
}
