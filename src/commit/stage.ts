import { dirname, join } from "node:path";
import { linesBetween, newLinesOf } from "../edit/moved-lines.ts";
import { type ErrorCode, ToolError } from "../errors.ts";
import { ABSENT, bytesOf, type Entry, type FileEntry, readEntry, revisionOf } from "../files/entry.ts";
import { lstatIfPresent, namesIn } from "../files/lookup.ts";
import { afterMove, isWithin, moveKeys } from "../files/paths.ts";
import type { RecordedChange } from "../history/record.ts";
import type { UndoRecord } from "../history/steps.ts";
import { LIMITS } from "../limits.ts";
import { hasPermission } from "../platform/file-system.ts";
import type { Release } from "../platform/lock.ts";
import { mergeRanges } from "../text/ranges.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { notFound } from "../workspace/paths/not-found.ts";
import type { Revisions } from "../workspace/session/plans.ts";
import { afterForeignChange, type Seen, seenNothing, seenWhole } from "../workspace/session/seen.ts";
import { alreadyExists, isSameEntry } from "./rename.ts";
import {
  type CheckedFile,
  checkWholeFile,
  findStaleRevision,
  type RevisionCheck,
  seenOnDisk,
  versionOf,
} from "./revision-check.ts";
import { staleRevisionError } from "./stale-error.ts";

/** The arguments that every tool which changes files passes on. */
export interface ChangeOptions {
  dry_run: boolean;
  validate_syntax?: boolean;
  /** Without `validate_syntax`, only this many files get the syntax check. By default all do. */
  maxSyntaxChecks?: number;
  /** Given for an undo. */
  undo?: UndoRecord;
  /** These refusals of a file that the caller has not seen go to `deferred`. The tool must answer them before it commits. */
  defers?: ErrorCode[];
}

/** One path of a stage, as it stands. */
export interface StagedFile extends RecordedChange {
  /**
   * How the new content was made, which decides what the caller is taken to know of it. `written` is content that the
   * caller gave whole, or a deletion. Undefined for a move alone.
   */
  readonly how?: "edited" | "written" | "undone";
  readonly rebased?: boolean;
  readonly notes: string[];
  /** What the caller has seen of the file on each side of the change. */
  readonly seenBefore?: Seen;
  readonly seenAfter?: Seen;
}

/** Only the stage changes these. Everything else gets a copy. */
type Draft = { -readonly [Key in keyof StagedFile]: StagedFile[Key] };

interface PutOptions extends RevisionCheck, Pick<StagedFile, "codec" | "splices" | "leavesLinks"> {
  how: NonNullable<StagedFile["how"]>;
  /** Set if something other than a read, such as a plan, shows that the file is as expected. */
  withoutRead?: boolean;
  /** Set if the file's being read-only is no reason to keep it, as when the step that is undone made it so. */
  ignoresReadOnly?: boolean;
  /** For an edit or a copy: what the caller will have seen of the new content. */
  seen?: Seen;
}

function typeOnDisk(path: string | undefined): Entry["type"] {
  const stats = path && lstatIfPresent(path);
  return !stats ? "absent" : stats.isDirectory() ? "folder" : "file";
}

/**
 * A change in preparation. Reading from it gives the files as they would be after all that has been staged so far.
 * Nothing here writes to the disk.
 */
export class Stage implements Disposable {
  readonly startedAt = performance.now();
  /** The last refusal of each file that `defers` has put off, by its path on disk. */
  readonly deferred = new Map<string, ToolError>();
  /** What was on disk at each path that has been read. */
  readonly revisions: Revisions = new Map();
  /** In the order in which they must be written. */
  readonly #files = new Set<Draft>();
  readonly #byPath = new Map<string, Draft>();
  /** What is at each path that has been read, apart from the changes in `#byPath`. */
  readonly #known = new Map<string, Entry>();
  /** Where each entry was read from. One that has only been staged has no such place. */
  readonly #readFrom = new Map<Entry, string>();
  /** What the caller has seen of each file, on disk or staged. */
  readonly #seen = new Map<Entry, Seen>();
  readonly #throughLink = new Map<string, boolean>();
  readonly #folderMoves: { from: string; to: string }[] = [];

  constructor(
    readonly call: Call,
    readonly options: ChangeOptions,
    private releaseLocks: Release | undefined,
  ) {}

