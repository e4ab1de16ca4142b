// Every signal that ranks a file, and what it adds to the score. Each signal is from 0 to 1. Where one measures how much
// of the query is somewhere, rare words count for more. `npm run bench -- ranking` scores a change to the weights.

export const WEIGHTS = {
  /** The BM25 score of the whole text. */
  text: 0.3,
  /** How much of the query is in the file's name. */
  fileName: 0.4,
  /** How much of the query is in the names of its folders. */
  folder: 0.7,
  /** How much of the file's name is in the query. */
  fileNameCovered: 0.1,
  /** The product of those two measures of the name, which is high only if it says what the query says. */
  fileNameAgrees: 0.3,
  /** The BM25 score of the best chunk. */
  chunk: 0.5,
  /** The mean of the best few chunks, which is high if the subject is more than a passing mention. */
  chunks: 0.3,
  /** How much of the query is in the best line. */
  line: 0.5,
  /** How much of the query is in the names that the file declares. */
  declared: 0.3,
  /** How well the best declared name and the query agree. */
  declaration: 0.4,
  /** The file declares an identifier that the query mentions. */
  mentionedName: 0.3,
  /** The query is an identifier, and the file declares it. */
  name: 4,
  /** A line holds the whole query. */
  phrase: 0.6,
  /** The path holds the whole query. */
  path: 0.1,
  /** The query is the file's name, with its extension or a folder. */
  wholePath: 100,
};

/** Before any lines are read, the score of the whole text stands in for those of chunks, lines and declarations. */
export const FIRST_WEIGHTS = { ...WEIGHTS, text: 1, fileName: 0.6, folder: 0.4 };

export type Signals = Partial<typeof WEIGHTS>;

export interface ScoredFile {
  path: string;
  signals: Signals;
  /** What its path says of the kind of file, by which the sum of the signals is multiplied. */
  weight: number;
  score: number;
}

export function weightedSum(signals: Signals, weights: typeof WEIGHTS): number {
  let sum = 0;
  for (const key in signals) sum += weights[key as keyof Signals] * (signals[key as keyof Signals] as number);
  return sum;
}

export function byScore(a: ScoredFile, b: ScoredFile): number {
  return b.score - a.score || (a.path < b.path ? -1 : 1);
}
