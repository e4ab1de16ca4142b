// The folder that keeps one root's index between processes. It holds a manifest, and the parts that the manifest names.
// A part is written once, under a name of its own, and the manifest is replaced by a rename. So a file that another
// process has mapped never changes. Nothing is synced, because checksums catch whatever a crash leaves behind.

import { closeSync, mkdirSync, openSync, renameSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { exists, namesIn, orNothing, tryStat } from "../../files/lookup.ts";
import { MIB } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import { writeAt } from "../../platform/file-system.ts";
import { crc32, hashOfJson, randomHex } from "../../platform/hash.ts";
import { tryLockAll } from "../../platform/lock.ts";
import { MappedFile } from "../../platform/mapped-file.ts";
import { isRunning } from "../../platform/processes.ts";
import { numberFromEnv } from "../../platform/runtime.ts";
import { VERSION } from "../../version.ts";
import { CACHE_FOLDER, type Workspace } from "../../workspace/workspace.ts";

/** Raise this whenever a stored byte changes its meaning, as it does when n-grams or terms are made differently. */
const FORMAT = 5;
const MANIFEST = "manifest";
/** The manifest starts with the checksum of the rest, and the length of its JSON. Its table of numbers comes last. */
const HEADER_BYTES = 8;
/** For the stores of all roots together. */
const DEFAULT_DISK_MIB = 2048;
const MAX_UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

interface PartName {
  name: string;
  checksum: number;
}

export interface StorePart extends PartName {
  readonly file: MappedFile;
}

/** Moves bytes out of private memory. It gives undefined if they have to stay there. */
export type PartWriter = (chunks: Uint8Array[]) => StorePart | undefined;

export interface StoreManifest<Data> {
  data: Data;
  numbers: Float64Array;
  parts: StorePart[];
}

/** All that decides which of a root's files may be seen. */
function storeKeyOf({ roots: { policy } }: Workspace, root: string): string {
  return hashOfJson([root, policy.fingerprint, process.getuid?.()]).slice(0, 32);
}

function checksumOf(chunks: Uint8Array[]): number {
  return chunks.reduce((sum, chunk) => crc32(chunk, sum), 0);
}

export function asBuffer({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}

function childPaths(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

function bytesInStore(store: string): number {
  return childPaths(store).reduce((sum, path) => sum + (tryStat(path)?.size ?? 0), 0);
}

function lastUseOf(store: string): number {
  return tryStat(store)?.mtimeMs ?? 0;
}

/** A process that has the store mapped can go on using it. */
function removeStore(store: string): void {
  orNothing(() => rmSync(store, { recursive: true, force: true }));
}

export class Store {
  readonly #folder: string;
  /** False once a write has failed, as on a full disk. The index then stays in memory. */
  isWritable = true;
  /** The parts that this process may be using. */
  #mapped: StorePart[] = [];

  constructor(workspace: Workspace, root: string) {
    this.#folder = join(workspace.settings.stateDir, CACHE_FOLDER, "index", storeKeyOf(workspace, root));
  }

  get exists(): boolean {
    return exists(join(this.#folder, MANIFEST));
  }

  get wasOverwritten(): boolean {
    return this.#mapped.some(({ file }) => file.wasRewritten);
  }

  /** Maps the manifest and its parts. It throws if any of them is missing, damaged or from another release. */
  async read<Data>(pace: Pace): Promise<StoreManifest<Data>> {
    const bytes = asBuffer(new MappedFile(join(this.#folder, MANIFEST)).bytes);
    if (bytes.length < HEADER_BYTES || bytes.readUInt32LE(0) !== crc32(bytes.subarray(4))) {
      throw new Error("its manifest is damaged");
    }
    const end = HEADER_BYTES + bytes.readUInt32LE(4);
    const { format, version, names, data } = JSON.parse(bytes.toString("utf8", HEADER_BYTES, end));
    if (format !== FORMAT || version !== VERSION) throw new Error("another release wrote it");
    // All are opened at once, before another process can replace them.
    const parts = (names as PartName[]).map((part) => this.#open(part));
    for (const { file, checksum } of parts) {
      await pace(0, 1);
      if (crc32(file.bytes) !== checksum) throw new Error("a part is damaged");
    }
    this.#mapped = parts;
    return { data, numbers: new Float64Array(bytes.buffer, end), parts };
  }

  writePart(chunks: Uint8Array[]): StorePart | undefined {
    const part = this.#tryWriting(() => this.#open({ name: this.#create(chunks), checksum: checksumOf(chunks) }));
    if (part) this.#mapped = [...this.#mapped, part];
    return part;
  }

  /** Replaces the manifest, and deletes the parts that are of no more use. The last process to do so wins. */
  commit<Data>({ data, numbers, parts }: StoreManifest<Data>): boolean {
    this.#mapped = parts;
    const committed = this.#tryWriting(() => {
      const names = parts.map(({ name, checksum }) => ({ name, checksum }));
      const json = Buffer.from(JSON.stringify({ format: FORMAT, version: VERSION, names, data }));
      const padding = Buffer.alloc(-json.length & 7, " ");
      const rest = [asBuffer(Uint32Array.of(json.length + padding.length)), json, padding, asBuffer(numbers)];
      const draft = join(this.#folder, this.#create([asBuffer(Uint32Array.of(checksumOf(rest))), ...rest]));
      const release = tryLockAll([this.#folder]);
      try {
        if (!release) return false;
        // Another process's manifest may have left out some of our parts, which were then deleted.
        for (const { name, file } of parts) {
          if (!exists(file.path)) renameSync(join(this.#folder, this.#create([file.bytes])), join(this.#folder, name));
        }
        renameSync(draft, join(this.#folder, MANIFEST));
        this.#sweep(parts);
        return true;
      } finally {
        release?.();
        rmSync(draft, { force: true });
      }
    });
    return committed === true;
  }

  /** Keeps the store from being removed as unused. */
  markUsed(): void {
    orNothing(() => utimesSync(this.#folder, new Date(), new Date()));
  }

  /** Removes the stores of any root that nobody uses. A state folder that cannot be listed must not fail a search. */
  removeUnused(): void {
    const stores = orNothing(() => childPaths(dirname(this.#folder))) ?? [];
    for (const store of stores) if (Date.now() - lastUseOf(store) > MAX_UNUSED_MS) removeStore(store);
  }

  /** Deletes the parts of builds that were cut short before their first manifest. */
  deleteLeftovers(): void {
    if (!this.exists) this.#tryWriting(() => this.#sweep([]));
  }

  discard(): void {
    removeStore(this.#folder);
  }

  /** A running process may be about to name its parts in a manifest, so those stay. */
  #sweep(parts: StorePart[]): void {
    const kept = new Set([MANIFEST, ...parts.map(({ name }) => name)]);
    for (const name of namesIn(this.#folder)) {
      const writer = Number.parseInt(name, 10);
      if (kept.has(name) || (writer > 0 && writer !== process.pid && isRunning(writer))) continue;
      rmSync(join(this.#folder, name), { recursive: true, force: true });
    }
  }

  #open(part: PartName): StorePart {
    return { ...part, file: new MappedFile(join(this.#folder, part.name)) };
  }

  /** Removes other stores, least recently used first, until `bytes` more will fit. Throws if they never would. */
  #makeRoom(bytes: number): void {
    let room = numberFromEnv("FILEWRIGHT_INDEX_DISK_MIB", DEFAULT_DISK_MIB) * MIB - bytesInStore(this.#folder) - bytes;
    if (room < 0) throw new Error("The index is over its limit on disk.");
    const others = childPaths(dirname(this.#folder)).filter((other) => other !== this.#folder);
    for (const other of others.sort((a, b) => lastUseOf(b) - lastUseOf(a))) {
      room -= bytesInStore(other);
      if (room < 0) removeStore(other);
    }
  }

  /** Writes a new file, and returns its name. */
  #create(chunks: Uint8Array[]): string {
    this.#makeRoom(chunks.reduce((sum, { length }) => sum + length, 0));
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const name = `${process.pid}-${randomHex(16)}`;
    const descriptor = openSync(join(this.#folder, name), "wx", 0o600);
    try {
      let position = 0;
      for (const chunk of chunks) {
        writeAt(descriptor, asBuffer(chunk), position);
        position += chunk.length;
      }
    } finally {
      closeSync(descriptor);
    }
    return name;
  }

  /** A store that cannot be kept up would only take room, so it goes at the first failure. */
  #tryWriting<T>(write: () => T): T | undefined {
    if (!this.isWritable) return undefined;
    try {
      return write();
    } catch {
      this.isWritable = false;
      removeStore(this.#folder);
      return undefined;
    }
  }
}
