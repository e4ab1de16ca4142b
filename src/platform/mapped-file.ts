// Maps a file into memory, where its pages are shared with other processes and the system may drop them.
import { closeSync, fstatSync, openSync, readFileSync, type Stats, statSync } from "node:fs";
import { bindLibc } from "./libc.ts";
import { orElse } from "./processes.ts";

const PROT_READ = 1;
const MAP_SHARED = 1;
const MAP_FAILED = -1n;

const loadMmap = bindLibc({
  mmap: [["i64", "i64", "i32", "i32", "i32", "i64"], "i64"],
  munmap: [["i64", "i64"], "i32"],
});

/** A mapping lasts as long as any view of it does. */
const mappings = new FinalizationRegistry<[address: bigint, length: bigint]>((range) => loadMmap()?.munmap(...range));

function tryMap(descriptor: number, size: number): Uint8Array | undefined {
  const c = loadMmap();
  const address = BigInt(c?.mmap(0n, BigInt(size), PROT_READ, MAP_SHARED, descriptor, 0n) ?? MAP_FAILED);
  if (!c || address === MAP_FAILED) return undefined;
  const buffer = c.bufferAt(address, size);
  mappings.register(buffer, [address, BigInt(size)]);
  return new Uint8Array(buffer);
}

export class MappedFile {
  /** The file's bytes, aligned to 8. Writing to them kills the process. Where mapping fails, they are a copy. */
  readonly bytes: Uint8Array;
  readonly #stats: Stats;

  constructor(readonly path: string) {
    const descriptor = openSync(path, "r");
    try {
      this.#stats = fstatSync(descriptor);
      this.bytes = tryMap(descriptor, this.#stats.size) ?? new Uint8Array(readFileSync(descriptor));
    } finally {
      closeSync(descriptor);
    }
  }

  /**
   * Whether the file has been written in place since it was mapped. Reading past a new end would kill the process.
   * Deleting or replacing the file does no harm.
   */
  get wasRewritten(): boolean {
    const now = orElse(() => statSync(this.path), undefined);
    return now?.ino === this.#stats.ino && (now.size !== this.#stats.size || now.mtimeMs !== this.#stats.mtimeMs);
  }
}
