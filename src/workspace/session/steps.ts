import { bytesOf, type Entry, isTooLargeToEdit } from "../../files/entry.ts";
import { changesContent, type FileChange, isFolderMove } from "../../history/change.ts";
import { LIMITS } from "../../limits.ts";

/** Marks a listed step that has been taken back. The key is a symbol, so JSON results leave it out. */
export const UNDONE = Symbol("undone");

/** One path of a step. */
export interface StepFile {
  oldPath: string;
  path: string;
  movesFolder: boolean;
  /** Whether an undo has taken it back. */
  undone: boolean;
  /** Missing once its contents are no longer held. */
  change?: FileChange;
}

/** A change as the `changes` tool knows it. */
export interface Step {
  id: number;
  tool: string;
  /** The name of the session that made it. */
  session: string;
  files: StepFile[];
  /** Present if the step is an undo: the files of earlier steps whose `undone` it flipped. */
  flipped?: StepFile[];
}

const BYTES_PER_FILE = 1024;
const BYTES_PER_NAME = 128;

/** What a change takes besides its contents. It is charged, so that steps of many small files are bounded too. */
function overheadOf({ movedFiles }: FileChange): number {
  return BYTES_PER_FILE + BYTES_PER_NAME * (movedFiles?.size ?? 0);
}

/**
 * The changes of this process, with the contents before and after each. Past the limits the oldest steps lose their
 * contents, but never the newest. Later still they are forgotten, so that a long session does not grow.
 */
export class Steps {
  readonly #remembered: Step[] = [];
  /** What one step leaves is usually what the next one finds, so contents are held once for each revision. */
  readonly #contents = new Map<string, { bytes: Buffer; users: number }>();
  #heldBytes = 0;
  #forgotten = 0;
  /** How many of the remembered steps have lost their contents, and how many files those have. */
  readonly #released = { steps: 0, files: 0 };

  /** The steps from 1 up to this one are forgotten. */
  get lastForgotten(): number {
    return this.#forgotten;
  }

  get(id: number): Step | undefined {
    return this.#remembered[id - 1 - this.#forgotten];
  }

  /** That step and all later ones, as far as they are remembered. */
  since(id: number): Step[] {
    return this.#remembered.slice(Math.max(0, id - 1 - this.#forgotten));
  }

  /** As `since`, but only those of one session. To it, another session is like another program. */
  of({ name }: { name: string }, since = 1): Step[] {
    return this.since(since).filter(({ session }) => session === name);
  }

  /** `flipped` is given for an undo. */
  add(tool: string, session: string, files: FileChange[], flipped?: StepFile[]): Step {
    const held = files.map((file) => ({
      oldPath: file.oldPath,
      path: file.path,
      movesFolder: isFolderMove(file),
      undone: false,
      change: this.#hold(file),
    }));
    const step = { id: this.#forgotten + this.#remembered.length + 1, tool, session, files: held, flipped };
    this.#remembered.push(step);
    this.#keepWithinLimits();
    return step;
  }

  #keepWithinLimits(): void {
    const released = this.#released;
    const heldSteps = (): number => this.#remembered.length - released.steps;
    while (heldSteps() > 1 && (this.#heldBytes > LIMITS.held_bytes || heldSteps() > LIMITS.held_steps)) {
      const { files } = this.#remembered[released.steps++] as Step;
      for (const file of files) this.#release(file);
      released.files += files.length;
    }
    while (released.files > LIMITS.listed_files) {
      released.files -= (this.#remembered.shift() as Step).files.length;
      released.steps--;
      this.#forgotten++;
    }
  }

  #hold(file: FileChange): FileChange | undefined {
    if (isTooLargeToEdit(file.before) && changesContent(file)) return undefined;
    this.#heldBytes += overheadOf(file);
    // The history holds these entries too, so it shares their bytes.
    file.before = this.#share(file.before);
    file.after = this.#share(file.after);
    return { ...file, splices: undefined, notes: [] };
  }

  #share(entry: Entry): Entry {
    if (entry.type !== "file" || !entry.bytes) return entry;
    const content = this.#contents.get(entry.fullRevision) ?? { bytes: entry.bytes, users: 0 };
    if (content.users++ === 0) this.#heldBytes += content.bytes.length;
    this.#contents.set(entry.fullRevision, content);
    return { ...entry, bytes: content.bytes };
  }

  #release(file: StepFile): void {
    if (!file.change) return;
    this.#heldBytes -= overheadOf(file.change);
    for (const entry of [file.change.before, file.change.after]) {
      if (entry.type !== "file") continue;
      const content = this.#contents.get(entry.fullRevision);
      if (!content || --content.users > 0) continue;
      this.#contents.delete(entry.fullRevision);
      this.#heldBytes -= bytesOf(entry)?.length ?? 0;
    }
    file.change = undefined;
  }
}
