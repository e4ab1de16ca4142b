// Looks into files that the caller has not named, for a search or for settings. One that cannot be opened gives nothing.

import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { MIB } from "../limits.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { orNothing, tryStat } from "./lookup.ts";

const CHUNK_BYTES = 4 * MIB;

/** Undefined if the file cannot be opened. It does not wait if a FIFO has taken the file's place. */
function openToRead(path: string): number | undefined {
  return orNothing(() => openSync(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0)));
}

export function headOf(path: string): Buffer | undefined {
  const descriptor = openToRead(path);
  if (descriptor === undefined) return undefined;
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  const length = orNothing(() => readSync(descriptor, head));
  closeSync(descriptor);
  return length === undefined ? undefined : head.subarray(0, length);
}

/** Yields a file in pieces that end with a line or, failing that, with an ASCII byte. */
export function* chunksOf(path: string): Generator<Buffer> {
  const descriptor = openToRead(path);
  if (descriptor === undefined) return;
  try {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, fstatSync(descriptor).size + 1));
    for (let position = 0; ; ) {
      const chunk = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, position));
      if (chunk.length < buffer.length) return yield chunk;
      const end = chunk.lastIndexOf(0x0a) + 1 || chunk.findLastIndex((byte) => byte < 0x80) + 1 || chunk.length;
      yield chunk.subarray(0, end);
      position += end;
    }
  } finally {
    closeSync(descriptor);
  }
}

/** The bytes of a small regular file, such as a manifest. Symlinks are followed. */
export function peekAt(path: string): Buffer | undefined {
  return tryStat(path, { follow: true })?.isFile() ? orNothing(() => readFileSync(path)) : undefined;
}
