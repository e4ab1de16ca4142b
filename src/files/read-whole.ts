// Reads a file into memory. A large file that has only grown since its last read, as a log does, is read into the rest
// of the same buffer. Each version is then a prefix of that buffer, and holding them all costs no more than the newest.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { LIMITS, MIB } from "../limits.ts";

const MIN_SHARED_BYTES = MIB;
/** Room to grow. Memory that is never written takes no space. */
const GROWTH = 1.5;
const COMPARED_BYTES = 256 * 1024;

/** By path. A buffer is there only for as long as something else, such as the session's history, holds a part of it. */
const lastReads = new Map<string, { buffer: WeakRef<ArrayBufferLike>; length: number }>();
let scratch: Buffer | undefined;

/** Compares a part at a time, so that no memory is needed for a second copy. */
function startsWith(descriptor: number, known: Buffer): boolean {
  scratch ??= Buffer.allocUnsafeSlow(COMPARED_BYTES);
  for (let at = 0; at < known.length; ) {
    const got = readSync(descriptor, scratch, 0, Math.min(COMPARED_BYTES, known.length - at), at);
    if (got === 0 || !scratch.subarray(0, got).equals(known.subarray(at, at + got))) return false;
    at += got;
  }
  return true;
}

export function holdsExactly(path: string, bytes: Buffer): boolean {
  const descriptor = openSync(path, "r");
  try {
    return startsWith(descriptor, bytes) && readSync(descriptor, scratch as Buffer, 0, 1, bytes.length) === 0;
  } finally {
    closeSync(descriptor);
  }
}

/** A buffer with room for `size` bytes, and how many of the file's it already has. */
function bufferFor(path: string, descriptor: number, size: number): [buffer: Buffer, filled: number] {
  const { buffer, length = 0 } = lastReads.get(path) ?? {};
  const held = buffer?.deref();
  if (held && length <= size && size <= held.byteLength && startsWith(descriptor, Buffer.from(held, 0, length))) {
    return [Buffer.from(held), length];
  }
  return [Buffer.allocUnsafeSlow(Math.min(Math.ceil(size * GROWTH), LIMITS.edit_bytes)), 0];
}

/** What was written after `size` was taken is left for the next read. */
function readLarge(path: string, descriptor: number, size: number): Buffer {
  let [bytes, length] = bufferFor(path, descriptor, size);
  for (let got = -1; length < size && got !== 0; length += got) {
    got = readSync(descriptor, bytes, length, size - length, length);
  }
  for (const [other, { buffer }] of lastReads) if (!buffer.deref()) lastReads.delete(other);
  lastReads.set(path, { buffer: new WeakRef(bytes.buffer), length });
  return bytes.subarray(0, length);
}

/** The bytes may be shared with an earlier read, so they must not be changed. */
export function readWhole(path: string, descriptor: number, size: number): Buffer {
  if (size >= MIN_SHARED_BYTES) return readLarge(path, descriptor, size);
  // Asks for one byte too many, to notice a file that has grown or whose stated size is wrong, as in /proc.
  const bytes = Buffer.allocUnsafeSlow(size + 1);
  return readSync(descriptor, bytes, 0, bytes.length, 0) === size ? bytes.subarray(0, size) : readFileSync(descriptor);
}
