import type { IncomingMessage } from "node:http";
import { Readable, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip, createZstdDecompress } from "node:zlib";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { quoted, sizeInWords } from "../../text/wording.ts";

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
  ["zstd", createZstdDecompress],
]);

export function tooLarge(subject: string): ToolError {
  const message = `${subject} over ${sizeInWords(LIMITS.download_bytes)}, where downloads stop. Save it to a file another way, and read that.`;
  return new ToolError("too_large", message, { limit: LIMITS.download_bytes });
}

async function collect(stream: Readable, subject: string, onBytes?: (size: number) => void): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > LIMITS.download_bytes) throw tooLarge(subject);
    chunks.push(chunk);
    onBytes?.(size);
  }
  return Buffer.concat(chunks);
}

function decompress(bytes: Buffer, coding: string, name: string): Promise<Buffer> | Buffer {
  const decoder = DECODERS.get(coding);
  // Servers put "identity", "none" and even charsets in this header.
  if (!decoder || bytes.length === 0) return bytes;
  return collect(Readable.from([bytes]).pipe(decoder()), `${name} unpacks to`).catch((error) => {
    if (error instanceof ToolError) throw error;
    throw new ToolError(
      "network",
      `${name} came as ${quoted(coding)} data that is damaged (${error.message}). Try again.`,
    );
  });
}

/** Reads and decompresses a body. The download limit applies both before and after decompression. */
export async function readBody(
  response: IncomingMessage,
  name: string,
  progress?: (done: number, total: number) => void,
): Promise<Buffer> {
  const length = Number(response.headers["content-length"]);
  if (length > LIMITS.download_bytes) throw tooLarge(`${name} is ${sizeInWords(length)}, which is`);
  let bytes = await collect(response, `${name} is`, (size) => length && progress?.(size, length));
  const codings = response.headers["content-encoding"]?.toLowerCase().split(",") ?? [];
  for (const coding of codings.reverse()) bytes = await decompress(bytes, coding.trim(), name);
  return bytes;
}
