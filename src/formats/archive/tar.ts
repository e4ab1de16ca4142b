// A tar, gzipped or not, and a gzip of a single file. None has an index, so each is read as a stream.
import { posix } from "node:path";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { createTarDecoder, type ParsedTarEntry, type TarHeader } from "modern-tar";
import { LIMITS, MIB } from "../../limits.ts";
import { type Job, requireDocumentSize, tooLarge } from "../job.ts";
import { isGzip, isTar } from "../signatures.ts";
import { type Entry, plainName } from "./entry.ts";

export interface TarEntry extends Entry {
  /** How many entries come before it. */
  position: number;
}

type Chunks = AsyncIterable<Uint8Array>;

const CHUNK_BYTES = MIB;
const HEADER_BYTES = 512;

function unpacked({ bytes, progress }: Job): Chunks {
  async function* stored(): Chunks {
    for (let at = 0; at < bytes.size; at += CHUNK_BYTES) {
      if (at % (32 * CHUNK_BYTES) === 0) progress(at, bytes.size);
      yield bytes.read(at, CHUNK_BYTES);
    }
  }
  if (!isGzip(bytes.read(0, 3))) return stored();
  // An error also reaches whoever reads the last stream.
  return pipeline(Readable.from(stored(), { highWaterMark: 1 }), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

/** `strict` checks every header, and that the archive is whole. */
async function* entriesOf(job: Job, strict: boolean): AsyncGenerator<ParsedTarEntry> {
  const chunks = unpacked(job)[Symbol.asyncIterator]();
  const source = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      // Some writers leave out the two empty blocks at the end. A member that is cut short uses them up, and still fails.
      controller.enqueue(done ? new Uint8Array(2 * HEADER_BYTES) : value);
      if (done) controller.close();
    },
    cancel: async () => void (await chunks.return?.()),
  });
  yield* source.pipeThrough(createTarDecoder({ strict })) as unknown as AsyncIterable<ParsedTarEntry>;
}

/** Up to the first chunk that passes `mostBytes`. */
async function gather(chunks: Chunks, mostBytes: number): Promise<Buffer> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    size += chunk.length;
    if (size > mostBytes) break;
  }
  return Buffer.concat(parts);
}

/** A gzip's stated size wraps at 4 GiB and can lie, so it is measured before any memory is taken for it. */
async function gunzipped(job: Job): Promise<Buffer> {
  let size = 0;
  for await (const chunk of unpacked(job)) {
    size += chunk.length;
    if (size > LIMITS.document_bytes) throw tooLarge(`Unpacked, ${job.shown}`);
  }
  return filled(unpacked(job), size);
}

async function filled(chunks: Chunks, size: number): Promise<Buffer> {
  const bytes = Buffer.alloc(size);
  let at = 0;
  for await (const chunk of chunks) {
    bytes.set(chunk, at);
    at += chunk.length;
  }
  return bytes;
}

function toEntry({ name: stored, type = "file", size, linkname = "" }: TarHeader, position: number): TarEntry {
  const name = plainName(stored);
  if (type === "link") return { name, position, size, type, target: plainName(linkname) };
  if (type === "symlink") {
    const target = linkname.startsWith("/") ? linkname : posix.join(posix.dirname(name), linkname);
    return { name, position, size, type: "link", target };
  }
  return { name, position, size, type: type === "file" ? type : type === "directory" ? "folder" : "special" };
}

async function listEntries(job: Job, suffix: string, strict: boolean): Promise<TarEntry[]> {
  const entries: TarEntry[] = [];
  const wanted = `${plainName(suffix.slice(1))}:`;
  for await (const { header, body } of entriesOf(job, strict)) {
    const entry = toEntry(header, entries.length);
    if (wanted.startsWith(`${entry.name}:`)) requireDocumentSize(`Unpacked, ${job.shown}:${entry.name}`, entry.size);
    entries.push(entry);
    await body.cancel();
  }
  return entries;
}

/**
 * Reads to the end, so that damage anywhere is found, unless `suffix` asks for a member that is too large. A gzip that
 * holds no tar gives its one file instead.
 */
export async function tarEntries(job: Job, suffix: string): Promise<TarEntry[] | Uint8Array> {
  const head = await gather(unpacked(job), HEADER_BYTES);
  const isEmptyTar = /\.(tar|tgz|tar\.gz)$/i.test(job.shown) && head.subarray(0, HEADER_BYTES).every((byte) => !byte);
  if (isGzip(job.bytes.read(0, 3)) && !isTar(head) && !isEmptyTar) return gunzipped(job);
  return listEntries(job, suffix, true).catch((error) => {
    // All was sound up to the archive's end, and tar itself ignores what follows that, such as a signature.
    if (error?.message === "Invalid EOF.") return listEntries(job, suffix, false);
    throw error;
  });
}

export async function tarMember(job: Job, { name, position, size }: TarEntry): Promise<Uint8Array> {
  requireDocumentSize(`Unpacked, ${job.shown}:${name}`, size);
  let passed = 0;
  // The listing has checked the archive.
  for await (const { body } of entriesOf(job, false)) {
    if (passed++ === position) return filled(body as unknown as Chunks, size);
    await body.cancel();
  }
  throw new Error(`it ends before ${name}`);
}
