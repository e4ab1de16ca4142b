// Opens and reads the files that a caller has named, or that a walk has listed.
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
  type Stats,
} from "node:fs";
import { systemCode, ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { type Revised, reviseBytes, reviseStats } from "./revision.ts";

/** A file as it was at one moment. One of up to 32 MiB is in memory; a larger one stays open until `close`. */
export interface OpenFile extends Revised {
  readonly path: string;
  readonly stats: BigIntStats;
  readonly bytes: ByteSource;
  close(): void;
}

// The path may have been replaced since it was checked. These flags keep us from following a symlink or hanging on a FIFO.
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

const MIN_SHARED_BYTES = MIB;
/** Room to grow. Memory that is never written takes no space. */
const GROWTH = 1.5;
const COMPARED_BYTES = 256 * 1024;

/** By path. A buffer is there only for as long as something else, such as the session's history, holds a part of it. */
const lastReads = new Map<string, { buffer: WeakRef<ArrayBufferLike>; length: number }>();
let scratch: Buffer | undefined;

export function requireRegularFile(stats: BigIntStats, path: string, shown: string = path): void {
  if (stats.isFile()) return;
  if (stats.isDirectory())
    throw new ToolError("unsupported", `${shown} is a folder. Name a file; list_files shows them.`, { path });
  const type = stats.isFIFO() ? "FIFO" : stats.isSocket() ? "socket" : "device";
  throw new ToolError("unsupported", `${shown} is a ${type}. Only regular files can be read or changed.`, { path });
}

/** Reads until `buffer` is full or the file ends, and returns the part that was filled. */
function readInto(buffer: Buffer, descriptor: number, position: number): Buffer {
  let filled = 0;
  for (let got = -1; filled < buffer.length && got !== 0; filled += got) {
    got = readSync(descriptor, buffer, filled, buffer.length - filled, position + filled);
  }
  return buffer.subarray(0, filled);
}

export function descriptorSource(descriptor: number, size: number): ByteSource {
  return {
    size,
    read(position, length, reused) {
      const wanted = Math.max(0, Math.min(length, size - position));
      return readInto(reused?.subarray(0, wanted) ?? Buffer.allocUnsafe(wanted), descriptor, position);
    },
  };
}

/** Compares a part at a time, so that no memory is needed for a second copy. */
function fileStartsWith(descriptor: number, known: Buffer): boolean {
  scratch ??= Buffer.allocUnsafeSlow(COMPARED_BYTES);
  for (let at = 0; at < known.length; at += COMPARED_BYTES) {
    const part = known.subarray(at, at + COMPARED_BYTES);
    if (!readInto(scratch.subarray(0, part.length), descriptor, at).equals(part)) return false;
  }
  return true;
}

export function holdsExactly(path: string, bytes: Buffer): boolean {
  const descriptor = openSync(path, "r");
  try {
    return fileStartsWith(descriptor, bytes) && readSync(descriptor, Buffer.alloc(1), 0, 1, bytes.length) === 0;
  } finally {
    closeSync(descriptor);
  }
}

/** A buffer with room for `size` bytes, and how many of the file's it already has. */
function bufferFor(path: string, descriptor: number, size: number): [buffer: Buffer, filled: number] {
  const { buffer, length = 0 } = lastReads.get(path) ?? {};
  const held = buffer?.deref();
  if (held && length <= size && size <= held.byteLength && fileStartsWith(descriptor, Buffer.from(held, 0, length))) {
    return [Buffer.from(held), length];
  }
  return [Buffer.allocUnsafeSlow(Math.min(Math.ceil(size * GROWTH), LIMITS.edit_bytes)), 0];
}

/**
 * A large file that has only grown since its last read, as a log does, is read into the rest of the same buffer. Each
 * version is then a prefix of that buffer, and holding them all costs no more than the newest. What was written after
 * `size` was taken is left for the next read.
 */
function readLarge(path: string, descriptor: number, size: number): Buffer {
  const [bytes, filled] = bufferFor(path, descriptor, size);
  const length = filled + readInto(bytes.subarray(filled, size), descriptor, filled).length;
  for (const [other, { buffer }] of lastReads) if (!buffer.deref()) lastReads.delete(other);
  lastReads.set(path, { buffer: new WeakRef(bytes.buffer), length });
  return bytes.subarray(0, length);
}

/** The bytes may be shared with an earlier read, so they must not be changed. */
function readWhole(path: string, descriptor: number, size: number): Buffer {
  if (size >= MIN_SHARED_BYTES) return readLarge(path, descriptor, size);
  // Asks for one byte too many, to notice a file that has grown or whose stated size is wrong, as in /proc.
  const bytes = Buffer.allocUnsafeSlow(size + 1);
  return readSync(descriptor, bytes, 0, bytes.length, 0) === size ? bytes.subarray(0, size) : readFileSync(descriptor);
}

function openForReading(path: string): number {
  try {
    return openSync(path, READ_FLAGS);
  } catch (error) {
    if (systemCode(error) !== "EAGAIN") throw error;
    // Another process has a lease on it, as filewright does for the moment of a write in place. This waits for it.
    return openSync(path, READ_FLAGS & ~constants.O_NONBLOCK);
  }
}

/**
 * Reads the file that was listed with this inode into `buffer`, again and again, and throws if that fails. Each block
 * starts with the last `overlap` bytes of the one before. There is always at least one.
 */
export function* blocksOf(
  { path, ino }: { path: string; ino: number },
  buffer: Buffer,
  overlap: number,
): Generator<Buffer> {
  const descriptor = openSync(path, READ_FLAGS);
  try {
    // A folder may be swapped for another and back, which leaves no trace in the signatures of its files.
    if (fstatSync(descriptor).ino !== ino) throw new Error("Another file has its name");
    for (let position = 0; ; ) {
      const length = readSync(descriptor, buffer, 0, buffer.length, position);
      yield buffer.subarray(0, length);
      if (length <= overlap) return;
      position += length - overlap;
    }
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Reads a file that is expected to fit in `buffer`, and gives its stats as of afterwards. To read a whole tree this way
 * leaves no garbage.
 */
export function readFileInto(path: string, buffer: Buffer): { bytes: Buffer; stats: Stats } {
  const descriptor = openForReading(path);
  try {
    return { bytes: readInto(buffer, descriptor, 0), stats: fstatSync(descriptor) };
  } finally {
    closeSync(descriptor);
  }
}

/** Opens a real path that `Roots` has allowed and that `requireRegularFile` has passed. */
export function openFile(path: string): OpenFile {
  const descriptor = openForReading(path);
  let keptOpen = false;
  try {
    const stats = fstatSync(descriptor, { bigint: true });
    requireRegularFile(stats, path);
    if (stats.size <= LIMITS.edit_bytes) {
      const bytes = readWhole(path, descriptor, Number(stats.size));
      return { path, stats, bytes: memorySource(bytes), ...reviseBytes(bytes), close: () => {} };
    }
    keptOpen = true;
    const bytes = descriptorSource(descriptor, Number(stats.size));
    return { path, stats, bytes, ...reviseStats(stats), close: () => closeSync(descriptor) };
  } finally {
    if (!keptOpen) closeSync(descriptor);
  }
}
