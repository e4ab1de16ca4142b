// The older contents of files, by revision and under one budget. Diffs, rebases and undos all read from here.
import { LIMITS } from "../limits.ts";

/**
 * Why a content is held, in the order in which they give way: a search showed some of it, a read did, a step left it,
 * or a step replaced it and so an undo needs it.
 */
const USES = ["hit", "read", "after", "before"] as const;
export type Use = (typeof USES)[number];

interface Held {
  revision: string;
  bytes: Buffer;
  /** The file that last had it. */
  path: string;
  use: Use;
  /** The latest step that names it, or 0. */
  step: number;
}

/** What the other uses keep when undos would fill the budget. Without it, a long session could never rebase. */
const RESERVED_BYTES = LIMITS.held_bytes / 16;
/** A file that keeps changing outside must not push every other file out. */
const MAX_READS_PER_FILE = 16;
/** What a content takes besides its bytes. It is charged, so that many empty files are bounded too. */
const OVERHEAD_BYTES = 1024;

export class Contents {
  /** For each use, oldest first. */
  readonly #byUse: Record<Use, Set<Held>> = { hit: new Set(), read: new Set(), after: new Set(), before: new Set() };
  readonly #byRevision = new Map<string, Held>();
  /** Those that no step names, oldest first. */
  readonly #readsByPath = new Map<string, Set<Held>>();
  #bytes = 0;
  #undoBytes = 0;

  get(revision: string): Buffer | undefined {
    return this.#byRevision.get(revision)?.bytes;
  }

  /** For a revision that a caller gives, with any number of digits. It must not be a way to see another file. */
  find(path: string, revision: string): Buffer | undefined {
    const isIt = (each: Held): boolean =>
      each.path === path && (each.revision.startsWith(revision) || revision.startsWith(each.revision));
    return this.#byRevision.values().find(isIt)?.bytes;
  }

  hold(path: string, revision: string, bytes: Buffer, use: Use, step = 0): void {
    const known = this.#byRevision.get(revision);
    const content = { revision, path, bytes: known?.bytes ?? bytes, use, step };
    if (known && known.step > step) {
      known.path = path;
      return;
    }
    if (known && USES.indexOf(known.use) > USES.indexOf(use)) content.use = known.use;
    if (known) this.#drop(known);
    this.#add(content);
    // Each version of a growing log is charged in full, so a few large ones are too many already.
    const fitting = Math.min(MAX_READS_PER_FILE, Math.max(2, LIMITS.held_bytes / 2 / bytes.length));
    const reads = this.#readsByPath.get(path) ?? new Set();
    for (const oldest of reads) if (reads.size > fitting) this.#drop(oldest);
    for (const each of USES) {
      for (const oldest of this.#byUse[each]) {
        if (this.#bytes <= LIMITS.held_bytes) return;
        if (each !== "before" && this.#bytes - this.#undoBytes <= RESERVED_BYTES) break;
        this.#drop(oldest);
      }
    }
  }

  /** Lets go of what only the steps up to this one name. */
  release(step: number): void {
    for (const contents of [this.#byUse.after, this.#byUse.before]) {
      for (const content of contents) {
        if (content.step > step) break;
        this.#drop(content);
      }
    }
  }

  #add(content: Held): void {
    const { revision, path, use, step } = content;
    this.#byRevision.set(revision, content);
    this.#byUse[use].add(content);
    if (step === 0) this.#readsByPath.set(path, (this.#readsByPath.get(path) ?? new Set<Held>()).add(content));
    this.#charge(content, 1);
  }

  #drop(content: Held): void {
    const { revision, path, use } = content;
    this.#byRevision.delete(revision);
    this.#byUse[use].delete(content);
    const reads = this.#readsByPath.get(path);
    if (reads?.delete(content) && reads.size === 0) this.#readsByPath.delete(path);
    this.#charge(content, -1);
  }

  #charge({ bytes, use }: Held, sign: 1 | -1): void {
    const size = sign * (OVERHEAD_BYTES + bytes.length);
    this.#bytes += size;
    if (use === "before") this.#undoBytes += size;
  }
}
