// File operations that node:fs lacks, or that differ between systems and runtimes.
import { accessSync, closeSync, constants, fstatSync, fsync, fsyncSync, openSync, writeSync } from "node:fs";
import { systemCode } from "../errors.ts";
import { MIB } from "../limits.ts";
import { bindLibc, cString } from "./libc.ts";
import { system } from "./system.ts";

export function writeAt(descriptor: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) {
    done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  }
}

/**
 * Flushes a file to disk. A small file is synced on this thread, which is faster. A large one would block other calls.
 */
export async function syncFile(descriptor: number, size: number): Promise<void> {
  if (size < MIB) return fsyncSync(descriptor);
  await new Promise<void>((resolve, reject) => fsync(descriptor, (error) => (error ? reject(error) : resolve())));
}

export const CANNOT_SYNC_FOLDER: string[] = ["EINVAL", "ENOTSUP", "EACCES"];

/** Makes a rename, creation or deletion in this folder durable. Windows and some file systems cannot sync a folder. */
export function syncFolder(folder: string): void {
  if (!system.canSyncFolders) return;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(folder, "r");
    fsyncSync(descriptor);
  } catch (error) {
    if (!CANNOT_SYNC_FOLDER.includes(systemCode(error) ?? "")) throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

const AT_FDCWD = -100;
/** RENAME_NOREPLACE on Linux, and RENAME_EXCL on macOS. */
const RENAME_EXCLUSIVE = system.atomicRename === "renameat2" ? 1 : 4;
/** RENAME_SWAP on macOS, with the same value. */
const RENAME_EXCHANGE = 2;

const linux = bindLibc({ renameat2: [["i32", "buffer", "i32", "buffer", "u32"], "i32"] });
const macos = bindLibc({ renamex_np: [["buffer", "buffer", "u32"], "i32"] });

function tryRename(from: string, to: string, flags: number): boolean {
  const status =
    system.atomicRename === "renameat2"
      ? linux()?.renameat2(AT_FDCWD, cString(from), AT_FDCWD, cString(to), flags)
      : macos()?.renamex_np(cString(from), cString(to), flags);
  return status === 0;
}

/**
 * Renames atomically unless `to` exists. Returns false if nothing was renamed, as when `to` exists or the file system
 * does not support such a rename.
 */
export function tryExclusiveRename(from: string, to: string): boolean {
  return tryRename(from, to, RENAME_EXCLUSIVE);
}

/** Swaps two files atomically. Returns false if nothing was swapped, as when the file system cannot do it. */
export function tryExchange(path: string, temporary: string): boolean {
  // In this order, watchers hear that `path` left and then arrived. In the other, they would take it for deleted.
  return tryRename(path, temporary, RENAME_EXCHANGE);
}

const SEEK_CUR = 1;
const seek = bindLibc({ lseek: [["i32", "i64", "i32"], "i64"] });

/** Adds bytes to the end of a file that others are appending to, and returns the position where they landed. */
export function appendAtomically(path: string, bytes: Buffer): number {
  const descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND | (constants.O_NOFOLLOW ?? 0));
  try {
    if (writeSync(descriptor, bytes) < bytes.length)
      throw Object.assign(new Error("The file cannot grow"), { code: "ENOSPC" });
    return Number(seek()?.lseek(descriptor, 0n, SEEK_CUR) ?? fstatSync(descriptor).size) - bytes.length;
  } finally {
    closeSync(descriptor);
  }
}

const FALLOC_FL_COLLAPSE_RANGE = 8;
const allocate = bindLibc({ fallocate: [["i32", "i32", "i64", "i64"], "i32"] }, system.canCollapseFiles);

/** Whether `tryCollapse` works on this file, as it does on ext4, XFS and F2FS. */
export function canCollapse(descriptor: number): boolean {
  const c = allocate();
  // One byte is no whole block, so this changes at most its times. A file system without the call gives another error.
  return !!c && c.fallocate(descriptor, FALLOC_FL_COLLAPSE_RANGE, 0n, 1n) !== 0 && c.failedWith("EINVAL");
}

/** Takes whole blocks out of the start of a file, in one step. Fails if nothing would be left. */
export function tryCollapse(descriptor: number, length: number): boolean {
  return allocate()?.fallocate(descriptor, FALLOC_FL_COLLAPSE_RANGE, 0n, BigInt(length)) === 0;
}

const fifos = bindLibc({ mkfifo: [["buffer", "u32"], "i32"] });

export function tryMakeFifo(path: string): boolean {
  return fifos()?.mkfifo(cString(path), 0o600) === 0;
}

const MFD_CLOEXEC = 1;
const memoryFiles = bindLibc({ memfd_create: [["buffer", "u32"], "i32"] }, system.hasMemoryFiles);

/** Returns the descriptor of a new file in memory, which needs no folder and leaves nothing behind. */
export function tryOpenMemoryFile(label: string): number | undefined {
  const descriptor = memoryFiles()?.memfd_create(cString(label), MFD_CLOEXEC) ?? -1;
  return descriptor < 0 ? undefined : descriptor;
}

const access = bindLibc({ access: [["buffer", "i32"], "i32"] });

/** Calls libc's `access` where possible, because Deno's checks only the mode bits and ignores root, groups and ACLs. */
export function hasPermission(action: "read" | "write", path: string): boolean {
  const mode = action === "read" ? constants.R_OK : constants.W_OK;
  const libc = access();
  if (libc) return libc.access(cString(path), mode) === 0;
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
