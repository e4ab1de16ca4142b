// Reads tars, compressed tars and compressed single files. None of them has an index, so each is read as a stream.
import { createTarDecoder, type ParsedTarEntry, type TarHeader } from "modern-tar";
import { LIMITS, MIB } from "../../limits.ts";
import { isTar } from "../../text/binary.ts";
import { type Job, tooLarge } from "../job.ts";
import { compressionOf, TAR_NAME } from "../signatures.ts";
import { memberName, requireUnpackable, type SequentialEntry, symlinkTarget } from "./archive-entry.ts";
import { type Chunks, unpackedChunks } from "./compression.ts";

const HEADER_BYTES = 512;
const MAX_KEPT_BYTES = 32 * MIB;

/** Reads chunks until it has more than `maxBytes`, or the stream ends. */
async function readPrefix(chunks: Chunks, maxBytes: number): Promise<Buffer> {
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
async function unpackAll(job: Job): Promise<Buffer> {
  const kept: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of unpackedChunks(job)) {
    size += chunk.length;
    if (size <= MAX_KEPT_BYTES) kept.push(chunk);
    if (size > LIMITS.document_bytes) throw tooLarge(`Unpacked, ${job.shown}`);
  }
  return size <= MAX_KEPT_BYTES ? Buffer.concat(kept) : readExactly(unpackedChunks(job), size);
}

async function readExactly(chunks: Chunks, size: number): Promise<Buffer> {
  const bytes = Buffer.alloc(size);
  let at = 0;
  for await (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  if (at < size) throw new Error("its data ends early");
  return bytes;
}

/** `strict` checks every header, and that the archive is whole. */
async function* streamEntries(job: Job, strict: boolean): AsyncGenerator<ParsedTarEntry> {
  const chunks = unpackedChunks(job)[Symbol.asyncIterator]();
  const source = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      // Some programs omit the two empty blocks at the end, so they are added here. A truncated member consumes them
      // and still fails.
      controller.enqueue(done ? new Uint8Array(2 * HEADER_BYTES) : value);
      if (done) controller.close();
    },
    cancel: async () => void (await chunks.return?.()),
  });
  yield* source.pipeThrough(createTarDecoder({ strict })) as unknown as AsyncIterable<ParsedTarEntry>;
}

function toEntry({ name: stored, type = "file", size, linkname = "" }: TarHeader, position: number): SequentialEntry {
  const name = memberName(stored);
  if (type === "link") return { name, position, size, type, target: memberName(linkname) };
  if (type === "symlink") return { name, position, size, type: "link", target: symlinkTarget(name, linkname) };
  return { name, position, size, type: type === "file" ? type : type === "directory" ? "folder" : "special" };
}

async function listEntries(job: Job, suffix: string, strict: boolean): Promise<SequentialEntry[]> {
  const entries: SequentialEntry[] = [];
  const wanted = `${memberName(suffix.slice(1))}:`;
  for await (const { header, body } of streamEntries(job, strict)) {
    const entry = toEntry(header, entries.length);
    if (wanted.startsWith(`${entry.name}:`)) requireUnpackable(entry, job.shown);
    entries.push(entry);
    await body.cancel();
  }
  return entries;
}

/**
 * Reads to the end, so that damage anywhere is found, unless `suffix` asks for a member that is too large. A compressed
 * file that holds no tar gives its content instead.
 */
export async function tarEntries(job: Job, suffix: string): Promise<SequentialEntry[] | Uint8Array> {
  const head = await readPrefix(unpackedChunks(job), HEADER_BYTES);
  const isEmptyTar = TAR_NAME.test(job.shown) && head.subarray(0, HEADER_BYTES).every((byte) => !byte);
  if (compressionOf(job.bytes.read(0, 16)) && !isTar(head) && !isEmptyTar) return unpackAll(job);
  return listEntries(job, suffix, true).catch((error) => {
    // Only the data after the archive's end is invalid. tar itself ignores such data, which may be a signature.
    if (error?.message === "Invalid EOF.") return listEntries(job, suffix, false);
    throw error;
  });
}

export async function tarMember(job: Job, entry: SequentialEntry): Promise<Uint8Array> {
  const { name, position, size } = entry;
  requireUnpackable(entry, job.shown);
  let passed = 0;
  // Strict checks are not needed, since listing the archive has already made them.
  for await (const { body } of streamEntries(job, false)) {
    // Leaving the loop closes the stream, so the body is awaited first.
    if (passed++ === position) return await readExactly(body as unknown as Chunks, size);
    await body.cancel();
  }
  throw new Error(`it ends before ${name}`);
}
