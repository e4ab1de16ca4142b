// Reads the files that each folder's assets.json lists: from the binary, which holds them compressed, or from source.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isCompiled } from "./runtime.ts";

const top = join(import.meta.dirname, isCompiled ? "assets" : "../..");

/** Returns an asset's bytes, given its path from the top of the project. */
export function readAsset(path: string): Buffer<ArrayBuffer> {
  const stored = readFileSync(join(top, path));
  return isCompiled ? (Bun.zstdDecompressSync(stored) as Buffer<ArrayBuffer>) : stored;
}

/** Returns the names in a folder of assets. */
export function listAssets(folder: string): string[] {
  return readdirSync(join(top, folder));
}

/** Where an asset is on the disk. That is undefined in the binary. */
export function assetOnDisk(path: string): string | undefined {
  return isCompiled ? undefined : join(top, path);
}

/** Calls `load` on first use only, so that a process compiles each wasm module once. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}
