import { type BigIntStats, readFileSync, readlinkSync } from "node:fs";
import { MIB } from "../limits.ts";
import { codecFor } from "../text/encoding.ts";
import { lineStartAt } from "../text/newlines.ts";
import { lstatIfPresent } from "./lookup.ts";
import { holdsExactly, openFile, requireRegularFile } from "./open-file.ts";
import { type Revised, reviseBytes, reviseStats } from "./revision.ts";

/** What a file that replaces this one must keep. */
export interface Inode {
  uid: number;
  gid: number;
  links: number;
}

export interface FileEntry extends Revised {
  readonly type: "file";
  /** Undefined for a file too large to edit. */
  readonly bytes: Buffer | undefined;
  /** Permission bits. Undefined leaves them as they are, or to the umask for a new file. */
  readonly mode: number | undefined;
  /** Present if this was read from the disk. */
  readonly inode?: Inode;
}

/** What a path holds, before or after a change. */
export type Entry =
  | FileEntry
  | { readonly type: "absent" }
  | { readonly type: "folder"; readonly mode: number }
  | { readonly type: "symlink"; readonly target: string };

export const ABSENT: Entry = { type: "absent" };

export function fileEntry(bytes: Buffer, mode?: number): FileEntry {
  return { type: "file", bytes, mode, ...reviseBytes(bytes) };
}

function permissionsOf(stats: BigIntStats): number {
  return Number(stats.mode) & 0o7777;
}

export function readEntry(path: string, shown: string): Entry {
  const found = lstatIfPresent(path);
  if (!found) return ABSENT;
  if (found.isDirectory()) return { type: "folder", mode: permissionsOf(found) };
  if (found.isSymbolicLink()) return { type: "symlink", target: readlinkSync(path) };
  requireRegularFile(found, path, shown);
  const { bytes, stats, revision, fullRevision, close } = openFile(path);
  close();
  const inode = { uid: Number(stats.uid), gid: Number(stats.gid), links: Number(stats.nlink) };
  return { type: "file", bytes: bytes.whole, mode: permissionsOf(stats), inode, revision, fullRevision };
}

/** Like `readEntry`, but with the bytes and the hash even of a file that is too large to edit. */
export function readWholeEntry(path: string): Entry {
  const entry = readEntry(path, path);
  return entry.type === "file" && !entry.bytes ? { ...entry, ...fileEntry(readFileSync(path), entry.mode) } : entry;
}

export function revisionOf(entry: Entry): string | null {
  return entry.type === "file" ? entry.revision : null;
}

export function bytesOf(entry: Entry): Buffer | undefined {
  return entry.type === "file" ? entry.bytes : undefined;
}

export function isTooLargeToEdit(entry: Entry): boolean {
  return entry.type === "file" && !entry.bytes;
}

/** Two entries have the same identity exactly when they have the same content. */
export function identityOf(entry: Entry): string {
  if (entry.type === "file") return entry.revision;
  return entry.type === "symlink" ? `symlink:${entry.target}` : entry.type;
}

/** Other programs take no lock, so this is asked once more just before a file is replaced or deleted. */
export function isStillOnDisk(path: string, { bytes, revision }: FileEntry, stats = lstatIfPresent(path)): boolean {
  if (!stats?.isFile()) return false;
  if (!bytes) return reviseStats(stats).revision === revision;
  return Number(stats.size) === bytes.length && holdsExactly(path, bytes);
}

/** A file's bytes. Of a large file, only enough whole lines to tell its BOM, encoding and line endings. */
export function sampleOf(path: string, file: FileEntry): Buffer {
  if (file.bytes) return file.bytes;
  const { bytes, close } = openFile(path);
  try {
    const head = bytes.read(0, MIB);
    return head.subarray(0, lineStartAt(head, head.length, codecFor(head)) || head.length);
  } finally {
    close();
  }
}

export function otherNamesOf(entry: Entry): number {
  return entry.type === "file" ? (entry.inode?.links ?? 1) - 1 : 0;
}

/**
 * A change to a file with several names goes to all of them, as its user means it to. An installed package is the
 * exception: pnpm, Bun and uv link its files to a store that every project on the machine shares.
 */
export function isInPackage(...paths: string[]): boolean {
  return paths.some((path) => /[\\/](node_modules|site-packages)[\\/]/.test(path));
}
