import { LRUCache } from "lru-cache";
import { MIB } from "../limits.ts";
import { abortable } from "../workspace/call.ts";

const TTL_MS = 15 * 60_000;
/** Counted for each entry, so that many empty ones are bounded too. */
const ENTRY_OVERHEAD_BYTES = 4096;

/** Holds values for 15 minutes, within a total size. The least recently used go first. */
export class Cache<T extends { bytes: Uint8Array }> {
  readonly #entries: LRUCache<string, T>;
  readonly #loading = new Map<string, Promise<unknown>>();

  constructor(maxBytes: number = 128 * MIB) {
    this.#entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ bytes }, key) => bytes.length + key.length + ENTRY_OVERHEAD_BYTES,
      ttl: TTL_MS,
      ttlAutopurge: true,
      ttlResolution: 0,
      // The default clock stands still while the machine sleeps.
      perf: Date,
    });
  }

  get(key: string): T | undefined {
    return this.#entries.get(key);
  }

  /** Ends the timers that drop old values. */
  close(): void {
    this.#entries.clear();
  }

  /** Returns the cached value, or makes it. Concurrent callers share one load; if it fails, the next one retries. */
  async load(key: string, signal: AbortSignal, make: () => Promise<T>): Promise<T> {
    while (this.#loading.has(key)) await abortable(Promise.allSettled([this.#loading.get(key)]), signal);
    const cached = this.get(key);
    if (cached) return cached;
    const loading = make()
      .then((value) => {
        this.#entries.set(key, value);
        return value;
      })
      .finally(() => this.#loading.delete(key));
    this.#loading.set(key, loading);
    return loading;
  }
}
