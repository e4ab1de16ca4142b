import { type BigIntStats, readFileSync, readlinkSync } from "node:fs";
import { ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import type { Pace } from "../pace.ts";
import { createHasher } from "../platform/hash.ts";
import { codecFor } from "../text/encoding.ts";
import { lineStartAt } from "../text/newlines.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { lstatIfPresent, orNothing, realPathOfEntry } from "./lookup.ts";
import { holdsExactly, openFile, requireRegularFile } from "./open-file.ts";
import { type Revised, reviseBytes, reviseHash, reviseStats } from "./revision.ts";

/** What a file that replaces this one must keep. */
export interface Inode {
  uid: number;
  gid: number;
  links: number;
  /** Tells of a write to the file. Unlike its revision, this stays when another of its names goes. */
  state?: string;
}

/** A content that is read a piece at a time, and only when it is needed. */
export interface Stored {
  readonly size: number;
  pieces(): Iterable<Buffer>;
}

export interface FileEntry extends Revised {
  readonly type: "file";
  /** Undefined for a file too large to edit, or one that is left where it is stored. */
  readonly bytes: Buffer | undefined;
  /** Reads the content of a file that has no `bytes`, if it can be had. */
  readonly stored?: Stored;
  /** Permission bits. Undefined leaves them as they are, or to the umask for a new file. */
  readonly mode: number | undefined;
  /** Set if this was a secret when the history copied it. It stays one, even if git tracks that path by now. */
  readonly wasSecret?: boolean;
  /** Present if this was read from the disk. */
  readonly inode?: Inode;
}

/** What a path holds, before or after a change. */
export type Entry =
  | FileEntry
  | { readonly type: "absent" }
  | { readonly type: "folder"; readonly mode: number; readonly inode?: Inode }
  | { readonly type: "symlink"; readonly target: string };

export const ABSENT: Entry = { type: "absent" };
/** Stands for a file whose content has not been read. */
export const UNREAD_FILE: Entry = { type: "file", bytes: undefined, mode: undefined, revision: "", fullRevision: "" };

export function fileEntry(bytes: Buffer, mode?: number): FileEntry {
  return { type: "file", bytes, mode, ...reviseBytes(bytes) };
}

function permissionsOf(stats: BigIntStats): number {
  return Number(stats.mode) & 0o7777;
}

function stateOf({ ino, size, mtimeNs }: BigIntStats): string {
  return `${ino} ${size} ${mtimeNs}`;
}

function inodeOf(stats: BigIntStats): Inode {
  return { uid: Number(stats.uid), gid: Number(stats.gid), links: Number(stats.nlink), state: stateOf(stats) };
}

/** With `leaveOnDisk`, a file of any size is treated as one that is too large to edit. */
export function readEntry(path: string, shown: string, leaveOnDisk = false): Entry {
  const found = lstatIfPresent(path);
  if (!found) return ABSENT;
  if (found.isDirectory()) return { type: "folder", mode: permissionsOf(found), inode: inodeOf(found) };
  if (found.isSymbolicLink()) return { type: "symlink", target: readlinkSync(path) };
  requireRegularFile(found, path, shown);
  const opened = leaveOnDisk ? undefined : openFile(path);
  opened?.close();
  const [stats, bytes] = [opened?.stats ?? found, opened?.bytes.whole];
  const { revision, fullRevision } = opened ?? reviseStats(stats);
  const inode = inodeOf(stats);
  const stored = bytes ? undefined : { size: Number(stats.size), pieces: () => piecesOnDisk(path, revision) };
  return { type: "file", bytes, stored, mode: permissionsOf(stats), inode, revision, fullRevision };
}

/** What is at a real path now. Nothing is, if a folder above it has become a symlink. Undefined if it cannot be read. */
export function entryNow(path: string): Entry | undefined {
  return orNothing(() => (realPathOfEntry(path) === path ? readEntry(path, path) : ABSENT));
}

/** The error for a path that is no longer what a change found there. */
export function changedMeanwhile(path: string, shown: string): ToolError {
  return new ToolError("stale_revision", `${shown} has changed meanwhile. Nothing was written. Try again.`, { path });
}

export const PIECE_BYTES: number = 4 * MIB;

function* piecesOfSource({ size, read }: ByteSource): Generator<Buffer> {
  for (let at = 0; at === 0 || at < size; at += PIECE_BYTES) yield read(at, PIECE_BYTES);
}

function* piecesOnDisk(path: string, revision: string): Generator<Buffer> {
  const { bytes, stats, close } = openFile(path);
  try {
    if (reviseStats(stats).revision !== revision) throw changedMeanwhile(path, path);
    yield* piecesOfSource(bytes);
  } finally {
    close();
  }
}

/** A file's content, in at least one piece. It must have `bytes`, or be `stored`. */
export function piecesOf({ bytes, stored }: Pick<FileEntry, "bytes" | "stored">): Iterable<Buffer> {
  return bytes ? piecesOfSource(memorySource(bytes)) : (stored as Stored).pieces();
}

export function sizeOf(entry: Entry): number {
  return entry.type === "file" ? (entry.bytes?.length ?? entry.stored?.size ?? 0) : 0;
}

/** The entry with its bytes, if they can be had and are not too many to edit. */
export function withBytes(entry: Entry): Entry {
  if (entry.type !== "file" || entry.bytes || !entry.stored || entry.stored.size > LIMITS.edit_bytes) return entry;
  return { ...entry, bytes: Buffer.concat([...entry.stored.pieces()]) };
}

/** The entry with a hash for its revision. A large file's revision comes from its times until it is read through. */
export async function withHash(entry: Entry, pace: Pace): Promise<Entry> {
  if (entry.type !== "file" || !entry.revision.startsWith("stat:") || !entry.stored) return entry;
  const hasher = createHasher("sha256");
  for (const piece of entry.stored.pieces()) {
    hasher.update(piece);
    await pace(0, 1);
  }
  return { ...entry, ...reviseHash(hasher.digest("hex")) };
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

export function modeOf(entry: Entry): number | undefined {
  return "mode" in entry ? entry.mode : undefined;
}

/** Whether two entries have the same content and mode. */
export function isSame(a: Entry, b: Entry): boolean {
  return identityOf(a) === identityOf(b) && modeOf(a) === modeOf(b);
}

/** Other programs take no lock, so this is asked once more just before a file is replaced or deleted. */
export function isStillOnDisk(
  path: string,
  { bytes, revision, inode }: FileEntry,
  stats = lstatIfPresent(path),
): boolean {
  if (!stats?.isFile()) return false;
  if (!bytes)
    return inode && inode.links > 1 ? stateOf(stats) === inode.state : reviseStats(stats).revision === revision;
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
