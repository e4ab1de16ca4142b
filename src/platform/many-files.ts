// Syncs or deletes many files at once. Each of those waits for the disk, so one after another they take far longer.
import { close, closeSync, constants, openSync, statSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import pLimit from "p-limit";
import { systemCode } from "../errors.ts";
import { CANNOT_SYNC_FOLDER, syncFile, syncFolder } from "./file-system.ts";
import { orElse } from "./processes.ts";
import { isWindows } from "./runtime.ts";
import { fileSystemAt, system } from "./system.ts";

/** Up to this many are quicker on this thread. */
const FEW = 4;
/** From this many, one sync of their whole file system is quicker, though it also waits for other programs' writes. */
const MANY = 64;
const AT_ONCE = 16;

/** After a failure, it lets the rest finish before it throws. */
async function inParallel(paths: string[], work: (path: string) => Promise<void>): Promise<void> {
  const limit = pLimit(AT_ONCE);
  const outcomes = await Promise.allSettled(paths.map((path) => limit(work, path)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
}

/** Runs `syncfs` through `sync -f`, because calling it ourselves would block this thread. Returns whether that worked. */
async function trySyncFileSystems(folders: Set<string>): Promise<boolean> {
  const onePerDevice = [...new Map([...folders].map((folder) => [statSync(folder).dev, folder])).values()];
  // Elsewhere `syncfs` need not reach the disk.
  if (!onePerDevice.every((folder) => fileSystemAt(folder).isLocal)) return false;
  const { execFile } = await import("node:child_process");
  return new Promise((resolve) => execFile("/bin/sync", ["-f", ...onePerDevice], (error) => resolve(!error)));
}

async function syncPath(path: string, size = Number.POSITIVE_INFINITY): Promise<void> {
  const descriptor = openSync(path, isWindows ? "r+" : "r");
  try {
    await syncFile(descriptor, size);
  } finally {
    closeSync(descriptor);
  }
}

/** Flushes these files, and the lists of names in these folders. `size` is that of all the files together. */
export async function syncAll(files: string[], folders: string[], size?: number): Promise<void> {
  const count = files.length + folders.length;
  if (count <= FEW) {
    for (const file of files) await syncPath(file, size);
    for (const folder of folders) syncFolder(folder);
    return;
  }
  if (count >= MANY && (await trySyncFileSystems(new Set([...files.map((file) => dirname(file)), ...folders])))) return;
  await inParallel(files, syncPath);
  await inParallel(system.canSyncFolders ? folders : [], (folder) =>
    syncPath(folder).catch((error) => {
      if (!CANNOT_SYNC_FOLDER.includes(systemCode(error) ?? "")) throw error;
    }),
  );
}

/**
 * The name goes at once. Freeing the blocks can wait for the disk, and happens when the file is last closed, so that is
 * left to another thread. NFS and FUSE would keep a hidden name until then.
 */
function unlinkWithoutWaiting(file: string): void {
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const descriptor = orElse(() => (fileSystemAt(file).isLocal ? openSync(file, flags) : undefined), undefined);
  orElse(() => unlinkSync(file), undefined);
  if (descriptor !== undefined) close(descriptor, () => {});
}

/** Deletes files that are of no more use. One that is gone already, or will not go, is no failure. */
export async function discardAll(files: string[]): Promise<void> {
  if (files.length > FEW) {
    const { unlink } = await import("node:fs/promises");
    return inParallel(files, (file) => unlink(file).catch(() => {}));
  }
  for (const file of files) unlinkWithoutWaiting(file);
}
