// The older contents of files, by revision and under one budget. Diffs, rebases and undos all read from here.
import { afterMove, isWithin } from "../files/paths.ts";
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
  /** The files that have had it. */
  paths: string[];
  use: Use;
  /** The latest step that names it, or 0. */
  step: number;
}

/** What the other uses keep when undos would fill the budget. Without it, a long session could never rebase. */
const RESERVED_BYTES = LIMITS.held_bytes / 16;
/** A file that keeps changing outside must not push every other file out. */
const MAX_READS_PER_FILE = 16;
const MAX_NAMES = 64;
/** What a content takes besides its bytes. It is charged, so that many empty files are bounded too. */
const OVERHEAD_BYTES = 1024;

export class Contents {
  /** For each use, oldest first. */
  readonly #byUse: Record<Use, Set<Held>> = { hit: new Set(), read: new Set(), after: new Set(), before: new Set() };
  readonly #byRevision = new Map<string, Held>();
  /** Oldest first. */
  readonly #byPath = new Map<string, Set<Held>>();
  #bytes = 0;
  #undoBytes = 0;

  get(revision: string): Buffer | undefined {
    return this.#byRevision.get(revision)?.bytes;
  }

  /** For a revision that a caller gives, with any number of digits. It must not be a way to see another file. */
  find(path: string, revision: string): Buffer | undefined {
    const isIt = (each: Held): boolean => each.revision.startsWith(revision) || revision.startsWith(each.revision);
    return this.#byPath.get(path)?.values().find(isIt)?.bytes;
  }

  hold(path: string, revision: string, bytes: Buffer, use: Use, step = 0): void {
    const held = this.#byRevision.get(revision) ?? { revision, bytes, paths: [], use, step };
    // A read does not make a step's content any younger.
    if (step >= held.step) {
      this.#uncount(held);
      Object.assign(held, { step, use: USES.indexOf(use) > USES.indexOf(held.use) ? use : held.use });
      this.#count(held);
    }
    this.#name(held, path);
    if (step === 0) this.#limitReadsOf(path, bytes.length);
    for (const each of USES) {
      for (const oldest of this.#byUse[each]) {
        if (this.#bytes <= LIMITS.held_bytes) return;
        if (each !== "before" && this.#bytes - this.#undoBytes <= RESERVED_BYTES) break;
        this.#drop(oldest);
      }
    }
  }

  /** What a file, or each file in a folder, has had is now known under its new name. */
  move(from: string, to: string, isFolder: boolean): void {
    for (const path of isFolder ? [...this.#byPath.keys()].filter((each) => isWithin(from, each)) : [from]) {
      for (const held of [...(this.#byPath.get(path) ?? [])]) {
        this.#name(held, afterMove(path, from, to));
        this.#unname(held, path);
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

  #limitReadsOf(path: string, size: number): void {
    // Each version of a growing log is charged in full, so a few large ones are too many already.
    const fitting = Math.min(MAX_READS_PER_FILE, Math.max(2, Math.floor(LIMITS.held_bytes / 2 / size)));
    const reads = [...(this.#byPath.get(path) ?? [])].filter(({ step }) => step === 0);
    for (const held of reads.slice(0, -fitting)) {
      this.#unname(held, path);
      if (held.paths.length === 0) this.#drop(held);
    }
  }

  #name(held: Held, path: string): void {
    const ofPath = this.#byPath.get(path) ?? new Set();
    if (!ofPath.delete(held)) held.paths.push(path);
    this.#byPath.set(path, ofPath.add(held));
    // Thousands of files may be alike, such as empty ones.
    if (held.paths.length > MAX_NAMES) this.#unname(held, held.paths[0] as string);
  }

  #unname(held: Held, path: string): void {
    held.paths = held.paths.filter((each) => each !== path);
    const ofPath = this.#byPath.get(path);
    if (ofPath?.delete(held) && ofPath.size === 0) this.#byPath.delete(path);
  }

  #drop(held: Held): void {
    this.#uncount(held);
    for (const path of held.paths) this.#unname(held, path);
  }

  #count(held: Held): void {
    this.#byRevision.set(held.revision, held);
    this.#byUse[held.use].add(held);
    this.#charge(held, 1);
  }

  #uncount(held: Held): void {
    this.#byRevision.delete(held.revision);
    if (this.#byUse[held.use].delete(held)) this.#charge(held, -1);
  }

  #charge({ bytes, use }: Held, sign: 1 | -1): void {
    const size = sign * (OVERHEAD_BYTES + bytes.length);
    this.#bytes += size;
    if (use === "before") this.#undoBytes += size;
  }
}
