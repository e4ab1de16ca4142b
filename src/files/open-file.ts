import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { systemCode, ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { readWhole } from "./read-whole.ts";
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

export function requireRegularFile(stats: BigIntStats, path: string, shown: string = path): void {
  if (stats.isFile()) return;
  if (stats.isDirectory())
    throw new ToolError("unsupported", `${shown} is a folder. Name a file; list_files shows them.`, { path });
  const type = stats.isFIFO() ? "FIFO" : stats.isSocket() ? "socket" : "device";
  throw new ToolError("unsupported", `${shown} is a ${type}. Only regular files can be read or changed.`, { path });
}

export function descriptorSource(descriptor: number, size: number): ByteSource {
  return {
    size,
    read(position, length, scratch) {
      const wanted = Math.max(0, Math.min(length, size - position));
      const buffer = scratch ?? Buffer.allocUnsafe(wanted);
      let filled = 0;
      for (let got = -1; filled < wanted && got !== 0; filled += got) {
        got = readSync(descriptor, buffer, filled, wanted - filled, position + filled);
      }
      return buffer.subarray(0, filled);
    },
  };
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
