// Moves what cannot be renamed: anything between file systems, and a folder of an overlayfs's lower layer. The
// original goes only once the whole copy has its new name, and only as far as it is still what was copied.
import {
  type BigIntStats,
  chmodSync,
  lchownSync,
  linkSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { afterMove, temporaryIn } from "../files/paths.ts";
import { copyAttributes } from "../platform/attributes.ts";
import { hasPermission, syncFolder, tryMakeFifo } from "../platform/file-system.ts";
import { syncAll } from "../platform/many-files.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { OtherWriters } from "./other-writers.ts";
import { displace, renameWithoutOverwriting } from "./rename.ts";

/** Everything under a path, each folder before what it holds. */
type Tree = Map<string, BigIntStats>;

interface MoveContext {
  roots: Roots;
  writers: OtherWriters;
  pace(): Promise<void> | undefined;
}

const OWNER_ALL = 0o700;

async function listTree(top: string, { pace }: MoveContext): Promise<Tree> {
  const tree: Tree = new Map([[top, lstatSync(top, { bigint: true })]]);
  for (const [path, stats] of tree) {
    for (const name of stats.isDirectory() ? readdirSync(path) : []) {
      tree.set(join(path, name), lstatSync(join(path, name), { bigint: true }));
      await pace();
    }
  }
  return tree;
}

/** Refuses what could not be copied, or not be removed afterwards. */
async function checkMovable(tree: Tree, { roots, writers, pace }: MoveContext): Promise<void> {
  for (const [path, stats] of tree) {
    const refuse = (code: "unsupported" | "denied", why: string): ToolError =>
      new ToolError(code, `This move needs a copy, and ${roots.show(path)} ${why}. Nothing was changed.`, { path });
    const parent = tree.get(dirname(path));
    if (stats.isSocket() || stats.isBlockDevice() || stats.isCharacterDevice()) {
      throw refuse("unsupported", "is a socket or a device, which cannot be copied; remove it first");
    }
    if (stats.isDirectory() && stats.dev !== (parent ?? lstatSync(dirname(path), { bigint: true })).dev) {
      throw refuse("unsupported", "is a mount point; unmount it first");
    }
    // A read-only folder of our own moves as it would by a rename.
    if (!hasPermission("write", dirname(path)) && Number(parent?.uid) !== process.getuid?.()) {
      throw refuse("denied", "could not be removed afterwards; make its folder writable first");
    }
    if (stats.isFile() && !(await writers.waitFor(path))) throw writers.stillOpenError(path, roots.show(path));
    await pace();
  }
}

/** The owner and the attributes are kept as far as we may, and as the other file system can hold them. */
function copyMetadata(original: string, stats: BigIntStats, copy: string): void {
  try {
    lchownSync(copy, Number(stats.uid), Number(stats.gid));
  } catch {}
  copyAttributes(original, copy);
  if (!stats.isSymbolicLink()) chmodSync(copy, Number(stats.mode) & 0o7777);
  lutimesSync(copy, Number(stats.atimeNs) / 1e9, Number(stats.mtimeNs) / 1e9);
}

async function copyTree(tree: Tree, copyOf: (path: string) => string, { pace }: MoveContext): Promise<void> {
  const [files, folders]: [string[], string[]] = [[], []];
  const copiesByInode = new Map<string, string>();
  for (const [path, stats] of tree) {
    const [copy, inode] = [copyOf(path), `${stats.dev} ${stats.ino}`];
    const twin = stats.nlink > 1n && copiesByInode.get(inode);
    if (stats.isDirectory()) {
      mkdirSync(copy, OWNER_ALL);
      folders.push(copy);
    } else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(path), copy);
    else if (stats.isFIFO()) {
      if (!tryMakeFifo(copy))
        throw new ToolError("unsupported", `The FIFO ${path} cannot be made at the destination. Nothing was changed.`, {
          path,
        });
    } else if (twin) linkSync(twin, copy);
    else {
      await copyFile(path, copy);
      copiesByInode.set(inode, copy);
      files.push(copy);
    }
    await pace();
  }
  // Innermost first, since a folder may become read-only.
  for (const [path, stats] of [...tree].reverse()) {
    copyMetadata(path, stats, copyOf(path));
    await pace();
  }
  await syncAll(files, folders);
}

/** A folder's time changes with its list of names. */
function isAsListed(path: string, listed: BigIntStats): boolean {
  const now = lstatIfPresent(path);
  return (
    now?.mtimeNs === listed.mtimeNs &&
    now.size === listed.size &&
    now.mode === listed.mode &&
    (now.ino === listed.ino || listed.nlink > 1n)
  );
}

function changedError(path: string, roots: Roots): ToolError {
  const message = `This move needs a copy, and another program changed ${roots.show(path)} meanwhile. Nothing was changed. Try again once it has finished.`;
  return new ToolError("io_error", message, { path });
}

function removeCopy(copy: string): void {
  if (lstatIfPresent(copy)?.isDirectory()) {
    chmodSync(copy, OWNER_ALL);
    for (const name of readdirSync(copy)) removeCopy(join(copy, name));
    rmdirSync(copy);
  } else rmSync(copy, { force: true });
}

/** Throws unless the entry was still as it was copied, and is now gone. */
function removeOriginal(path: string, stats: BigIntStats, { roots, writers }: MoveContext): void {
  if (stats.isDirectory()) return rmdirSync(path);
  const checkUnchanged = (): void => {
    if (!isAsListed(path, stats)) throw changedError(path, roots);
  };
  if (!stats.isFile()) {
    checkUnchanged();
    return unlinkSync(path);
  }
  const displaced = displace(path, undefined, writers, checkUnchanged);
  if (typeof displaced === "string") throw changedError(path, roots);
  if (displaced.isUntouched) return unlinkSync(displaced.temporary);
  displaced.putBack();
  throw changedError(path, roots);
}

async function removeOriginalFolder(tree: Tree, context: MoveContext): Promise<void> {
  const readOnly = [...tree].filter(([path, stats]) => stats.isDirectory() && !hasPermission("write", path));
  // Whatever fails here stays where it is, and the caller says so.
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch {}
  };
  for (const [path] of readOnly) attempt(() => chmodSync(path, OWNER_ALL));
  for (const [path, stats] of [...tree].reverse()) {
    attempt(() => removeOriginal(path, stats, context));
    await context.pace();
  }
  for (const [path, { mode }] of readOnly) attempt(() => chmodSync(path, Number(mode) & 0o7777));
}

/** Returns notes for the caller. If it throws, nothing has moved. */
export async function moveByCopying(from: string, to: string, context: MoveContext): Promise<string[]> {
  const { roots, pace } = context;
  await checkMovable(await listTree(from, context), context);
  // Listed again, since that may have waited for a writer to finish.
  const tree = await listTree(from, context);
  const top = tree.get(from) as BigIntStats;
  let copy = temporaryIn(dirname(to));
  try {
    await copyTree(tree, (path) => afterMove(path, from, copy), context);
    for (const [path, stats] of tree) {
      if (!isAsListed(path, stats)) throw changedError(path, roots);
      await pace();
    }
    renameWithoutOverwriting(copy, to);
    copy = to;
    syncFolder(dirname(to));
    if (!top.isDirectory()) {
      removeOriginal(from, top, context);
      return [];
    }
  } catch (error) {
    removeCopy(copy);
    throw error;
  }
  await removeOriginalFolder(tree, context);
  if (!lstatIfPresent(from)) return [];
  return [
    `${roots.show(from)} was copied whole, but is still there. It holds what another program wrote during the move, or what could not be removed. Compare that with ${roots.show(to)}.`,
  ];
}
