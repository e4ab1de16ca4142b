// Writes the staged files to the disk: all of them or, after a failure, none.
//
// 1. Prepare. New content goes to temporary files and old content to recovery copies, and all are synced together.
// 2. Apply. Each file is swapped with its temporary file, moved, or written in place. Then the folders are synced.
// 3. Clean up. The old files, which have had temporary names since the swap, are deleted, and so are the copies.

import { chmodSync, chownSync, existsSync, mkdirSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { systemCode, ToolError, toToolError } from "../errors.ts";
import {
  changedMeanwhile,
  type Entry,
  type FileEntry,
  identityOf,
  isInPackage,
  isSame,
  isStillOnDisk,
  otherNamesOf,
  piecesOf,
  readEntry,
  sizeOf,
} from "../files/entry.ts";
import { missingFoldersAbove, orNothing, realPath } from "../files/lookup.ts";
import { changesContent, type FileChange, isMove } from "../history/change.ts";
import type { SideEffects } from "../history/record.ts";
import { LIMITS } from "../limits.ts";
import { discardAll, syncAll } from "../platform/many-files.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { secrecyOf } from "../workspace/paths/secrets.ts";
import { mayHaveHiddenAppender, OtherWriters } from "./other-writers.ts";
import { Recovery } from "./recovery.ts";
import { Displaced, displace, renameWithoutOverwriting } from "./rename.ts";
import { staleRevisionError } from "./stale-error.ts";
import { type NewContent, writeNewTemporary, writeTemporary } from "./temporary.ts";
import { writeInPlace } from "./write-in-place.ts";

/** A swap fails with one of these if we may not write the folder or set the owner, or if the file is a mount point. */
const NEEDS_IN_PLACE = ["EACCES", "EPERM", "EBUSY", "EXDEV", "EROFS", "EINVAL"];

/** What became of one file. */
export interface Outcome extends SideEffects {
  /** A large file's revision comes from its times, which are known only once it has been written. */
  after: Entry;
  notes: string[];
}

/** `saved` are recovery copies that cover these files already, and that the caller will discard. */
export async function writeFiles(files: FileChange[], call: Call, saved?: Recovery): Promise<Map<FileChange, Outcome>> {
  const transaction = new Transaction(files, call, saved);
  try {
    await transaction.prepare();
    await transaction.apply();
  } catch (thrown) {
    throw await transaction.rollBack(thrown);
  }
  await transaction.cleanUp();
  for (const [{ path, after }, outcome] of transaction.outcomes) {
    if (sizeOf(after) > LIMITS.edit_bytes) outcome.after = readEntry(path, path);
  }
  return transaction.outcomes;
}

/** Takes folders outermost first, and stops at one that is not empty. */
export function removeEmptyFolders(folders: string[]): void {
  try {
    for (const folder of folders.toReversed()) rmdirSync(folder);
  } catch {}
}

/** The error's message, with what became of the whole change in place of what it says of its own part. */
export function withOutcome({ message }: ToolError, outcome: string): string {
  return `${message.replace(/ Nothing was (changed|written)\./, "")} ${outcome}`;
}

/** Writes the files of one change, and knows how to take each write back. */
class Transaction {
  readonly outcomes = new Map<FileChange, Outcome>();
  readonly #recovery: Recovery;
  readonly #writers = new OtherWriters();
  /** The temporary file that holds each file's new content. A file that is written in place has none. */
  readonly #temporaries = new Map<FileChange, string>();
  /** Every temporary name that we have used. */
  readonly #litter: string[] = [];
  readonly #displaced = new Map<FileChange, Displaced>();
  readonly #touchedFolders = new Set<string>();
  readonly #removedFolders = new Set<string>();
  readonly #rollbacks: (() => unknown)[] = [];
  readonly #pace: () => Promise<void> | undefined;
  #current: FileChange | undefined;
  #applied = 0;
  #damaged = false;
  #isRollingBack = false;

  constructor(
    private readonly files: FileChange[],
    private readonly call: Call,
    private readonly saved?: Recovery,
  ) {
    const pace = paceWithoutCancel(call);
    this.#pace = () => pace(this.#applied, files.length);
    this.#recovery = saved ?? new Recovery(call, files);
  }

  async prepare(): Promise<void> {
    const { files } = this;
    // One rename is atomic. A kill can interrupt anything more, so that needs copies first.
    const isAtomic = files.length <= 1 && !files.some((file) => isMove(file) && changesContent(file));
    const needsCopies = !isAtomic && !this.saved;
    // Before any temporary file, so that `filewright recover` can find those.
    if (needsCopies) await this.#recovery.writeCopies();
    let size = 0;
    for (const file of files) {
      this.#begin(file);
      const temporary = changesContent(file) && this.#writeTemporary(file, file.before, file.after);
      if (temporary) this.#temporaries.set(file, temporary);
      size += sizeOf(file.after);
      await this.#pace();
    }
    const temporaries = [...this.#temporaries.values()];
    if (needsCopies) await this.#recovery.complete(temporaries);
    else await syncAll(temporaries, [], size);
  }

  async apply(): Promise<void> {
    for (const file of this.files) {
      this.#begin(file);
      await this.#apply(file);
      this.#applied++;
      await this.#pace();
    }
    await syncAll([], [...this.#touchedFolders.difference(this.#removedFolders)]);
    for (const [file, displaced] of this.#displaced) {
      this.#current = file;
      if (!displaced.isUntouched) {
        const message = `Another program began to write ${this.#show(file.path)}. Nothing was written. Read it again.`;
        throw this.#staleError(file.path, file.before as FileEntry, displaced.temporary, message);
      }
      await this.#pace();
    }
  }

  async cleanUp(): Promise<void> {
    await discardAll(this.#litter);
    if (this.#damaged) this.#recovery.abandon();
    else if (!this.saved) await this.#recovery.discard();
  }

  /** Returns the error for the caller, which says truly whether everything is as it was. */
  async rollBack(thrown: unknown): Promise<ToolError> {
    let error = toToolError(thrown);
    this.#isRollingBack = true;
    for (const rollBack of this.#rollbacks.toReversed()) {
      try {
        await rollBack();
      } catch (failure) {
        this.#damaged = true;
        if (failure instanceof ToolError && failure.details.kept) error = failure;
      }
      await this.#pace();
    }
    // The copies must outlast the changes that they undo. A folder that we made and removed cannot be synced.
    await syncAll([], [...this.#touchedFolders].filter(existsSync)).catch(() => {});
    await this.cleanUp();
    const path = this.#current?.path;
    if (!this.#damaged && !systemCode(thrown)) return path ? error.about(path) : error;
    const outcome = this.#damaged ? this.#recovery.notPutBack : "Nothing was changed.";
    const message = `Could not change ${this.#show(path ?? "")}: ${withOutcome(error, outcome)}`;
    return new ToolError(this.#damaged ? "io_error" : error.code, message, {
      ...error.details,
      path,
      partly_written: this.#damaged || undefined,
    });
  }

  /** These were real paths when the roots allowed them. A symlink put in since then could lead anywhere. */
  #begin(file: FileChange): void {
    this.#current = file;
    const paths = file.oldPath === file.path ? [file.path] : [file.oldPath, file.path];
    const diverted = paths.find((each) => realPath(dirname(each)) !== dirname(each));
    if (!diverted) return;
    const message = `A symlink has appeared on the way to ${diverted}. Nothing was changed; try again.`;
    throw new ToolError("denied", message, { path: diverted });
  }

  /** Returns undefined if `to` is no file, or if it must be written in place to keep what `from` has. */
  #writeTemporary(
    { oldPath, path, leavesLinks }: Omit<FileChange, "before" | "after">,
    from: Entry,
    to: Entry,
  ): string | undefined {
    if (to.type !== "file" || !(to.bytes || to.stored)) return undefined;
    // The file's own folder may have to wait for an earlier step, such as the deletion of a file of that name.
    const staysInPlace = from.type === "file" && oldPath === path;
    const folder = dirname(staysInPlace ? path : (missingFoldersAbove(path)[0] ?? path));
    const { mode } = to;
    const pieces = (): Iterable<Buffer> => piecesOf(to);
    const keeping = (old: FileEntry): NewContent => ({
      pieces,
      mode: mode ?? old.mode,
      inode: old.inode,
      attributesOf: oldPath,
    });
    let temporary: string;
    if (from.type !== "file") temporary = writeNewTemporary(folder, { pieces, mode, inode: to.inode });
    else if (otherNamesOf(from) > 0 && (leavesLinks || isInPackage(oldPath, path)))
      temporary = writeNewTemporary(folder, keeping(from));
    else if (otherNamesOf(from) > 0 || mayHaveHiddenAppender(oldPath)) return undefined;
    else {
      try {
        temporary = writeTemporary(folder, keeping(from));
      } catch (error) {
        if (NEEDS_IN_PLACE.includes(systemCode(error) ?? "")) return undefined;
        throw error;
      }
    }
    this.#litter.push(temporary);
    return temporary;
  }

  async #apply(file: FileChange): Promise<void> {
    const { oldPath, path, before, after } = file;
    if (isMove(file) || before.type === "symlink" || before.type === "folder") this.#requireAsFound(oldPath, before);
    const isNewName = after.type !== "absent" && (before.type === "absent" || isMove(file));
    const notes: string[] = [];
    this.outcomes.set(file, {
      after,
      notes,
      isSecret: this.#secretsOf(file),
      madeFolders: isNewName ? this.#makeFolders(path) : [],
    });
    this.#touchedFolders.add(dirname(oldPath)).add(dirname(path));
    if (isMove(file)) {
      notes.push(...(await this.#move(oldPath, path)));
      this.#rollbacks.push(() => this.#move(path, oldPath));
    }
    if (!changesContent(file)) return;
    const displaced = await this.#replace(path, before, after, this.#temporaries.get(file), notes);
    if (displaced) this.#displaced.set(file, displaced);
    this.#rollbacks.push(() => (displaced ? this.#putBack(displaced, file) : this.#writeBack(file)));
  }

  /** A rename, an unlink or a chmod would take whatever is there by now. A file's content is checked as it is replaced. */
  #requireAsFound(path: string, found: Entry): void {
    const now = readEntry(path, this.#show(path), true);
    const isAsFound = found.type === "file" ? now.type === "file" : identityOf(now) === identityOf(found);
    if (!isAsFound) throw changedMeanwhile(path, this.#show(path));
  }

  /** That this caller may open a file does not make it public. Only git's tracking it does. */
  #secretsOf(file: FileChange): SideEffects["isSecret"] {
    const { policy } = this.call.workspace.roots;
    const isSecret = (path: string): boolean | undefined => secrecyOf(path) && !policy.tracked.include(path);
    return { before: isSecret(file.oldPath), after: (changesContent(file) && isSecret(file.path)) || undefined };
  }

  async #putBack(displaced: Displaced, file: FileChange): Promise<void> {
    if (!displaced.putBack()) return this.#writeBack(file);
    // It now names the new content, which would keep a folder that we made from being removed.
    if (displaced.hasReplacement) unlinkSync(displaced.temporary);
  }

  async #writeBack({ path, before, after }: FileChange): Promise<void> {
    const found = readEntry(path, path);
    // A file's content is compared as it is replaced, which allows for an appender.
    const written =
      found.type === "file" && after.type === "file" ? { ...after, mode: found.mode, inode: found.inode } : found;
    if (identityOf(written) !== identityOf(after)) throw new Error("Someone else has changed it since.");
    const hasChanged = identityOf(found) !== identityOf(written);
    const temporary = hasChanged ? undefined : this.#writeTemporary({ oldPath: path, path }, written, before);
    if (temporary) await syncAll([temporary], []);
    const displaced = await this.#replace(path, written, before, temporary, []);
    if (displaced) unlinkSync(displaced.temporary);
  }

  #makeFolders(path: string): string[] {
    // Only an undo of its deletion names a root itself.
    if (this.call.workspace.roots.rootOf(path) !== path) this.call.workspace.roots.requireRootOf(path);
    const madeFolders = missingFoldersAbove(path);
    this.#rollbacks.push(() => removeEmptyFolders(madeFolders));
    for (const folder of madeFolders) this.#touchedFolders.add(dirname(folder));
    mkdirSync(dirname(path), { recursive: true });
    return madeFolders;
  }

  async #move(from: string, to: string): Promise<string[]> {
    try {
      renameWithoutOverwriting(from, to);
      return [];
    } catch (error) {
      if (systemCode(error) !== "EXDEV") throw error;
      const { moveByCopying } = await import("./move-by-copying.ts");
      return moveByCopying(from, to, { roots: this.call.workspace.roots, writers: this.#writers, pace: this.#pace });
    }
  }

  /** Returns the old file, if it still exists under a temporary name. */
  async #replace(
    path: string,
    from: Entry,
    to: Entry,
    temporary: string | undefined,
    notes: string[],
  ): Promise<Displaced | undefined> {
    if (from.type === "file" && to.type === "file") return this.#replaceFile(path, from, to, temporary, notes);
    let displaced: Displaced | undefined;
    if (from.type === "file") displaced = await this.#deleteFile(path, from, notes);
    else if (from.type === "symlink") unlinkSync(path);
    else if (from.type === "folder" && to.type !== "folder") {
      rmdirSync(path);
      this.#removedFolders.add(path);
    }
    if (to.type === "absent") return displaced;
    if (to.type === "folder") {
      const { inode } = to;
      if (from.type !== "folder") mkdirSync(path, { mode: 0o700 });
      if (from.type !== "folder" && inode) orNothing(() => chownSync(path, inode.uid, inode.gid));
      // It must let us in until all that goes into it has been written. `rounds.ts` then narrows it.
      chmodSync(path, to.mode | 0o700);
    } else if (to.type === "symlink") symlinkSync(to.target, path);
    else if (temporary) renameWithoutOverwriting(temporary, path);
    return undefined;
  }

  async #displace(path: string, from: FileEntry, replacement?: string): Promise<Displaced | "busy" | "overwritten"> {
    const outcome = await this.#writers.retry(() =>
      displace(path, replacement, this.#writers, (stats) => {
        if (!isStillOnDisk(path, from, stats)) throw this.#staleError(path, from);
        // The replacement has the mode that was read, and would take a later chmod back.
        if (replacement && from.inode?.state && (Number(stats?.mode) & 0o7777) !== from.mode)
          throw changedMeanwhile(path, this.#show(path));
      }),
    );
    if (outcome instanceof Displaced && !replacement) this.#litter.push(outcome.temporary);
    return outcome;
  }

  async #deleteFile(path: string, from: FileEntry, notes: string[]): Promise<Displaced | undefined> {
    const outcome = await this.#displace(path, from);
    if (outcome instanceof Displaced) return outcome;
    const appender = this.#writers.requireAppender(path, this.#show(path));
    if (!isStillOnDisk(path, from)) throw this.#staleError(path, from);
    unlinkSync(path);
    notes.push(`It is still open in ${appender}. What that appends from now on is lost.`);
    return undefined;
  }

  async #replaceFile(
    path: string,
    from: FileEntry,
    to: FileEntry,
    temporary: string | undefined,
    notes: string[],
  ): Promise<Displaced | undefined> {
    if (temporary) {
      try {
        const outcome = await this.#displace(path, from, temporary);
        if (outcome !== "busy") return outcome === "overwritten" ? undefined : outcome;
      } catch (error) {
        if (!NEEDS_IN_PLACE.includes(systemCode(error) ?? "")) throw error;
      }
    }
    await this.#writeInPlace(path, from, to, notes);
    return undefined;
  }

  async #writeInPlace(path: string, from: FileEntry, to: FileEntry, notes: string[]): Promise<void> {
    const shown = this.#show(path);
    if (otherNamesOf(from) > 0 && (this.#current?.leavesLinks || isInPackage(path))) {
      const message = `${shown} is in use, and writing it in place would change its other names, such as a package store's, too. Nothing was changed. Try again once it is free.`;
      throw new ToolError("denied", message, { path });
    }
    const bytes = to.bytes ?? Buffer.concat([...piecesOf(to)]);
    // A change to another of its names, in this same transaction, may have done the job.
    if (
      otherNamesOf(from) > 0 &&
      this.files.length > 1 &&
      isSame(readEntry(path, path), { ...to, mode: to.mode ?? from.mode })
    )
      return;
    await this.#recovery.save();
    const appender = !(await this.#writers.waitFor(path)) && this.#writers.requireAppender(path, shown);
    const outcome = await writeInPlace({
      path,
      from,
      to: { bytes, mode: to.mode ?? from.mode },
      mayHaveGrown: !!appender || this.#isRollingBack,
      damaged: () => {
        this.#damaged = true;
      },
    });
    if (outcome === "changed") throw this.#staleError(path, from);
    if (outcome === "busy") {
      const message = `Another program keeps appending to ${shown}, and on this file system making it shorter could cut off a line. Nothing was changed. Pause that program, or do not shorten the file.`;
      throw new ToolError("timeout", message, { path });
    }
    if (appender) notes.push(`It was written in place, because ${appender} has it open for appending.`);
  }

  #staleError(path: string, expected: FileEntry, foundAt = path, message?: string): ToolError {
    return staleRevisionError(
      { path, expected: expected.revision, older: expected.bytes, current: readEntry(foundAt, path), message },
      this.call,
    );
  }

  #show(path: string): string {
    return this.call.workspace.roots.show(path);
  }
}
