import { type BigIntStats, closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { type Revised, reviseBytes, reviseStats } from "./revision.ts";

/** A file as it was at one moment. One of up to 32 MiB is in memory; a larger one stays open until `close`. */
export interface OpenFile extends Revised {
  readonly path: string;
  readonly stats: BigIntStats;
  readonly bytes: ByteSource;
  close(): void;
}

// The path was checked as a real path to a regular file: these keep a swap since then from leading away or hanging.
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);

export function requireRegularFile(stats: BigIntStats, shown: string): void {
  if (stats.isFile()) return;
  if (stats.isDirectory())
    throw new ToolError("unsupported", `${shown} is a folder. Name a file; list_files shows them.`);
  const type = stats.isFIFO() ? "FIFO" : stats.isSocket() ? "socket" : "device";
  throw new ToolError("unsupported", `${shown} is a ${type}. Only regular files can be read or changed.`);
}

function descriptorSource(descriptor: number, size: number): ByteSource {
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

/** Asking for one byte more shows a file that has grown, or whose size means nothing, as in /proc. */
function readWhole(descriptor: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafeSlow(size + 1);
  return readSync(descriptor, bytes, 0, bytes.length, 0) === size ? bytes.subarray(0, size) : readFileSync(descriptor);
}

/** Opens a real path that `Roots` has allowed and that `requireRegularFile` has passed. */
export function openFile(path: string): OpenFile {
  const descriptor = openSync(path, READ_FLAGS);
  let keptOpen = false;
  try {
    const stats = fstatSync(descriptor, { bigint: true });
    requireRegularFile(stats, path);
    if (stats.size <= LIMITS.edit_bytes) {
      const bytes = readWhole(descriptor, Number(stats.size));
      return { path, stats, bytes: memorySource(bytes), ...reviseBytes(bytes), close: () => {} };
    }
    keptOpen = true;
    const bytes = descriptorSource(descriptor, Number(stats.size));
    return { path, stats, bytes, ...reviseStats(stats), close: () => closeSync(descriptor) };
  } finally {
    if (!keptOpen) closeSync(descriptor);
  }
}
