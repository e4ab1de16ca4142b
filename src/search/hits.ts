// Finds and ranks the files that search_local reports.
import { pathFrom } from "../workspace/paths.ts";
import { candidatesFor, filesIn } from "./candidates.ts";
import { matchingAmong, rowsAmong } from "./judge.ts";
import { escapeRegex, type Pattern } from "./pattern.ts";
import {
  canDefine,
  definitionSource,
  KIND,
  lineScorer,
  nameKind,
  pathScore,
  phraseSource,
  type Query,
} from "./ranking.ts";
import type { Row } from "./rows.ts";
import type { Search } from "./search.ts";
import { batchesOf } from "./targets.ts";

export interface Hit {
  path: string;
  score: number;
  /** The file's best line. Absent if only its name matches. */
  row?: Row;
}

/** Each word takes a pass of its own, so a longer query is found only as a phrase. */
const MOST_WORDS_APART = 24;
const LONGEST_NAME = 200;
const LINES_PER_FILE = 50;

function anyCase(source: string): Pattern {
  return { source, ignoreCase: true };
}

class Ranking {
  readonly best = new Map<string, Hit>();
  readonly #scoreLine: (row: Row) => number;

  constructor(
    readonly search: Search,
    readonly query: Query,
  ) {
    this.#scoreLine = lineScorer(query);
  }

  /** Keeps the best line of each file, and the first of equals. */
  async addLines(files: string[], source: string, kind: number, counts = (_row: Row) => true): Promise<void> {
    for (const batch of batchesOf(files)) {
      await rowsAmong(this.search, anyCase(source), batch, [`--max-count=${LINES_PER_FILE}`], (row) => {
        const score = kind + this.#scoreLine(row);
        if (score > (this.best.get(row.path)?.score ?? -1) && counts(row)) {
          this.best.set(row.path, { path: row.path, score, row });
        }
        return false;
      });
    }
  }

  async filesWith(files: string[], source: string): Promise<string[]> {
    const found: string[][] = [];
    for (const batch of batchesOf(files)) found.push(await matchingAmong(this.search, anyCase(source), batch));
    return found.flat();
  }

  async addPhrase(files: string[]): Promise<void> {
    const phrase = phraseSource(this.query);
    const declarable = this.query.phrase.length <= LONGEST_NAME ? files : [];
    await Promise.all([
      this.addLines(files, phrase, KIND.phrase),
      this.addLines(declarable, definitionSource(phrase), KIND.definition, canDefine),
    ]);
  }

  async addWordsApart(candidates: string[]): Promise<void> {
    const { phrase, words } = this.query;
    let files = candidates.filter((path) => !this.best.has(path));
    for (const word of words) files = await this.filesWith(files, escapeRegex(word));
    const inOrder = phrase.split(" ").map(escapeRegex);
    await this.addLines(files, words.map(escapeRegex).join("|"), KIND.wordsApart);
    // The best line may lie past the many that have one word.
    await this.addLines(files, inOrder.join(".*"), KIND.wordsApart);
    if (phrase.length > LONGEST_NAME) return;
    await this.addLines(files, definitionSource(inOrder.join("_?")), KIND.wordsApart + 1000, canDefine);
  }

  async addContents(limit: number): Promise<void> {
    const { words } = this.query;
    const { files } = await candidatesFor(this.search, anyCase(escapeRegex(words[0] ?? "")));
    await this.addPhrase(files);
    const apart = words.length > 1 && words.length <= MOST_WORDS_APART;
    if (apart && this.best.size <= limit) await this.addWordsApart(files);
  }

  async namedFiles(): Promise<Hit[]> {
    const hits: Hit[] = [];
    const longest = new RegExp(escapeRegex(this.query.words[0]?.split("/").at(-1) ?? ""), "i");
    for (const scope of this.search.scopes) {
      for (const { path } of await filesIn(this.search, scope, (each) => longest.test(each))) {
        const score = nameKind(pathFrom(scope.root, path), this.query);
        if (score !== undefined) hits.push({ path, score });
      }
    }
    return hits;
  }
}

/** Best first. If there are more than `limit`, kinds of hit that could not reach the top may be missing. */
export async function rankedHits(search: Search, query: Query, limit: number): Promise<Hit[]> {
  const ranking = new Ranking(search, query);
  const { best } = ranking;
  const [named] = await Promise.all([ranking.namedFiles(), ranking.addContents(limit)]);
  for (const hit of named) {
    const found = best.get(hit.path) ?? hit;
    best.set(hit.path, { ...found, score: Math.max(found.score, hit.score) });
  }
  const { roots } = search.call.workspace;
  return [...best.values()]
    .map((hit) => ({ ...hit, score: hit.score + pathScore(roots.relative(hit.path), query) }))
    .sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
}
