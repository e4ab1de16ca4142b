import { dirname } from "node:path";
import type { Splice } from "../edit/splice.ts";
import { ToolError } from "../errors.ts";
import { may } from "../platform/permissions.ts";
import type { Codec } from "../text/encoding.ts";
import { type Basis, outdatedBasis, staleRevision } from "./basis.ts";
import type { Call } from "./call.ts";
import { ABSENT, type Entry, type FileEntry, readEntry } from "./entry.ts";
import { notFound } from "./look-alikes.ts";
import { alreadyExists, isSameEntry } from "./move-entry.ts";
import { lstatIfPresent } from "./paths.ts";

/** How new content was made, which decides what the session and the undo history make of it. */
export interface Derivation {
  /** `written` is content that the caller gave whole. */
  how: "edited" | "written" | "undone";
  codec?: Codec;
  splices?: Splice[];
}

/** All that one commit does to one file: a creation, replacement, move or deletion, or a move and a replacement. */
export interface Change extends Partial<Derivation> {
  origin: string;
  path: string;
  before: Entry;
  after: Entry;
}

function typeOnDisk(path: string): Entry["type"] {
  const stats = lstatIfPresent(path);
  return !stats ? "absent" : stats.isDirectory() ? "folder" : "file";
}

/** The files as they would be after the changes so far. Plans work on this, under the lock; nothing here writes. */
export class Stage {
  /** In the order in which they must be made. */
  readonly #changes = new Set<Change>();
  readonly #byPath = new Map<string, Change>();
  readonly #onDisk = new Map<string, Entry>();

  constructor(private readonly call: Call) {}

  get changes(): Change[] {
    return [...this.#changes];
  }

  read(path: string): Entry {
    const entry = this.#byPath.get(path)?.after ?? this.#onDisk.get(path) ?? readEntry(path, this.#show(path));
    if (!this.#onDisk.has(path)) this.#onDisk.set(path, entry);
    return entry;
  }

  existing(path: string): Entry {
    const entry = this.read(path);
    if (entry.type === "absent") throw notFound(path, this.call.workspace.roots);
    return entry;
  }

  file(path: string): FileEntry {
    const entry = this.existing(path);
    if (entry.type === "file") return entry;
    throw new ToolError("unsupported", `${this.#show(path)} is a ${entry.type}, not a file. Name a file.`);
  }

  requireAbsent(path: string, nextStep?: string): void {
    if (this.read(path).type !== "absent") throw alreadyExists(this.#show(path), nextStep);
  }

  /** The revision that the caller's change is based on, if the file has moved on from it. */
  outdatedBasis(path: string, basis: Basis): string | undefined {
    const change = this.#byPath.get(path);
    const original = change?.before ?? this.read(path);
    if (original.type === "absent" && basis.revision !== undefined) throw notFound(path, this.call.workspace.roots);
    return original.type === "file" ? outdatedBasis(change?.origin ?? path, original, basis, this.call) : undefined;
  }

  /** Refuses unless the caller has seen the file as it is on disk. */
  requireBasis(path: string, basis: Basis): void {
    const expected = this.outdatedBasis(path, basis);
    if (expected === undefined) return;
    const { origin = path, before = this.read(path) } = this.#byPath.get(path) ?? {};
    throw staleRevision({ path: origin, expected, current: before, encoding: basis.encoding }, this.call);
  }

  put(path: string, after: Entry, derivation: Derivation): void {
    if (after.type !== "absent" && this.read(path).type === "absent") this.#requireFolderFor(path);
    const change = this.#changeAt(path);
    if (change.before.type === "file") this.#requireWritable(change.origin, change.before);
    // Splices describe a change only from the bytes on disk.
    const splices = change.after === change.before ? derivation.splices : undefined;
    Object.assign(change, derivation, { after, splices, how: change.how === "written" ? "written" : derivation.how });
  }

  move(from: string, to: string, nextStepIfTaken?: string): void {
    this.existing(from);
    if (!isSameEntry(from, to)) this.requireAbsent(to, nextStepIfTaken);
    this.#requireFolderFor(to);
    const change = this.#changeAt(from);
    if (change.origin !== from && this.#byPath.has(change.origin)) {
      throw new ToolError(
        "unsupported",
        `One patch cannot swap ${this.#show(change.origin)} with another file. Use move_file.`,
      );
    }
    this.#byPath.delete(from);
    this.#onDisk.set(from, ABSENT);
    this.#byPath.set(to, Object.assign(change, { path: to }));
    // Whatever freed the destination must happen first.
    this.#changes.delete(change);
    this.#changes.add(change);
  }

  #changeAt(path: string): Change {
    const before = this.read(path);
    const change = this.#byPath.get(path) ?? { origin: path, path, before, after: before };
    this.#byPath.set(path, change);
    this.#changes.add(change);
    return change;
  }

  /** The nearest thing above a new path must be a folder, also once the changes so far are made. */
  #requireFolderFor(path: string): void {
    const folder = dirname(path);
    const type = this.#byPath.get(folder)?.after.type ?? this.#onDisk.get(folder)?.type ?? typeOnDisk(folder);
    if (type === "absent") return this.#requireFolderFor(folder);
    if (type === "folder") return;
    throw new ToolError(
      "already_exists",
      `${this.#show(folder)} is a ${type}, so it cannot hold others. Choose another path.`,
    );
  }

  /** Checked here because a rename would replace a read-only file, and root may write to anything. */
  #requireWritable(path: string, { mode = 0 }: FileEntry): void {
    if (mode & 0o222 && may("write", path)) return;
    throw new ToolError("denied", `${this.#show(path)} is read-only. If it should change, make it writable first.`, {
      path,
    });
  }

  #show(path: string): string {
    return this.call.workspace.roots.show(path);
  }
}
