import { LineTable } from "./line-table.ts";

/** How many lines above and below a block agree with those around its old place. */
type Agreement = [above: number, below: number];

/** Context further away than this says nothing more about which copy is which. */
const CONTEXT_LINES = 200;
/** Line comparisons for all the blocks of one call. Past this, the file is too repetitive to be sure of. */
const MOST_STEPS = 100_000_000;

function covers(a: Agreement, b: Agreement): boolean {
  return a[0] >= b[0] && a[1] >= b[1];
}

/** Finds where blocks of lines went between two versions of a file, and says so only when it is sure. */
export class Relocator {
  readonly #old: LineTable;
  readonly #new: LineTable;
  #steps = 0;

  constructor(oldLines: readonly string[], newLines: readonly string[]) {
    this.#old = new LineTable(oldLines);
    this.#new = new LineTable(newLines);
  }

  /** The new index of the old lines from `start` up to `end`: undefined if they changed, or look-alikes confuse them. */
  find(start: number, end: number): number | undefined {
    const twins = this.#copies(this.#old, start, end)
      .filter((at) => at !== start)
      .map((at) => this.#agreement(this.#old, at, start, end));
    const candidates = this.#copies(this.#new, start, end)
      .map((at) => ({ at, agreement: this.#agreement(this.#new, at, start, end) }))
      // A copy whose surroundings fit no better than an old twin's did may be that twin.
      .filter(({ agreement }) => !twins.some((twin) => this.#spend() && covers(twin, agreement)));
    const [best] = candidates.sort((a, b) => b.agreement[0] + b.agreement[1] - a.agreement[0] - a.agreement[1]);
    const clearWinner = candidates.every(
      (other) =>
        other === best || (best && covers(best.agreement, other.agreement) && !covers(other.agreement, best.agreement)),
    );
    return clearWinner && this.#steps <= MOST_STEPS ? best?.at : undefined;
  }

  #spend(steps = 1): boolean {
    this.#steps += steps;
    return this.#steps <= MOST_STEPS;
  }

  #copies(within: LineTable, start: number, end: number): number[] {
    const block = this.#old.lines.slice(start, end);
    return within.candidatesFor(block).filter((at) => this.#spend(block.length) && within.holdsAt(block, at));
  }

  #agreement(within: LineTable, at: number, start: number, end: number): Agreement {
    const run = (from: number, oldFrom: number, step: number): number => {
      let count = 0;
      while (count < CONTEXT_LINES && this.#spend()) {
        const line = within.lines[from + count * step];
        if (line !== this.#old.lines[oldFrom + count * step]) break;
        count++;
        // Both reached the file's edge, which counts as one more line in common.
        if (line === undefined) break;
      }
      return count;
    };
    return [run(at - 1, start - 1, -1), run(at + end - start, end, 1)];
  }
}
