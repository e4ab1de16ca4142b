// Keeps the stores of all roots within one size on disk, and removes those that nobody uses.

import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { entriesIn, tryStat } from "../../files/lookup.ts";
import { MIB } from "../../limits.ts";
import { numberFromEnv } from "../../platform/runtime.ts";

const DEFAULT_MIB = 2048;
const MAX_UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

function pathsIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => join(folder, name));
}

function sizeOf(store: string): number {
  return pathsIn(store).reduce((sum, path) => sum + (tryStat(path)?.size ?? 0), 0);
}

function lastUseOf(store: string): number {
  return tryStat(store)?.mtimeMs ?? 0;
}

/** A process that has the store mapped can go on using it. */
export function removeStore(store: string): void {
  try {
    rmSync(store, { recursive: true, force: true });
  } catch {}
}

export function removeUnusedStores(parent: string): void {
  try {
    for (const store of pathsIn(parent)) if (Date.now() - lastUseOf(store) > MAX_UNUSED_MS) removeStore(store);
  } catch {
    // A state folder that cannot be listed must not fail a search.
  }
}

/** Removes other stores, least recently used first, until `bytes` more will fit. False if they never would. */
export function makeRoom(store: string, bytes: number): boolean {
  let room = numberFromEnv("FILEWRIGHT_INDEX_DISK_MIB", DEFAULT_MIB) * MIB - sizeOf(store) - bytes;
  if (room < 0) return false;
  const others = pathsIn(dirname(store)).filter((other) => other !== store);
  for (const other of others.sort((a, b) => lastUseOf(b) - lastUseOf(a))) {
    room -= sizeOf(other);
    if (room < 0) removeStore(other);
  }
  return true;
}
