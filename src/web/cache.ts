import { LRUCache } from "lru-cache";
import { MIB } from "../limits.ts";
import { abortable } from "./abortable.ts";

const LIFETIME_MS = 15 * 60_000;
/** Counted for each entry, so that many empty ones are bounded too. */
const ENTRY_BYTES = 4096;

/** Holds values for 15 minutes, within a total size. The least recently used go first. */
export class Cache<T extends { bytes: Uint8Array }> {
  readonly #held: LRUCache<string, T>;
  readonly #loading = new Map<string, Promise<unknown>>();

  constructor(mostBytes: number = 128 * MIB) {
    this.#held = new LRUCache({
      maxSize: mostBytes,
      sizeCalculation: ({ bytes }, key) => bytes.length + key.length + ENTRY_BYTES,
      ttl: LIFETIME_MS,
      ttlAutopurge: true,
      ttlResolution: 0,
      // The default clock stands still while the machine sleeps.
      perf: Date,
    });
  }

  get(key: string): T | undefined {
    return this.#held.get(key);
  }

  /** Callers that come together share one load. If it fails or is cancelled, the next makes its own. */
  async load(key: string, signal: AbortSignal, make: () => Promise<T>): Promise<T> {
    while (this.#loading.has(key)) await abortable(Promise.allSettled([this.#loading.get(key)]), signal);
    const held = this.get(key);
    if (held) return held;
    const loading = make()
      .then((value) => {
        this.#held.set(key, value);
        return value;
      })
      .finally(() => this.#loading.delete(key));
    this.#loading.set(key, loading);
    return loading;
  }
}
