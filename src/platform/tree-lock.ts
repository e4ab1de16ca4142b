// One lock for a whole tree of folders, for a change that has more folders than descriptors to lock them with.
//
// It cannot be a `flock`, which already stands for a folder's own files. A folder cannot take an exclusive `fcntl` lock
// either, since that needs it open for writing. So the holder puts a shared one on the tree's top, and everyone who has
// locked a folder then looks for such a lock above it. Of two that race, at least one sees the other and backs off.
import { closeSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { bindLibc } from "./libc.ts";
import { isLinux } from "./runtime.ts";

const F_OFD_GETLK = 36;
const F_OFD_SETLK = 37;
const F_RDLCK = 0;
const F_WRLCK = 1;
const F_UNLCK = 2;
const RLIMIT_NOFILE = 7;
/** The one byte that is locked. */
const OFFSET = 0x66_77_72_74;

const libc = bindLibc({ fcntl: [["i32", "i32", "buffer"], "i32"], getrlimit: [["i32", "buffer"], "i32"] });

/** Returns the type that the call leaves in its `struct flock`, or undefined if it fails. */
function lockCall(descriptor: number, command: number, type: number): number | undefined {
  // As little-endian words: the type and whence, padding, the start, the length and the process.
  const request = Uint32Array.of(type, 0, OFFSET, 0, 1, 0, 0, 0);
  return libc()?.fcntl(descriptor, command, request) === 0 ? request[0] : undefined;
}

function tryOpen(folder: string): number | undefined {
  try {
    return openSync(folder, "r");
  } catch {
    return undefined;
  }
}

/** These paths and every folder above them. */
function withAncestors(paths: string[]): Set<string> {
  const all = new Set<string>();
  for (let path of paths) for (; !all.has(path); path = dirname(path)) all.add(path);
  return all;
}

/** How many paths one change may lock one by one: a quarter of our descriptors, where a tree lock can do the rest. */
export function maxSeparateLocks(): number {
  const limits = Buffer.alloc(16);
  if (!isLinux || libc()?.getrlimit(RLIMIT_NOFILE, limits) !== 0) return Number.POSITIVE_INFINITY;
  return Math.floor(Number(limits.readBigUInt64LE(0)) / 4);
}

export interface TreeLock {
  top: string;
  descriptor: number;
}

/** Locks the smallest tree that holds these paths. The caller closes the descriptor. */
export function lockTree(paths: string[]): TreeLock | undefined {
  let top = dirname(paths[0] ?? "/");
  while (top !== "/" && !paths.every((path) => `${path}/`.startsWith(`${top}/`))) top = dirname(top);
  const descriptor = tryOpen(top);
  if (descriptor === undefined) return undefined;
  if (lockCall(descriptor, F_OFD_SETLK, F_RDLCK) !== undefined) return { top, descriptor };
  closeSync(descriptor);
  return undefined;
}

/** Whether a tree lock other than `own` covers any of these paths. */
export function isInLockedTree(paths: string[], own: TreeLock | undefined): boolean {
  if (!isLinux) return false;
  return [...withAncestors(paths)].some((path) => {
    // A descriptor does not see its own lock.
    const descriptor = path === own?.top ? own.descriptor : tryOpen(path);
    if (descriptor === undefined) return false;
    const found = lockCall(descriptor, F_OFD_GETLK, F_WRLCK) ?? F_UNLCK;
    if (descriptor !== own?.descriptor) closeSync(descriptor);
    return found !== F_UNLCK;
  });
}