  get files(): StagedFile[] {
    const seen = this.#seen;
    return Array.from(this.#files, (file) => ({
      ...file,
      seenBefore: seen.get(file.before),
      seenAfter: seen.get(file.after),
    }));
  }

  /** `leaveOnDisk` is as for `readEntry`, and counts only the first time. */
  read(path: string, leaveOnDisk = false): Entry {
    const known = this.#byPath.get(path)?.after ?? this.#known.get(path);
    if (known) return known;
    const onDisk = this.pathOnDisk(path);
    const entry = onDisk === undefined ? ABSENT : readEntry(onDisk, this.#show(path), leaveOnDisk);
    // Another program may have written a secret since the path was allowed, and any error could quote it.
    this.#requireReadable(onDisk ?? path, entry);
    this.#known.set(path, entry);
    if (onDisk) this.#readFrom.set(entry, onDisk);
    this.revisions.set(path, revisionOf(entry));
    return entry;
  }

  /** Where `path` is before the staged moves of folders. Undefined if what is staged above it leaves nothing there. */
  pathOnDisk(path: string): string | undefined {
    let name = path;
    for (const { from, to } of this.#folderMoves.toReversed()) {
      if (isWithin(from, name)) return undefined;
      name = afterMove(name, to, from);
    }
    return this.options.undo && this.#leadsThroughLink(dirname(name)) ? undefined : name;
  }

  /** A symlink may stand where an undo has a folder. What it leads to is not in that folder, and is never read. */
  #leadsThroughLink(folder: string): boolean {
    const leads = (): boolean => this.#leadsThroughLink(dirname(folder)) || !!lstatIfPresent(folder)?.isSymbolicLink();
    return dirname(folder) !== folder && this.#throughLink.getOrInsertComputed(folder, leads);
  }

  /** Deletes each of these folders that would be empty once what is staged, and the others among them, have gone. */
  async deleteIfEmpty(folders: string[], how: PutOptions["how"]): Promise<void> {
    const [candidates, occupied] = [new Set(folders), new Set<string>()];
    const occupyAbove = (path: string): void => {
      for (let folder = dirname(path); !occupied.has(folder); folder = dirname(folder)) occupied.add(folder);
    };
    const isStaged = (path: string): boolean => this.#byPath.has(path) || this.#known.has(path);
    for (const path of [...this.#byPath.keys(), ...this.#known.keys()])
      if (!candidates.has(path) && this.read(path).type !== "absent") occupyAbove(path);
    for (const folder of [...candidates].sort().reverse()) {
      const onDisk = this.pathOnDisk(folder);
      const inside = (onDisk ? namesIn(onDisk) : []).map((name) => join(folder, name));
      if (occupied.has(folder) || inside.some((path) => !isStaged(path) && this.pathOnDisk(path))) occupyAbove(folder);
      else this.put(folder, ABSENT, { how, withoutRead: true });
      await this.call.pace(0, 1);
    }
  }

  existing(path: string): Entry {
    const entry = this.read(path);
    if (entry.type === "absent") throw notFound(path, this.call.workspace.roots);
    return entry;
  }

  file(path: string): FileEntry {
    const entry = this.existing(path);
    if (entry.type === "file") return entry;
    throw new ToolError("unsupported", `${this.#show(path)} is a ${entry.type}, not a file. Name a file.`, { path });
  }

  /** The content of a file that is small enough to edit. */
  bytes(path: string): Buffer {
    const { bytes } = this.file(path);
    if (bytes) return bytes;
    const message = `${this.#show(path)} is over ${sizeInWords(LIMITS.edit_bytes)}, the most that can be edited. Change it with another program.`;
    throw new ToolError("too_large", message, { path });
  }

  /** The path that the file at `path` had before the staged moves of files. */
  originOf(path: string): string {
    return this.#byPath.get(path)?.oldPath ?? path;
  }

  /** Whether new content, or another file, has been staged for `path`. */
  isEdited(path: string): boolean {
    const file = this.#byPath.get(path);
    return file !== undefined && (file.oldPath !== path || bytesOf(file.after) !== bytesOf(file.before));
  }

  requireAbsent(path: string, nextStep?: string): void {
    if (this.read(path).type !== "absent") throw alreadyExists(path, this.#show(path), nextStep);
  }

  /** The revision that the caller has seen, if the file on disk is no longer at it. */
  findStaleRevision(path: string, check: RevisionCheck): string | undefined {
    const { oldPath = path, before = this.read(path) } = this.#byPath.get(path) ?? {};
    if (before.type === "absent" && check.revision !== undefined) throw notFound(path, this.call.workspace.roots);
    if (before.type === "folder" || before.type === "symlink")
      this.call.ignore(["revision"], `a ${before.type} has none`);
    return before.type === "file" ? findStaleRevision(oldPath, before, check, this.call) : undefined;
  }

  /** Refuses unless the caller has seen the file as it is on disk. */
  checkRevision(path: string, check: RevisionCheck): void {
    this.#unlessDeferred(path, check, () => {
      const expected = this.findStaleRevision(path, check);
      if (expected === undefined) return;
      const { oldPath = path, before = this.read(path) } = this.#byPath.get(path) ?? {};
      throw staleRevisionError({ path: oldPath, expected, current: before, encoding: check.encoding }, this.call);
    });
  }

  /** The file that was on disk, with what the caller has seen of it as it is staged. Undefined if there was none. */
  checked(path: string, check: RevisionCheck): CheckedFile | undefined {
    const { oldPath = path, before = this.read(path), after = before } = this.#byPath.get(path) ?? {};
    if (before.type !== "file") return undefined;
    const onDisk =
      this.#seen.get(before) ?? seenOnDisk(this.#readFrom.get(before) ?? oldPath, before, check, this.call);
    this.#seen.set(before, onDisk);
    return { path: oldPath, file: before, seen: this.#seen.get(after) ?? onDisk, encoding: check.encoding };
  }

  /** What the caller has seen of a file's entry, as this stage has read or put it. */
  seenOf(entry: Entry): Seen | undefined {
    return this.#seen.get(entry);
  }

  /** The lines in which the staged file differs from `older` hold text that the caller has neither typed nor read. */
  markUnread(path: string, older: Entry): void {
    const [entry, seen] = [this.read(path), this.#seen.get(this.read(path))];
    if (entry.type !== "file" || !entry.bytes || !seen) return;
    const { codec } = versionOf(entry, this.#byPath.get(path)?.codec?.name);
    const lines = newLinesOf(linesBetween(bytesOf(older) ?? Buffer.alloc(0), entry.bytes, codec));
    this.#seen.set(entry, { ...seen, unread: mergeRanges([...seen.unread, ...lines]) });
  }

  /**
   * The only way to give a path new content, or to delete it, so no tool can forget the revision check. A tool that has
   * other proof that the file is as expected, such as a plan, must say so with `withoutRead`.
   */
  put(path: string, after: Entry, options: PutOptions): void {
    const { how, revision, withoutRead, codec, splices } = options;
    const checked = this.checked(path, withoutRead ? { encoding: codec?.name } : options);
    if (checked && how === "written" && revision === undefined && !withoutRead)
      this.#unlessDeferred(path, options, () =>
        checkWholeFile(checked, after.type === "absent" ? "delete" : "overwrite", this.call),
      );
    else if (!withoutRead) this.checkRevision(path, options);
    if (after.type !== "absent" && this.read(path).type === "absent") this.#requireFolderFor(path);
    // An undo must not hand over a secret that another session made.
    if (how === "undone") this.#requireReadable(path, after);
    const file = this.#fileAt(path);
    if (file.before.type === "file" && !file.how && !options.ignoresReadOnly)
      this.#requireWritable(file.oldPath, file.before);
    if (after.type === "file")
      this.#seen.set(after, options.seen ?? this.#seen.get(after) ?? this.#seenAfter(file, after, options));
    // Splices describe the change only if they were made to the bytes on disk.
    file.splices = bytesOf(file.after) === bytesOf(file.before) ? splices : undefined;
    file.after = after;
    file.leavesLinks = options.leavesLinks;
    file.isVouchedFor ||= revision !== undefined;
    file.codec = codec ?? file.codec;
    if (file.how !== "written") file.how = how;
  }

  delete(path: string, check: RevisionCheck): void {
    this.put(path, ABSENT, { ...check, how: "written" });
  }

  /** A move loses no content, so it needs no revision. */
  move(from: string, to: string, nextStepIfTaken?: string): void {
    this.existing(from);
    if (!isSameEntry(from, to)) this.requireAbsent(to, nextStepIfTaken);
    this.#requireFolderFor(to);
    const { roots } = this.call.workspace;
    const { type } = this.read(from);
    if (type !== "file") roots.requireCarrying(this.pathOnDisk(from) ?? from, to, type === "folder", this.call.session);
    if (type === "folder") return this.#moveFolder(from, to);
    const file = this.#fileAt(from);
    if (file.oldPath !== from && this.#byPath.has(file.oldPath)) {
      const message = `One patch cannot swap ${this.#show(file.oldPath)} with another file. Use move_file.`;
      throw new ToolError("unsupported", message, { path: file.oldPath });
    }
    this.#byPath.delete(from);
    this.#known.set(from, ABSENT);
    this.#byPath.set(to, Object.assign(file, { path: to }));
    // It goes last, because whatever freed the destination must happen first.
    this.#files.delete(file);
    this.#files.add(file);
  }

  /** Adds to the notes in that file's result. */
  note(path: string, ...notes: string[]): void {
    this.#fileAt(path).notes.push(...notes);
  }

  /** Says that the change to this file is carried over others that the caller has not seen. */
  markRebased(path: string, note: string): void {
    this.#fileAt(path).rebased = true;
    this.note(path, note);
  }

  unlock(): void {
    this.releaseLocks?.();
    this.releaseLocks = undefined;
  }

  [Symbol.dispose](): void {
    this.unlock();
  }

  /** A revision that the caller has given must always hold. */
  #unlessDeferred(path: string, { revision }: RevisionCheck, check: () => void): void {
    try {
      check();
    } catch (error) {
      if (revision !== undefined || !(error instanceof ToolError) || !this.options.defers?.includes(error.code))
        throw error;
      this.deferred.set(this.originOf(path), error);
    }
  }

  /** What has been staged so far is written before the move, and whatever follows after it, under the new names. */
  #moveFolder(from: string, to: string): void {
    const folder = this.read(from);
    this.#files.add({ oldPath: from, path: to, before: folder, after: folder, notes: [] });
    for (const [path, { after }] of this.#byPath) this.#known.set(path, after);
    this.#byPath.clear();
    for (const path of this.#known.keys()) if (isWithin(to, path)) this.#known.delete(path);
    moveKeys(this.#known.set(from, folder), from, to);
    this.#folderMoves.push({ from, to });
  }

  /** For new content that no edit made. What an undo brings back is seen only if it was before. */
  #seenAfter({ path, after: old }: Draft, after: FileEntry, { how, codec }: PutOptions): Seen {
    const { seen } = this.call.session;
    if (how === "written") return seenWhole(after.revision);
    const [now, version] = [this.#seen.get(old), versionOf(after, codec?.name)];
    const restored = how === "undone" ? seen.whenReplaced(path, after.revision) : undefined;
    return restored ?? (now ? afterForeignChange(now, bytesOf(old), version) : seenNothing(version));
  }

  #fileAt(path: string): Draft {
    const before = this.read(path);
    const file = this.#byPath.get(path) ?? { oldPath: path, path, before, after: before, notes: [] };
    this.#byPath.set(path, file);
    this.#files.add(file);
    return file;
  }

  /** The nearest thing that exists above a new path must be a folder, also after what has been staged so far. */
  #requireFolderFor(path: string): void {
    const folder = dirname(path);
    const type =
      this.#byPath.get(folder)?.after.type ?? this.#known.get(folder)?.type ?? typeOnDisk(this.pathOnDisk(folder));
    if (type === "absent") return this.#requireFolderFor(folder);
    if (type === "folder") return;
    const nextStep = this.options.undo
      ? "The undo needs a folder there, so move or delete it."
      : "Choose another path.";
    const message = `${this.#show(folder)} is a ${type}, so it cannot hold others. ${nextStep}`;
    throw new ToolError("already_exists", message, { path: folder });
  }

  /** We check this ourselves, because a rename would replace a read-only file, and root may write to anything. */
  #requireWritable(path: string, file: FileEntry): void {
    const onDisk = this.#readFrom.get(file);
    if (!onDisk || ((file.mode ?? 0) & 0o222 && hasPermission("write", onDisk))) return;
    const message = `${this.#show(path)} is read-only. If it should change, make it writable first.`;
    throw new ToolError("denied", message, { path });
  }

  #requireReadable(path: string, entry: Entry): void {
    if (entry.type === "file") this.call.workspace.roots.require("read", path, { session: this.call.session, entry });
  }

  #show(path: string): string {
    return this.call.workspace.roots.show(path);
  }
}
