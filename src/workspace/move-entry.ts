import {
  chmodSync,
  closeSync,
  cpSync,
  fsyncSync,
  lchownSync,
  lstatSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { systemCode, ToolError } from "../errors.ts";
import { syncFolder } from "../platform/durability.ts";
import { randomHex } from "../platform/hash.ts";
import { tryExclusiveRename } from "../platform/rename.ts";
import { lstatIfPresent } from "./paths.ts";

export function alreadyExists(shown: string, nextStep = "Choose another name, or delete it first."): ToolError {
  return new ToolError("already_exists", `${shown} exists already. ${nextStep}`);
}

/** Two spellings of one name, on a file system that ignores letter case. */
export function isSameEntry(a: string, b: string): boolean {
  if (a.toLowerCase() !== b.toLowerCase()) return false;
  const [first, second] = [lstatIfPresent(a), lstatIfPresent(b)];
  return (
    !!first && first.ino === second?.ino && first.dev === second.dev && (first.isDirectory() || first.nlink === 1n)
  );
}

/** Where the system cannot do that in one step, it looks first. */
export function renameWithoutOverwriting(from: string, to: string): void {
  if (tryExclusiveRename(from, to)) return;
  if (lstatIfPresent(to) && !isSameEntry(from, to)) throw alreadyExists(to);
  renameSync(from, to);
}

/** Gives a fresh copy its originals' owners, where we may, and syncs it. */
function finishCopy(original: string, copy: string): void {
  const stats = lstatSync(original);
  if (stats.isDirectory()) for (const name of readdirSync(original)) finishCopy(join(original, name), join(copy, name));
  if (process.getuid?.() === 0) lchownSync(copy, stats.uid, stats.gid);
  if (stats.isSymbolicLink()) return;
  chmodSync(copy, stats.mode);
  if (stats.isDirectory()) return syncFolder(copy);
  const descriptor = openSync(copy, stats.mode & 0o200 ? "r+" : "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Between file systems, the original goes only once a whole copy has its new name. */
function copyThenRemove(from: string, to: string): void {
  const temporary = join(dirname(to), `.filewright-${randomHex(12)}.tmp`);
  try {
    cpSync(from, temporary, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
    finishCopy(from, temporary);
    renameWithoutOverwriting(temporary, to);
  } catch (error) {
    rmSync(temporary, { recursive: true, force: true });
    throw error;
  }
  syncFolder(dirname(to));
  rmSync(from, { recursive: true });
}

export function moveEntry(from: string, to: string): void {
  try {
    renameWithoutOverwriting(from, to);
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    copyThenRemove(from, to);
  }
}
