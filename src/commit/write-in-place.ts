// Overwrites a file itself, for when a rename would lose something, such as a hard link. The caller saves a copy first.
//
// A lease holds other programs off, but there is none while any of them has the file open, even to read. So the write
// always allows for appenders. It first gives the file its new size, in a way that keeps their lines, and only then
// fills in the start, which they never touch.
import { closeSync, constants, fchmodSync, fstatSync, fsyncSync, ftruncateSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { FileEntry } from "../files/entry.ts";
import { descriptorSource } from "../files/open-file.ts";
import { reviseStats } from "../files/revision.ts";
import { readAttributes, setAttributes } from "../platform/attributes.ts";
import { appendAtomically, canCollapse, syncFile, tryCollapse, writeAt } from "../platform/file-system.ts";
import { WriteLease } from "../platform/lease.ts";

const PAUSE_MS = 15;
const PAUSE_TRIES = 40;
/** Long enough for file systems that keep times to the nearest two seconds. */
const IDLE_MS = 5000;

interface InPlace {
  path: string;
  from: FileEntry;
  to: { bytes: Buffer; mode: number | undefined };
  /** Whether lines may have been appended to `from` already. They then stay, after the new content. */
  mayHaveGrown: boolean;
  /** Called when the write has failed, and the old bytes could not be put back. */
  damaged(): void;
}

interface OpenTarget extends InPlace {
  descriptor: number;
  lease: WriteLease;
}

function readRange(descriptor: number, start: number, end: number): Buffer {
  return descriptorSource(descriptor, end).read(start, end - start);
}

/** How many bytes of the file `from` accounts for, or undefined if the file no longer holds it. */
function sizeIfUnchanged({ descriptor, from, mayHaveGrown }: OpenTarget): number | undefined {
  const stats = fstatSync(descriptor, { bigint: true });
  const size = Number(stats.size);
  // Another program has renamed its own file over this one.
  if (stats.nlink === 0n) return undefined;
  if (!from.bytes) return reviseStats(stats).revision === from.revision ? size : undefined;
  if (size !== from.bytes.length && !mayHaveGrown) return undefined;
  return readRange(descriptor, 0, from.bytes.length).equals(from.bytes) ? from.bytes.length : undefined;
}

/** Makes the file longer, and returns where the new room starts. A full disk is met here, with the old bytes intact. */
function addRoom({ path, descriptor, lease, damaged }: OpenTarget, length: number): number {
  const room = Buffer.alloc(length, "\n");
  const { size } = fstatSync(descriptor);
  try {
    if (!lease.isHeld) return appendAtomically(path, room);
    // Opening the file to append would wait for our own lease.
    writeAt(descriptor, room, size);
    return size;
  } catch (error) {
    const added = readRange(descriptor, size, fstatSync(descriptor).size);
    if (!added.equals(room.subarray(0, added.length))) damaged();
    else if (added.length > 0) ftruncateSync(descriptor, size);
    throw error;
  }
}

/**
 * Turns the first `size` bytes into room for `wanted` bytes, followed by room for the appended lines that it returns.
 * Any later lines come right after those.
 */
function resize(target: OpenTarget, size: number, wanted: number): Buffer {
  const { descriptor, lease } = target;
  // Truncating would cut off a line that arrives at that moment. Taking blocks out of the start does not, so the part
  // to go is padded to whole blocks.
  const block = wanted < size && !lease.isHeld && canCollapse(descriptor) ? fstatSync(descriptor).blksize : 1;
  const padding = wanted < size ? (block - ((size - wanted) % block)) % block : wanted - size;
  const start = padding > 0 ? addRoom(target, padding) : size;
  const earlier = readRange(descriptor, size, start);
  const excess = size + padding - wanted;
  if (excess === 0 || (block > 1 && tryCollapse(descriptor, excess))) return earlier;
  const lines = [earlier];
  let end = start + padding;
  for (let now = fstatSync(descriptor).size; now > end; now = fstatSync(descriptor).size) {
    lines.push(readRange(descriptor, end, now));
    end = now;
  }
  ftruncateSync(descriptor, end - excess);
  return Buffer.concat(lines);
}

/** Waits for a pause in what other programs write. Returns false if there is none. */
async function findPause(descriptor: number): Promise<boolean> {
  for (let tries = 0; tries < PAUSE_TRIES; tries++) {
    const { size, mtimeMs } = fstatSync(descriptor);
    if (Date.now() - mtimeMs > IDLE_MS) return true;
    await sleep(PAUSE_MS);
    if (fstatSync(descriptor).size === size) return true;
  }
  return false;
}

/** Takes back a write that failed after the file was resized. */
function writeOldBytes(target: OpenTarget, appended: Buffer): void {
  const { descriptor, from, to, damaged } = target;
  if (!from.bytes) return damaged();
  try {
    const later = resize(target, to.bytes.length + appended.length, from.bytes.length + appended.length);
    writeAt(descriptor, Buffer.concat([from.bytes, appended, later]), 0);
    fsyncSync(descriptor);
  } catch {
    damaged();
  }
}

function setMode({ descriptor, from, to }: OpenTarget): void {
  const { mode, uid } = fstatSync(descriptor);
  const mayChmod = to.mode !== from.mode || [0, uid].includes(process.getuid?.() ?? 0);
  if (to.mode !== undefined && to.mode !== (mode & 0o7777) && mayChmod) fchmodSync(descriptor, to.mode);
}

/**
 * Nothing has been written if the result is "changed", because the file is no longer `from`, or "busy", because making
 * it shorter would probably cut off a line of another program's.
 */
export async function writeInPlace(write: InPlace): Promise<"written" | "changed" | "busy"> {
  const { path, to } = write;
  const attributes = readAttributes(path);
  const descriptor = openSync(path, constants.O_RDWR | (constants.O_NOFOLLOW ?? 0));
  try {
    const lease = new WriteLease(descriptor);
    const target = { ...write, descriptor, lease };
    let size = sizeIfUnchanged(target);
    if (size !== undefined && size > to.bytes.length && !lease.isHeld && !canCollapse(descriptor)) {
      if (!(await findPause(descriptor))) return "busy";
      size = sizeIfUnchanged(target);
    }
    if (size === undefined) return "changed";
    const appended = resize(target, size, to.bytes.length);
    try {
      writeAt(descriptor, to.bytes, 0);
      writeAt(descriptor, appended, to.bytes.length);
      lease.release();
      // A write clears capabilities and the set-id bits.
      setAttributes(path, attributes);
      setMode(target);
      await syncFile(descriptor, to.bytes.length);
    } catch (error) {
      writeOldBytes(target, appended);
      throw error;
    }
    return "written";
  } finally {
    // This also ends the lease.
    closeSync(descriptor);
  }
}
