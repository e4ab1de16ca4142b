import { LIMITS } from "../limits.ts";
import { bytesOf, type Entry, revisionOf } from "./entry.ts";
import { moveKeys } from "./paths.ts";

export interface UndoStep {
  before: Entry;
  /** The `identityOf` what the change left. */
  after: string;
  /** Whether the change set the mode, so that undoing it must set it back. */
  changedMode: boolean;
  /** The folders that the change made, outermost first. */
  madeFolders: string[];
}

interface Held {
  revision: string | null;
  bytes: Buffer | undefined;
  /** The list, of one file's reads or steps, that this is in. */
  list: Held[];
  step?: UndoStep;
}

/** A file that keeps changing outside must not push every other file out. */
const READS_PER_FILE = 16;
/** Charged for each item besides its bytes, so that many empty files are bounded too. */
const OVERHEAD_BYTES = 512;

/** Older contents, for stale diffs, rebase and undo. Past the limit, reads go before undo steps, oldest first. */
export class History {
  readonly #files = new Map<string, { reads: Held[]; steps: Held[] }>();
  readonly #reads = new Set<Held>();
  readonly #steps = new Set<Held>();
  #bytes = 0;

  hold(path: string, revision: string, bytes: Buffer): void {
    const { reads } = this.#of(path);
    this.#drop(reads.find((held) => held.revision === revision));
    this.#add({ revision, bytes, list: reads }, READS_PER_FILE);
  }

  /** The bytes of a revision, given with any number of digits. */
  contentOf(path: string, revision: string): Buffer | undefined {
    const { reads = [], steps = [] } = this.#files.get(path) ?? {};
    const matches = (held: string | null): boolean =>
      !!held && (held.startsWith(revision) || revision.startsWith(held));
    return [...reads, ...steps].find((held) => matches(held.revision))?.bytes;
  }

  pushStep(path: string, step: UndoStep): void {
    const { reads, steps } = this.#of(path);
    const revision = revisionOf(step.before);
    this.#drop(reads.find((held) => held.revision === revision));
    this.#add({ revision, bytes: bytesOf(step.before), list: steps, step }, LIMITS.undo_steps);
  }

  lastStep(path: string): UndoStep | undefined {
    return this.#files.get(path)?.steps.at(-1)?.step;
  }

  popStep(path: string): void {
    this.#drop(this.#files.get(path)?.steps.at(-1));
  }

  forgetSteps(path: string): void {
    while (this.lastStep(path)) this.popStep(path);
  }

  forgetReads(path: string): void {
    const { reads = [], steps = [] } = this.#files.get(path) ?? {};
    while (reads.length > 0) this.#drop(reads[0]);
    if (steps.length === 0) this.#files.delete(path);
  }

  move(from: string, to: string): void {
    this.forgetSteps(to);
    this.forgetReads(to);
    moveKeys(this.#files, from, to);
  }

  #of(path: string): { reads: Held[]; steps: Held[] } {
    const file = this.#files.get(path) ?? { reads: [], steps: [] };
    this.#files.set(path, file);
    return file;
  }

  #add(held: Held, mostInList: number): void {
    held.list.push(held);
    (held.step ? this.#steps : this.#reads).add(held);
    this.#bytes += OVERHEAD_BYTES + (held.bytes?.length ?? 0);
    if (held.list.length > mostInList) this.#drop(held.list[0]);
    while (this.#bytes > LIMITS.held_bytes) {
      const [oldest] = this.#reads.size > 0 ? this.#reads : this.#steps;
      this.#drop(oldest);
    }
  }

  #drop(held: Held | undefined): void {
    if (!held) return;
    held.list.splice(held.list.indexOf(held), 1);
    (held.step ? this.#steps : this.#reads).delete(held);
    this.#bytes -= OVERHEAD_BYTES + (held.bytes?.length ?? 0);
  }
}
