// Collects a stream of unpacked chunks into one buffer, without taking more memory than the result needs.
import { LIMITS, MIB } from "../../limits.ts";
import { type Job, tooLarge } from "../job.ts";
import { type Chunks, unpackedChunks } from "./compression.ts";

const MAX_KEPT_BYTES = 32 * MIB;

/** Reads chunks until it has more than `maxBytes`, or the stream ends. */
export async function readPrefix(chunks: Chunks, maxBytes: number): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return Buffer.concat(parts);
}

/**
 * A stated size may be missing or false, so a first pass measures the real size before memory is allocated. It keeps a
 * small file, which then needs no second pass.
 */
export async function unpackAll(job: Job): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of unpackedChunks(job)) {
    size += chunk.length;
    if (size <= MAX_KEPT_BYTES) kept.push(chunk);
    if (size > LIMITS.document_bytes) throw tooLarge(`Unpacked, ${job.shown}`);
  }
  return size <= MAX_KEPT_BYTES ? Buffer.concat(kept) : readExactly(unpackedChunks(job), size);
}

export async function readExactly(chunks: Chunks, size: number): Promise<Buffer> {
  const bytes = Buffer.alloc(size);
  let at = 0;
  for await (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  if (at < size) throw new Error("its data ends early");
  return bytes;
}
