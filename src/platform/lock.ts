// Locks that every filewright process of a user meets, whatever its runtime or state folder, and that `kill -9` frees.
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { bindLibc } from "./libc.ts";
import { isLinux } from "./runtime.ts";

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

/** Windows and NFS cannot lock a folder. There one SQLite transaction, outside every root, stands for all paths. */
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

/** Locks all of these folders and files, or none, so that two processes never each hold what the other needs. */
export function tryLockAll(paths: string[]): Release | undefined {
  const held: Release[] = [];
  const release = (): void => {
    for (const each of held) each();
  };
  let hasUserLock = false;
  try {
    for (const path of paths) {
      let lock = tryFlock(path);
      if (lock === "unsupported") {
        if (hasUserLock) continue;
        hasUserLock = true;
        lock = tryUserLock();
      }
      if (lock === "busy") {
        release();
        return undefined;
      }
      held.push(lock);
    }
  } catch (error) {
    release();
    throw error;
  }
  return release;
}
