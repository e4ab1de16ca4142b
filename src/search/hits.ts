// Finds and ranks the files that search_local reports.
import { pathFrom } from "../workspace/paths.ts";
import { candidatesFor, filesIn } from "./candidates.ts";
import { matchingAmong, rowsAmong } from "./judge.ts";
import { escapeRegex, type Pattern } from "./pattern.ts";
import {
  definitionSource,
  definitionTest,
  KIND,
  LONGEST_DECLARATION,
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
/** A file with more is searched again, for just the lines that could beat them. */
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

  /** Keeps the best line of each file, and the first of equals. Returns the files that may have more lines. */
  async addLines(files: string[], source: string, kindOf: (row: Row) => number): Promise<string[]> {
    const seen = new Map<string, number>();
    for (const batch of batchesOf(files)) {
      await rowsAmong(this.search, anyCase(source), batch, [`--max-count=${LINES_PER_FILE}`], (row) => {
        const { path } = row;
        const score = kindOf(row) + this.#scoreLine(row);
        if (score > (this.best.get(path)?.score ?? -1)) this.best.set(path, { path, score, row });
        seen.set(path, (seen.get(path) ?? 0) + 1);
        return false;
      });
    }
    return files.filter((path) => seen.get(path) === LINES_PER_FILE);
  }

  async filesWith(files: string[], source: string): Promise<string[]> {
    const found: string[][] = [];
    for (const batch of batchesOf(files)) found.push(await matchingAmong(this.search, anyCase(source), batch));
    return found.flat();
  }

  async addPhrase(files: string[]): Promise<void> {
    const phrase = phraseSource(this.query);
    const defines = definitionTest(phrase);
    const kindOf = (row: Row): number => (defines(row) ? KIND.definition : KIND.phrase);
    const crowded = await this.addLines(files, phrase, kindOf);
    if (phrase.length <= LONGEST_DECLARATION) await this.addLines(crowded, definitionSource(phrase), kindOf);
  }

  async addWordsApart(candidates: string[]): Promise<void> {
    const { phrase, words } = this.query;
    let files = candidates.filter((path) => !this.best.has(path));
    for (const word of words) files = await this.filesWith(files, escapeRegex(word));
    // "load user" also stands for loadUser and load_user.
    const inOrder = phrase.split(" ").map(escapeRegex);
    const defines = definitionTest(inOrder.join("_?"));
    const kindOf = (row: Row): number => (defines(row) ? KIND.joinedDefinition : KIND.wordsApart);
    const crowded = await this.addLines(files, words.map(escapeRegex).join("|"), kindOf);
    await this.addLines(crowded, inOrder.join(".*"), kindOf);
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
