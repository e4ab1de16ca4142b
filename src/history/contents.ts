// The contents that reads and searches have shown, by revision and under one budget, for diffs and rebases.
import { afterMove, isWithin } from "../files/paths.ts";
import { LIMITS } from "../limits.ts";

/** Why a content is held, in the order in which they give way: a search showed some of it, or a read did. */
const USES = ["hit", "read"] as const;
export type Use = (typeof USES)[number];

interface Held {
  revision: string;
  bytes: Buffer;
  /** The files that have had it. */
  paths: string[];
  use: Use;
}

/** A file that keeps changing outside must not push every other file out. */
const MAX_READS_PER_FILE = 16;
const MAX_NAMES = 64;
/** What a content takes besides its bytes. It is charged, so that many empty files are bounded too. */
const OVERHEAD_BYTES = 1024;

export class Contents {
  /** For each use, oldest first. */
  readonly #byUse: Record<Use, Set<Held>> = { hit: new Set(), read: new Set() };
  readonly #byRevision = new Map<string, Held>();
  /** Oldest first. */
  readonly #byPath = new Map<string, Set<Held>>();
  #bytes = 0;

  /** `stored` gives what a step has stored: any content with that revision or, with a path, one that this file has had. */
  constructor(private readonly stored: (revision: string, path?: string) => Buffer | undefined) {}

  get(revision: string): Buffer | undefined {
    return this.#byRevision.get(revision)?.bytes ?? this.stored(revision);
  }

  /** For a revision that a caller gives, with any number of digits. It must not be a way to see another file. */
  find(path: string, revision: string): Buffer | undefined {
    const isIt = (each: Held): boolean => each.revision.startsWith(revision) || revision.startsWith(each.revision);
    return this.#byPath.get(path)?.values().find(isIt)?.bytes ?? this.stored(revision, path);
  }

  hold(path: string, revision: string, bytes: Buffer, use: Use): void {
    const held = this.#byRevision.get(revision) ?? { revision, bytes, paths: [], use };
    this.#uncount(held);
    if (use === "read") held.use = use;
    this.#count(held);
    this.#name(held, path);
    this.#limitReadsOf(path, bytes.length);
    for (const each of USES) {
      for (const oldest of this.#byUse[each]) {
        if (this.#bytes <= LIMITS.held_bytes) return;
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

  #limitReadsOf(path: string, size: number): void {
    // Each version of a growing log is charged in full, so a few large ones are too many already.
    const fitting = Math.min(MAX_READS_PER_FILE, Math.max(2, Math.floor(LIMITS.held_bytes / 2 / size)));
    for (const held of [...(this.#byPath.get(path) ?? [])].slice(0, -fitting)) {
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
    this.#bytes += OVERHEAD_BYTES + held.bytes.length;
  }

  #uncount(held: Held): void {
    this.#byRevision.delete(held.revision);
    if (this.#byUse[held.use].delete(held)) this.#bytes -= OVERHEAD_BYTES + held.bytes.length;
  }
}
