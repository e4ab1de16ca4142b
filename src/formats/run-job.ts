// The server's side of a conversion: runs it in a child process, and caches the result for the next page.
import { LRUCache } from "lru-cache";
import { hasReliableSignature } from "../files/revision.ts";
import { MIB } from "../limits.ts";
import { parseSelector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import type { Conversion, ConversionRequest, Resource } from "./format.ts";
import { readAll, requireDocumentSize } from "./job.ts";
import type { Jobs } from "./tasks.ts";

/** The jobs that convert a whole resource to text. */
export type ConverterName = "image" | "notebook" | "rtf" | "html";

/** The limit on a document's size is not for these. Most archives are read in parts, and may be of any size. */
const ARCHIVE_JOB = /^(zip|tar|libarchive)/;
const CACHE_BYTES = 96 * MIB;
/** An entry counts as at most this size. So the cache accepts the newest result, but never holds two huge ones. */
const MAX_ENTRY_BYTES = 0.6 * CACHE_BYTES;
const CACHE_TTL_MS = 10 * 60_000;
/**
 * A PDF stream does not state its unpacked size, so a memory limit is the only way to stop one that inflates without
 * end.
 */
const MAX_PDF_MEMORY = 768 * MIB;
/** A PDF is in memory four times: as read, in PDF.js, in PDFium, and as its streams. */
const PDF_COPIES = 4;

/** Estimates how much memory a child's reply takes. */
function estimateBytes(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return 32 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  return Object.values(value).reduce((sum: number, part) => sum + estimateBytes(part), 32);
}

const cacheOf = perWorkspace((workspace) => {
  const cache = new LRUCache<string, { output: unknown }>({
    max: 256,
    maxSize: CACHE_BYTES,
    sizeCalculation: (entry) => Math.ceil(Math.min(estimateBytes(entry), MAX_ENTRY_BYTES)),
    ttl: CACHE_TTL_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  // Each entry has a timer.
  workspace.onClose(() => cache.clear());
  return cache;
});

/** Returns the cached result for this resource and key, or calls `make` and caches its result. */
export async function cached<T>(resource: Resource, key: unknown, call: Call, make: () => Promise<T>): Promise<T> {
  const { file, revision, path, depth, isUncached } = resource;
  if (isUncached) return make();
  // A large file's revision comes from its timestamps. A file written just now could change again with the same
  // timestamps, so it is not cached.
  if (file && !file.bytes.whole && !hasReliableSignature(file.stats)) return make();
  const cache = cacheOf(call.workspace);
  // The patterns decide which members a listing names.
  const fullKey = JSON.stringify([revision, path, depth, key, call.workspace.roots.policy.fingerprint]);
  const entry = cache.get(fullKey);
  if (entry) return entry.output as T;
  const output = await make();
  cache.set(fullKey, { output });
  return output;
}

export function shownName({ path }: Resource, call: Call): string {
  return call.workspace.roots.show(path);
}

export function runUncached<Name extends keyof Jobs>(
  name: Name,
  resource: Resource,
  options: Parameters<Jobs[Name]>[1],
  call: Call,
): Promise<Awaited<ReturnType<Jobs[Name]>>> {
  const shown = shownName(resource, call);
  const { file, bytes, revision } = resource;
  if (!ARCHIVE_JOB.test(name)) requireDocumentSize(shown, bytes.size);
  const payload = file && !bytes.whole ? { path: file.path, revision } : readAll(bytes);
  const maxMemory = name.startsWith("pdf") ? MAX_PDF_MEMORY + PDF_COPIES * bytes.size : undefined;
  const limits = { progress: call.progress, maxMemory, doing: `Reading ${shown}` };
  // The compiler cannot follow the job's name into the child, so the signature above says what comes back.
  return runTask(call, "formats/performJob", { name, payload, shown, options }, limits) as Promise<never>;
}

export const runJob: typeof runUncached = (name, resource, options, call) =>
  cached(resource, [name, options], call, () => runUncached(name, resource, options, call));

/** Converts a resource that has no members to text, with the job of that name. */
export async function runConverter(
  name: ConverterName,
  resource: Resource,
  { suffix, ...options }: ConversionRequest,
  call: Call,
): Promise<Conversion | undefined> {
  // Parse the selector now, so that a bad one is refused before the slow work.
  parseSelector(suffix);
  const converted = await runJob(name, resource, options, call);
  return converted && { ...converted, suffix };
}
