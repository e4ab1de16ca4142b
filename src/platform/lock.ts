// Locks between processes. All of a user's filewright processes share them, whatever their runtime or state folder, and
// the system releases them when a process dies, even by `kill -9`.
import { closeSync, constants, mkdirSync, openSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { bindLibc } from "./libc.ts";
import { system } from "./system.ts";

export type Release = () => void;

const LOCK_EX = 2;
const LOCK_NB = 4;

const libc = bindLibc({ flock: [["i32", "i32"], "i32"] });

function tryOpen(path: string): number | undefined {
  try {
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return undefined;
  }
}

function tryFlock(path: string): Release | "busy" | "unsupported" {
  const c = libc();
  const descriptor = c && tryOpen(path);
  if (!c || descriptor === undefined) return "unsupported";
  if (c.flock(descriptor, LOCK_EX | LOCK_NB) === 0) return () => closeSync(descriptor);
  const isBusy = c.failedWith("EAGAIN");
  closeSync(descriptor);
  return isBusy ? "busy" : "unsupported";
}

/** A lock that works on every system: an exclusive SQLite transaction on an empty file. */
export class FileLock implements Disposable {
  readonly #database: DatabaseSync;
  #hasJournalMode = false;

  constructor(file: string) {
    this.#database = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file);
  }

  tryTake(): Release | undefined {
    const database = this.#database;
    if (database.isTransaction) return undefined;
    try {
      // Otherwise each transaction would create a journal file.
      if (!this.#hasJournalMode) database.exec("PRAGMA journal_mode = MEMORY");
      this.#hasJournalMode = true;
      database.exec("BEGIN EXCLUSIVE");
      return () => database.exec("ROLLBACK");
    } catch (error) {
      // Deno gives no error number.
      if (/database is locked/.test((error as Error).message)) return undefined;
      throw error;
    }
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}

/** The fallback for Windows and NFS, which cannot lock a folder. It is a single lock for all of this user's paths. */
function tryUserLock(): Release | "busy" {
  const folder = join(tmpdir(), `filewright-lock-${process.getuid?.() ?? userInfo().username}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  using opened = new DisposableStack();
  const lock = opened.use(new FileLock(join(folder, "lock")));
  if (!lock.tryTake()) return "busy";
  opened.move();
  return () => lock[Symbol.dispose]();
}

// A tree lock is one lock for a whole tree, for a change with more folders than descriptors to lock them with.
// It cannot be a `flock`, which already stands for a folder's own files. A folder cannot take an exclusive `fcntl` lock
// either, since that needs it open for writing. So the holder puts a shared one on the tree's top, and everyone who has
// locked a folder then looks for such a lock above it. Of two that race, at least one sees the other and backs off.
const F_OFD_GETLK = 36;
const F_OFD_SETLK = 37;
const F_RDLCK = 0;
const F_WRLCK = 1;
const F_UNLCK = 2;
const RLIMIT_NOFILE = 7;
/** The one byte that is locked. */
const OFFSET = 0x66_77_72_74;

const trees = bindLibc(
  { fcntl: [["i32", "i32", "buffer"], "i32"], getrlimit: [["i32", "buffer"], "i32"] },
  system.hasTreeLocks,
);

/** Returns the type that the call leaves in its `struct flock`, or undefined if it fails. */
function lockCall(descriptor: number, command: number, type: number): number | undefined {
  // As little-endian words: the type and whence, padding, the start, the length and the process.
  const request = Uint32Array.of(type, 0, OFFSET, 0, 1, 0, 0, 0);
  return trees()?.fcntl(descriptor, command, request) === 0 ? request[0] : undefined;
}

/** These paths and every folder above them. */
function withAncestors(paths: string[]): Set<string> {
  const all = new Set<string>();
  for (let path of paths) for (; !all.has(path); path = dirname(path)) all.add(path);
  return all;
}

/** How many paths one change may lock one by one: a quarter of our descriptors, where a tree lock can do the rest. */
function maxSeparateLocks(): number {
  const limits = Buffer.alloc(16);
  if (trees()?.getrlimit(RLIMIT_NOFILE, limits) !== 0) return Number.POSITIVE_INFINITY;
  return Math.floor(Number(limits.readBigUInt64LE(0)) / 4);
}

interface TreeLock {
  top: string;
  descriptor: number;
}

/** Locks the smallest tree that holds these paths. The caller closes the descriptor. */
function lockTree(paths: string[]): TreeLock | undefined {
  let top = dirname(paths[0] ?? "/");
  while (top !== "/" && !paths.every((path) => `${path}/`.startsWith(`${top}/`))) top = dirname(top);
  const descriptor = tryOpen(top);
  if (descriptor === undefined) return undefined;
  if (lockCall(descriptor, F_OFD_SETLK, F_RDLCK) !== undefined) return { top, descriptor };
  closeSync(descriptor);
  return undefined;
}

/** Whether a tree lock other than `own` covers any of these paths. */
function isInLockedTree(paths: string[], own: TreeLock | undefined): boolean {
  if (!system.hasTreeLocks) return false;
  return [...withAncestors(paths)].some((path) => {
    // A descriptor does not see its own lock.
    const descriptor = path === own?.top ? own.descriptor : tryOpen(path);
    if (descriptor === undefined) return false;
    const found = lockCall(descriptor, F_OFD_GETLK, F_WRLCK) ?? F_UNLCK;
    if (descriptor !== own?.descriptor) closeSync(descriptor);
    return found !== F_UNLCK;
  });
}

/** Locks all of these folders, or none of them, so that two processes cannot deadlock. */
export function tryLockAll(paths: string[]): Release | undefined {
  using held = new DisposableStack();
  const max = maxSeparateLocks();
  const tree = paths.length > max ? lockTree(paths) : undefined;
  if (tree) held.adopt(tree.descriptor, closeSync);
  let needsUserLock = false;
  for (const [index, path] of paths.entries()) {
    const lock = tryFlock(path);
    if (lock === "busy") return undefined;
    if (lock === "unsupported") needsUserLock = true;
    // Under a tree lock, it is enough to have seen that nobody else holds this one.
    else if (tree && index + 1 >= max) lock();
    else held.defer(lock);
  }
  if (needsUserLock) {
    const lock = tryUserLock();
    if (lock === "busy") return undefined;
    held.defer(lock);
  }
  if (isInLockedTree(paths, tree)) return undefined;
  const locks = held.move();
  return () => locks.dispose();
}
