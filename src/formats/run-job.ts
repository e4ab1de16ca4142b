// The server's side of a conversion: hand it to a child, and keep the result so that paging does not repeat it.
import { LRUCache } from "lru-cache";
import { MIB } from "../limits.ts";
import { runInChild } from "../platform/child-pool.ts";
import { parseSelector } from "../text/selector.ts";
import type { Call } from "../workspace/call.ts";
import { hasSettled } from "../workspace/revision.ts";
import { perWorkspace } from "../workspace/workspace.ts";
import type { Convert, ConvertedText, Resource } from "./format.ts";
import { type JobMessage, type Payload, requireDocumentSize, wholeOf } from "./job.ts";

type Tasks = typeof import("./tasks.ts");
type JobName = Exclude<keyof Tasks, "sqlite">;
type OptionsOf<Name extends JobName> = Parameters<Tasks[Name]>[0]["options"];
type OutputOf<Name extends keyof Tasks> = Awaited<ReturnType<Tasks[Name]>>;

const CACHE_BYTES = 96 * MIB;
/** No result is charged more, so that the newest is kept whatever its size, but never two that are huge. */
const MOST_CHARGE = 0.6 * CACHE_BYTES;
const KEPT_MS = 10 * 60_000;
/** A stream in a PDF does not state its size and can inflate without end, so only its memory gives it away. */
const MOST_PDF_MEMORY = 768 * MIB;
/** The file itself is held as read, by each of two libraries, and once more as its streams. */
const PDF_COPIES = 4;

/** About how much memory a child's reply takes. */
function weigh(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return 32 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  return Object.values(value).reduce((sum: number, part) => sum + weigh(part), 32);
}

const cacheOf = perWorkspace(
  () =>
    new LRUCache<string, { output: unknown }>({
      max: 256,
      maxSize: CACHE_BYTES,
      sizeCalculation: (kept) => Math.ceil(Math.min(weigh(kept), MOST_CHARGE)),
      ttl: KEPT_MS,
      ttlAutopurge: true,
      updateAgeOnGet: true,
    }),
);

/** What `make` gives for these bytes and this key, from memory if it has been made before. */
export async function cached<T>(resource: Resource, key: unknown, call: Call, make: () => Promise<T>): Promise<T> {
  const { file, revision, path, depth } = resource;
  // A large file's revision comes from its times, which a change within the same tick leaves as they are.
  if (file && !file.bytes.whole && !hasSettled(file.stats)) return make();
  const cache = cacheOf(call.workspace);
  const fullKey = JSON.stringify([revision, path, depth, key]);
  const kept = cache.get(fullKey);
  if (kept) return kept.output as T;
  const output = await make();
  cache.set(fullKey, { output });
  return output;
}

export function shownName({ path }: Resource, call: Call): string {
  return call.workspace.roots.show(path);
}

function payloadOf({ file, bytes, revision }: Resource): Payload {
  return file && !bytes.whole ? { path: file.path, revision } : wholeOf(bytes);
}

export function runUncached<Name extends JobName>(
  name: Name,
  resource: Resource,
  options: OptionsOf<Name>,
  call: Call,
): Promise<OutputOf<Name>> {
  const shown = shownName(resource, call);
  const message: JobMessage<unknown> = { payload: payloadOf(resource), shown, options };
  const { signal, progress } = call;
  const mostMemory = name === "pdf" ? MOST_PDF_MEMORY + PDF_COPIES * resource.bytes.size : undefined;
  return runInChild(`formats/${name}`, message, { signal, progress, mostMemory, doing: `Reading ${shown}` });
}

export const runJob: typeof runUncached = (name, resource, options, call) =>
  cached(resource, [name, options], call, () => runUncached(name, resource, options, call));

/** The conversion of a format that has no members, by the task of that name. */
export function convertBy(name: "image" | "pdf" | "notebook" | "rtf" | "compoundFile"): Convert {
  return async (resource, { suffix, pages, asPictures }, call) => {
    // Refuses a bad selector before the work and not after it.
    parseSelector(suffix);
    requireDocumentSize(shownName(resource, call), resource.bytes.size);
    const options = name === "pdf" ? { pages, asPictures } : undefined;
    const converted: ConvertedText | undefined = await runJob(name, resource, options, call);
    return converted && { ...converted, suffix };
  };
}
