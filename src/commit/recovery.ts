// Saves recovery copies before a change that a kill could leave half done.
import { closeSync, constants, copyFileSync, mkdirSync, openSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ToolError, toToolError } from "../errors.ts";
import { bytesOf, type FileEntry } from "../files/entry.ts";
import { missingFoldersAbove } from "../files/lookup.ts";
import { afterMove } from "../files/paths.ts";
import { type FileChange, isMove } from "../history/change.ts";
import type { Pace } from "../pace.ts";
import { syncFolder, writeAt } from "../platform/file-system.ts";
import { randomHex } from "../platform/hash.ts";
import { syncAll } from "../platform/many-files.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import {
  ABANDONED,
  copyName,
  INACTIVE_MANIFEST,
  MANIFEST,
  type Manifest,
  PACK,
  type Range,
  removeSet,
} from "./recovery-set.ts";

const PRIVATE = { mode: 0o600, flag: "wx" };
/** A file for each copy is handier for a user, but making and deleting this many costs as much as the change itself. */
const MIN_PACKED_FILES = 32;

/** The place in the pack of each change's copy. A file that is too large to be held in memory is never packed. */
type Ranges = Map<FileChange, Range>;

function rangesInPack(changes: FileChange[]): Ranges {
  const ranges: Ranges = new Map();
  let offset = 0;
  for (const change of changes) {
    const size = bytesOf(change.before)?.length;
    if (size === undefined) continue;
    ranges.set(change, { offset, size });
    offset += size;
  }
  return ranges.size >= MIN_PACKED_FILES ? ranges : new Map();
}

function manifestOf(changes: FileChange[], ranges: Ranges, created: string): Manifest {
  const files: Manifest["files"] = [];
  const symlinks: Manifest["symlinks"] = [];
  const folders = new Set<string>();
  const moves: Manifest["moves"] = [];
  const beforeMoves = (path: string): string =>
    moves.reduceRight((name, { from, to }) => afterMove(name, to, from), path);
  for (const [index, change] of changes.entries()) {
    const { before } = change;
    if (before.type === "folder" && isMove(change)) {
      moves.push({ from: change.oldPath, to: change.path });
      continue;
    }
    const [oldPath, path] = [beforeMoves(change.oldPath), beforeMoves(change.path)];
    if (before.type === "file") {
      const { mode, inode } = before;
      const range = ranges.get(change);
      files.push({
        path: oldPath,
        copy: range ? PACK : copyName(oldPath, index),
        range,
        mode,
        uid: inode?.uid,
        gid: inode?.gid,
      });
    } else if (before.type === "symlink") symlinks.push({ path: oldPath, target: before.target });
    if (before.type !== "absent" && !isMove(change)) continue;
    files.push({ path, copy: null });
    for (const folder of missingFoldersAbove(path)) folders.add(folder);
  }
  return { version: 2, created, files, symlinks, folders: [...folders], moves };
}

/** The copies for one commit. They are made only if asked for, and then once. */
export class Recovery {
  private folder: string | undefined;
  readonly #written: string[] = [];
  #isAbandoned = false;

  constructor(
    private readonly call: Call,
    private readonly files: FileChange[],
  ) {}

  /** What to tell the caller after a rollback that failed. */
  get notPutBack(): string {
    const where = this.folder ? `; the old content is in ${this.folder}, for \`filewright recover\`` : "";
    return `Not everything could be put back${where}.`;
  }

  async save(): Promise<void> {
    if (this.folder) return;
    await this.writeCopies();
    await this.complete([]);
  }

  /** The first half of `save`. Nothing is synced yet. */
  async writeCopies(): Promise<void> {
    const pace = paceWithoutCancel(this.call);
    const created = new Date().toISOString();
    try {
      const folder = join(
        this.call.workspace.stateFolder("recovery"),
        `${created.replace(/\W/g, "")}-${process.pid}-${randomHex(4)}`,
      );
      mkdirSync(folder, { mode: 0o700 });
      this.folder = folder;
      const manifest = join(folder, INACTIVE_MANIFEST);
      const ranges = rangesInPack(this.files);
      writeFileSync(manifest, `${JSON.stringify(manifestOf(this.files, ranges, created), null, 2)}\n`, PRIVATE);
      this.#written.push(manifest);
      if (ranges.size > 0) await this.#writePack(join(folder, PACK), ranges, pace);
      for (const [index, file] of this.files.entries()) {
        const { oldPath, before } = file;
        if (before.type !== "file" || ranges.has(file)) continue;
        this.#writeCopy(join(folder, copyName(oldPath, index)), oldPath, before);
        await pace(0, this.files.length);
      }
    } catch (error) {
      const why = toToolError(error).message;
      throw new ToolError(
        "io_error",
        `This change needs a recovery copy first, which could not be saved in the state folder (--state-dir): ${why}`,
      );
    }
  }

  /** The second half of `save`. It syncs `others` along with the copies, which costs less than on their own. */
  async complete(others: string[]): Promise<void> {
    const folder = this.folder as string;
    await syncAll([...this.#written, ...others], [dirname(folder)]);
    // Last, so that a set with a manifest is whole.
    renameSync(join(folder, INACTIVE_MANIFEST), join(folder, MANIFEST));
    syncFolder(folder);
  }

  async discard(): Promise<void> {
    if (this.folder && !this.#isAbandoned) await removeSet(this.folder);
  }

  /** Lets `filewright recover` act on the copies while this process still runs. */
  abandon(): void {
    this.#isAbandoned = true;
    try {
      if (this.folder) writeFileSync(join(this.folder, ABANDONED), "", PRIVATE);
    } catch {
      // Then it can once this process has ended.
    }
  }

  async #writePack(pack: string, ranges: Ranges, pace: Pace): Promise<void> {
    const descriptor = openSync(pack, PRIVATE.flag, PRIVATE.mode);
    try {
      for (const [{ before }, { offset }] of ranges) {
        writeAt(descriptor, bytesOf(before) as Buffer, offset);
        await pace(0, this.files.length);
      }
    } finally {
      closeSync(descriptor);
    }
    this.#written.push(pack);
  }

  #writeCopy(copy: string, original: string, { bytes }: FileEntry): void {
    if (bytes) writeFileSync(copy, bytes, PRIVATE);
    else copyFileSync(original, copy, constants.COPYFILE_FICLONE);
    this.#written.push(copy);
  }
}
