// The second stage of ranking: what the matching lines of one file show, and which of them is the best place in it.

import { LIMITS } from "../../limits.ts";
import { eachTerm } from "../index/terms.ts";
import { escapeRegex } from "../pattern.ts";
import type { Row } from "../ripgrep-output.ts";
import { type Bm25, termScore } from "./bm25.ts";
import { declarationIn, isCommentLine } from "./declarations.ts";
import type { NameDeclaration } from "./exact-matches.ts";
import { coverageOf, type Query } from "./query.ts";
import type { Signals } from "./signals.ts";

/** Each matching line is the middle of a chunk, which reaches this many lines either way. */
const CHUNK_REACH = 6;
const BM25: Bm25 = { saturation: 0.8, lengthDiscount: 0 };
const BEST_CHUNKS = 30;

const lineBytes = Buffer.alloc(4 * LIMITS.line_characters);

/** Some of the query's words, a bit for each. */
type WordSet = number;

export class LineScorer {
  readonly #terms: Float64Array;
  readonly #wordsOfTerms: WordSet[];
  readonly #phrase: RegExp;
  readonly #wholePhrase: RegExp;

  constructor(
    private readonly query: Query,
    private readonly shares: number[],
  ) {
    const setOf = (words: number[]): WordSet => words.reduce((set, word) => set | (1 << word), 0);
    const inText = query.terms.filter(({ field }) => field === "text");
    this.#terms = Float64Array.from(inText, ({ term }) => term);
    this.#wordsOfTerms = inText.map(({ words }) => setOf(words));
    this.#phrase = new RegExp(query.phrase, "iu");
    this.#wholePhrase = new RegExp(`(?<![\\w$])${escapeRegex(query.text)}(?![\\w$])`, "i");
  }

  /** `rows` are in the order of the file. `named` is where it declares an identifier of the query. */
  score(rows: Row[], named?: NameDeclaration): Signals & { row?: Row } {
    const words = rows.map(({ text }) => this.#wordsIn(text));
    const chunks = this.#chunkScores(rows, words);
    const max = { line: 0, phrase: 0, declaration: 0 };
    const declaredWords = this.shares.map(() => 0);
    let best = { row: named?.row, score: (named?.score ?? 0) * (this.query.isName ? 20 : 4) };
    for (const [at, row] of rows.entries()) {
      const line = this.#shareOf(words[at] as WordSet);
      const phrase = this.#phraseScore(row.text);
      if (line + phrase === 0) continue;
      const declaration = this.#declarationScore(row.text, declaredWords);
      max.line = Math.max(max.line, line);
      max.phrase = Math.max(max.phrase, phrase);
      max.declaration = Math.max(max.declaration, declaration);
      // Where the query is a name, a crowd of uses is no better a place than the first.
      const around = this.query.isOneWord ? 0 : (chunks[at] as number) / 2;
      const score = line + around + phrase + 1.5 * declaration + (isCommentLine(row.text) ? 0 : 0.1);
      if (score > best.score) best = { row, score };
    }
    const bestChunks = chunks.sort((a, b) => b - a).slice(0, BEST_CHUNKS);
    return {
      ...max,
      chunk: bestChunks[0] ?? 0,
      chunks: bestChunks.reduce((sum, each) => sum + each, 0) / BEST_CHUNKS,
      declared: declaredWords.reduce((sum, strength, word) => sum + strength * (this.shares[word] as number), 0),
      row: best.row,
    };
  }

  /** Scores what a line declares, and raises the strength of each word that is in the name. */
  #declarationScore(text: string, declaredWords: number[]): number {
    const { names = [], strength = 0 } = declarationIn(text) ?? {};
    let best = 0;
    for (const name of names) {
      const words = this.#wordsIn(name);
      if (words === 0) continue;
      for (const [word, known] of declaredWords.entries())
        if (words & (1 << word)) declaredWords[word] = Math.max(known, strength);
      best = Math.max(best, strength * this.#shareOf(words) * coverageOf(name, this.query));
    }
    return best;
  }

  /** Whole words count for more than part of one, and the same case for more than another. */
  #phraseScore(text: string): number {
    if (!this.#phrase.test(text)) return 0;
    if (!this.#wholePhrase.test(text)) return 0.5;
    return text.includes(this.query.text) ? 1 : 0.8;
  }

  /** This runs for thousands of lines, so it uses no Map, which is slow with such large keys. */
  #wordsIn(text: string): WordSet {
    const terms = this.#terms;
    let words = 0;
    const addWords = (term: number): void => {
      for (let at = 0; at < terms.length; at++) if (terms[at] === term) words |= this.#wordsOfTerms[at] as WordSet;
    };
    eachTerm(lineBytes, addWords, lineBytes.write(text));
    return words;
  }

  #shareOf(words: WordSet): number {
    let sum = 0;
    for (let rest = words; rest !== 0; rest &= rest - 1) sum += this.shares[31 - Math.clz32(rest & -rest)] as number;
    return sum;
  }

  /** For each row, the BM25 score of the chunk around it. */
  #chunkScores(rows: Row[], words: WordSet[]): number[] {
    const { shares } = this;
    const counts = shares.map(() => 0);
    const count = (at: number, step: number): void => {
      for (let word = 0; word < counts.length; word++)
        if ((words[at] as WordSet) & (1 << word)) (counts[word] as number) += step;
    };
    let [first, next] = [0, 0];
    return rows.map(({ line }) => {
      while (next < rows.length && (rows[next] as Row).line < line + CHUNK_REACH) count(next++, 1);
      while ((rows[first] as Row).line < line - CHUNK_REACH) count(first++, -1);
      return counts.reduce((sum, times, word) => sum + termScore(BM25, shares[word] as number, times), 0);
    });
  }
}
