// Locks between processes. All of a user's filewright processes share them, whatever their runtime or state folder, and
// the system releases them when a process dies, even by `kill -9`.
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { bindLibc } from "./libc.ts";
import { isLinux } from "./runtime.ts";
import { isInLockedTree, lockTree, maxSeparateLocks } from "./tree-lock.ts";

export type Release = () => void;

const LOCK_EX = 2;
const LOCK_NB = 4;
const EWOULDBLOCK = isLinux ? 11 : 35;
const SQLITE_BUSY = 5;

const libc = bindLibc({ flock: [["i32", "i32"], "i32"] });

function tryFlock(path: string): Release | "busy" | "unsupported" {
  const c = libc();
  if (!c) return "unsupported";
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return "unsupported";
  }
  if (c.flock(descriptor, LOCK_EX | LOCK_NB) === 0) return () => closeSync(descriptor);
  const errno = c.errno();
  closeSync(descriptor);
  return errno === EWOULDBLOCK ? "busy" : "unsupported";
}

/**
 * The fallback for Windows and NFS, which cannot lock a folder. It is a single lock for all of this user's paths: an
 * exclusive SQLite transaction on a file in the system's temporary folder.
 */
function tryUserLock(): Release | "busy" {
  const folder = join(tmpdir(), `filewright-lock-${process.getuid?.() ?? userInfo().username}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(join(folder, "lock"));
  try {
    database.exec("BEGIN EXCLUSIVE");
    return () => database.close();
  } catch (error) {
    database.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return "busy";
    throw error;
  }
}

/** Locks all of these folders, or none of them, so that two processes cannot deadlock. */
export function tryLockAll(paths: string[]): Release | undefined {
  const held: Release[] = [];
  const release = (): void => {
    for (const each of held) each();
  };
  let hasUserLock = false;
  try {
    const max = maxSeparateLocks();
    const tree = paths.length > max ? lockTree(paths) : undefined;
    if (tree) held.push(() => closeSync(tree.descriptor));
    for (const path of paths) {
      let lock = tryFlock(path);
      const isFlock = lock !== "unsupported";
      if (lock === "unsupported") {
        if (hasUserLock) continue;
        hasUserLock = true;
        lock = tryUserLock();
      }
      if (lock === "busy") {
        release();
        return undefined;
      }
      // Under a tree lock, it is enough to have seen that nobody else holds this one.
      if (tree && held.length >= max && isFlock) lock();
      else held.push(lock);
    }
    if (isInLockedTree(paths, tree)) {
      release();
      return undefined;
    }
  } catch (error) {
    release();
    throw error;
  }
  return release;
}
