// Unpacks gzip, Zstandard, xz and bzip2 as streams. A file may hold several streams in a row, as parallel packers write.
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ToolError } from "../../errors.ts";
import { MIB } from "../../limits.ts";
import { unpackZstd } from "../../platform/zstd.ts";
import type { Job } from "../job.ts";
import { type Compression, compressionOf, XZ_SIGNATURE } from "../signatures.ts";

export type Chunks = AsyncIterable<Uint8Array>;

const CHUNK_BYTES = MIB;
const BZIP2_BLOCK_UNIT = 100_000;

function* storedChunks({ bytes, progress }: Job): Generator<Buffer> {
  for (let at = 0; at < bytes.size; at += CHUNK_BYTES) {
    if (at % (32 * CHUNK_BYTES) === 0) progress(at, bytes.size);
    yield bytes.read(at, CHUNK_BYTES);
  }
}

function unpackGzip(job: Job): Chunks {
  const stored = Readable.from(storedChunks(job), { highWaterMark: 1 });
  // The callback can be empty, because an error also reaches the reader of the last stream.
  return pipeline(stored, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** The xz decoder takes one stream at a time, so one that was left half read must be cancelled before the next. */
let lastXzReader: ReadableStreamDefaultReader<Uint8Array> | undefined;

/** XZ Embedded's codes 2 and 6 are for a check and a filter that it lacks. */
function xzError({ message }: Error, shown: string): Error {
  if (!/code [26]$/.test(message)) return new Error("its xz data is corrupt or cut short");
  return new ToolError("unsupported", `${shown} uses a rare xz filter or a SHA-256 check. Unpack it with xz.`);
}

/** The decoder stops at the end of one stream. So it is fed pieces that end wherever another stream may start. */
async function* unpackXz({ bytes, shown }: Job): Chunks {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  let at = 0;
  const nextPiece = (): Buffer => {
    const ahead = bytes.read(at, CHUNK_BYTES + XZ_SIGNATURE.length);
    const nextStream = ahead.indexOf(XZ_SIGNATURE, 1, "latin1");
    const piece = ahead.subarray(0, nextStream < 0 ? CHUNK_BYTES : nextStream);
    at += piece.length;
    return piece;
  };
  while (compressionOf(bytes.read(at, 16)) === "xz") {
    const source = new ReadableStream({ pull: (controller) => controller.enqueue(nextPiece()) }, { highWaterMark: 0 });
    // Cancelling a stream that has ended throws.
    await lastXzReader?.cancel().catch(() => {});
    const reader = new XzReadableStream(source).getReader();
    lastXzReader = reader;
    const read = () => reader.read().catch((error) => Promise.reject(xzError(error, shown)));
    for (let next = await read(); !next.done; next = await read()) yield next.value;
  }
}

/** The library's own stream unpacks a whole chunk at once, which could be gigabytes. This takes one block at a time. */
async function* unpackBzip2(job: Job): Chunks {
  const { default: bzip2 } = await import("unbzip2-stream/lib/bzip2.js");
  const { default: bitIterator } = await import("unbzip2-stream/lib/bit_iterator.js");
  const chunks = storedChunks(job);
  const bits = bitIterator(() => {
    const { done, value } = chunks.next();
    if (done) throw new Error("its bzip2 data is cut short");
    return value;
  });
  do {
    const work = new Int32Array(bzip2.header(bits) * BZIP2_BLOCK_UNIT);
    for (let crc: number | null = 0; crc !== null; ) {
      const full: Buffer[] = [];
      let [chunk, length] = [Buffer.allocUnsafe(CHUNK_BYTES), 0];
      const write = (byte: number): void => {
        chunk[length++] = byte;
        if (length < CHUNK_BYTES) return;
        full.push(chunk);
        [chunk, length] = [Buffer.allocUnsafe(CHUNK_BYTES), 0];
      };
      crc = bzip2.decompress(bits, write, work, work.length, crc);
      yield* [...full, chunk.subarray(0, length)];
    }
  } while (compressionOf(job.bytes.read(bits.bytesRead, 16)) === "bzip2");
}

const UNPACKERS: Record<Compression, (job: Job) => Chunks> = {
  gzip: unpackGzip,
  zstd: (job) => unpackZstd(storedChunks(job), CHUNK_BYTES),
  xz: unpackXz,
  bzip2: unpackBzip2,
};

/** The job's bytes, unpacked if they are compressed. */
export async function* unpackedChunks(job: Job): Chunks {
  const compression = compressionOf(job.bytes.read(0, 16));
  yield* compression ? UNPACKERS[compression](job) : storedChunks(job);
}
