// Overwrites a file itself, for when a rename would lose something, such as a hard link. The caller saves a copy first.
import { closeSync, constants, fchmodSync, fstatSync, fsyncSync, ftruncateSync, openSync, readSync } from "node:fs";
import { readAttributes, setAttributes } from "../platform/attributes.ts";
import { appendAtomically, syncFile, writeAt } from "../platform/file-system.ts";
import { writeLease } from "../platform/lease.ts";
import type { FileEntry } from "../workspace/files/entry.ts";
import { reviseStats } from "../workspace/files/revision.ts";
import type { Content } from "./temporary.ts";

export interface InPlace {
  path: string;
  from: FileEntry;
  to: Content;
  /** Whether a program is appending to the file. What it has added to `from` then stays, after the new content. */
  hasAppender: boolean;
  /** Called when the write has failed, and the old bytes could not be put back. */
  damaged(): void;
}

function readRange(descriptor: number, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(Math.max(0, end - start));
  return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
}

/** How many bytes of the file `from` accounts for, or undefined if the file no longer holds it. */
function sizeIfUnchanged(descriptor: number, { from, hasAppender }: InPlace): number | undefined {
  const stats = fstatSync(descriptor, { bigint: true });
  const size = Number(stats.size);
  // Another program has renamed its own file over this one.
  if (stats.nlink === 0n) return undefined;
  if (!from.bytes) return reviseStats(stats).revision === from.revision ? size : undefined;
  if (size !== from.bytes.length && !hasAppender) return undefined;
  return readRange(descriptor, 0, from.bytes.length).equals(from.bytes) ? from.bytes.length : undefined;
}

/** Takes back a failed write. `old` must cover all that was overwritten. */
function undo(descriptor: number, old: Buffer, size: number, { damaged }: InPlace): void {
  try {
    ftruncateSync(descriptor, size);
    writeAt(descriptor, old, 0);
    fsyncSync(descriptor);
  } catch {
    damaged();
  }
}

function overwrite(descriptor: number, size: number, write: InPlace): void {
  const { bytes } = write.to;
  const old = write.from.bytes ?? readRange(descriptor, 0, Math.min(size, bytes.length));
  let began = false;
  try {
    // Growing first means that a full disk or a size limit is met while the old bytes are still there.
    writeAt(descriptor, bytes.subarray(size), size);
    began = true;
    writeAt(descriptor, bytes.subarray(0, size), 0);
    ftruncateSync(descriptor, bytes.length);
  } catch (error) {
    undo(descriptor, began ? old : Buffer.alloc(0), size, write);
    throw error;
  }
}

/** Replaces the first `size` bytes, and keeps all that is appended before or while it does so. */
function overwriteStart(descriptor: number, size: number, { path, to: { bytes }, damaged }: InPlace): void {
  try {
    if (bytes.length >= size) {
      // We gain the room by appending too, so the system keeps it apart from the other program's lines.
      const appendedEnd = bytes.length > size ? appendAtomically(path, bytes.subarray(size)) : size;
      writeAt(descriptor, Buffer.concat([bytes, readRange(descriptor, size, appendedEnd)]), 0);
      return;
    }
    writeAt(descriptor, bytes, 0);
    const cut = size - bytes.length;
    let moved = size;
    for (let end = fstatSync(descriptor).size; end > moved; end = fstatSync(descriptor).size) {
      writeAt(descriptor, readRange(descriptor, moved, end), moved - cut);
      moved = end;
    }
    ftruncateSync(descriptor, moved - cut);
  } catch (error) {
    // Cutting the file back to its old size would take the other program's lines with it.
    damaged();
    throw error;
  }
}

/** Returns false, having written nothing, if the file is no longer `from`. */
export async function writeInPlace(write: InPlace): Promise<boolean> {
  const { path, to } = write;
  const attributes = readAttributes(path);
  const descriptor = openSync(path, constants.O_RDWR | (constants.O_NOFOLLOW ?? 0));
  try {
    {
      using _lease = writeLease(descriptor);
      const size = sizeIfUnchanged(descriptor, write);
      if (size === undefined) return false;
      (write.hasAppender ? overwriteStart : overwrite)(descriptor, size, write);
    }
    try {
      // A write clears capabilities and the set-id bits.
      setAttributes(path, attributes);
      const { mode, uid } = fstatSync(descriptor);
      const mayChmod = to.mode !== write.from.mode || [0, uid].includes(process.getuid?.() ?? 0);
      if (to.mode !== undefined && to.mode !== (mode & 0o7777) && mayChmod) fchmodSync(descriptor, to.mode);
      await syncFile(descriptor, to.bytes.length);
    } catch (error) {
      if (write.hasAppender || !write.from.bytes) write.damaged();
      else undo(descriptor, write.from.bytes, write.from.bytes.length, write);
      throw error;
    }
    return true;
  } finally {
    closeSync(descriptor);
  }
}
