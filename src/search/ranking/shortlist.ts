// The first stage of ranking: picks the few files whose lines are worth reading.
import type { ExactMatches } from "./exact-matches.ts";
import type { FileScores } from "./file-scores.ts";
import type { Query } from "./query.ts";
import { byScore, type Candidate, FIRST_WEIGHTS, type Signals, weightedSum } from "./signals.ts";
import type { CountedFile } from "./term-counts.ts";

/** Keeps the best `size` of any number of files. */
class TopFiles {
  /** No file with a lower score can be among the best. */
  lowest = 0;
  #kept: Candidate[] = [];

  constructor(
    private readonly size: number,
    private readonly weigh: (path: string) => number,
  ) {}

  add(path: string, signals: Signals): void {
    const sum = weightedSum(signals, FIRST_WEIGHTS);
    // A file's weight is at most 1, and takes far longer to work out.
    if (sum < this.lowest) return;
    const weight = this.weigh(path);
    if (this.#kept.push({ path, signals, weight, score: sum * weight }) < 2 * this.size) return;
    this.#kept = this.sorted();
    this.lowest = this.#kept.at(-1)?.score ?? 0;
  }

  sorted(): Candidate[] {
    return this.#kept.sort(byScore).slice(0, this.size);
  }
}

export function shortlist(
  query: Query,
  files: CountedFile[],
  { byField }: FileScores,
  exact: ExactMatches["signals"],
  options: { size: number; weigh: (path: string) => number },
): Candidate[] {
  const best = new TopFiles(options.size, options.weigh);
  const uncounted = new Map(exact);
  for (let at = 0; at < files.length; at++) {
    const { path } = files[at] as CountedFile;
    const text = byField.text[at] as number;
    const fileName = byField.name[at] as number;
    const folder = byField.folder[at] as number;
    if (uncounted.size > 0 && uncounted.delete(path)) {
      best.add(path, { text, fileName, folder, ...exact.get(path) });
      continue;
    }
    // A folder's name alone makes no result, and the parts of an identifier do not stand in for it.
    if (query.isCompound || text + (query.isOneWord ? 0 : fileName) === 0) continue;
    const maxScore = FIRST_WEIGHTS.text * text + FIRST_WEIGHTS.fileName * fileName + FIRST_WEIGHTS.folder * folder;
    if (maxScore >= best.lowest) best.add(path, { text, fileName, folder });
  }
  for (const [path, signals] of uncounted) best.add(path, signals);
  return best.sorted();
}
