import { isDeno } from "./runtime.ts";

/** fzstd unpacks all that it is given at once, and a few bytes can stand for 128 KiB. */
const PUSH_BYTES = 1024;

async function* unpackInScript(chunks: Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { Decompress } = await import("fzstd");
  const unpacked: Uint8Array[] = [];
  const decoder = new Decompress((chunk) => void unpacked.push(chunk));
  for (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PUSH_BYTES) {
      decoder.push(chunk.subarray(at, at + PUSH_BYTES));
      yield* unpacked.splice(0);
    }
  }
  decoder.push(new Uint8Array(), true);
  yield* unpacked;
}

/** Deno's zlib stops after the first frame, and does not notice a file that is cut short. */
export function unpackZstd(chunks: Iterable<Uint8Array>, chunkSize: number): AsyncIterable<Uint8Array> {
  if (isDeno) return unpackInScript(chunks);
  const { pipeline, Readable } = process.getBuiltinModule("node:stream");
  const { createZstdDecompress } = process.getBuiltinModule("node:zlib");
  return pipeline(Readable.from(chunks, { highWaterMark: 1 }), createZstdDecompress({ chunkSize }), () => {});
}

/** Packs one frame, at the quickest level. On Bun this avoids `node:zlib`, which is slow to load. */
export function compress(bytes: Uint8Array): Buffer {
  if (!isDeno) return Bun.zstdCompressSync(bytes, { level: 1 });
  const { zstdCompressSync, constants } = process.getBuiltinModule("node:zlib");
  return zstdCompressSync(bytes, { params: { [constants.ZSTD_c_compressionLevel]: 1 } });
}

export function decompress(frame: Uint8Array): Buffer {
  return (isDeno ? process.getBuiltinModule("node:zlib") : Bun).zstdDecompressSync(frame);
}
