// What is at a path, without opening it.
import {
  type BigIntStats,
  type Dirent,
  lstatSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { systemCode, ToolError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import { homeFolder } from "../platform/home.ts";
import { system } from "../platform/system.ts";
import { quoted } from "../text/wording.ts";
import { pathFrom } from "./paths.ts";

export type { Stats };

const MAX_SYMLINK_HOPS = 40;

export function isMissing(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(systemCode(error) ?? "");
}

/** For a look at the disk that finds nothing if it fails, as it does without permission or in a loop of symlinks. */
export function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** What is at `path` itself, not following a symlink. */
export function lstatIfPresent(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    // Nothing can be under a loop of symlinks.
    if (isMissing(error) || systemCode(error) === "ELOOP") return undefined;
    throw error;
  }
}

/** The folders that must be made before `path` can be, outermost first. */
export function missingFoldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path || lstatIfPresent(folder)?.isDirectory() ? [] : [...missingFoldersAbove(folder), folder];
}

/** For a caller that skips a path which is gone or may not be looked at. */
export function tryStat(path: string, { follow = false } = {}): Stats | undefined {
  return orNothing(() => (follow ? statSync : lstatSync)(path, { throwIfNoEntry: false }));
}

/** Whether something is there, following symlinks. */
export function exists(path: string): boolean {
  return tryStat(path, { follow: true }) !== undefined;
}

const NOT_LISTABLE = ["ENOENT", "ENOTDIR", "ELOOP", "ENAMETOOLONG", "EACCES", "EPERM"];

/** The entries of a folder. One that is missing or may not be read has none. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (NOT_LISTABLE.includes(systemCode(error) ?? "")) return [];
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  return entriesIn(folder).map(({ name }) => name);
}

/** Yields `top` and each folder under it that `enters` accepts, breadth first, with its entries. */
export function* foldersFrom(top: string, enters: (folder: string) => boolean): Generator<[string, Dirent[]]> {
  const folders = [top];
  for (const folder of folders) {
    if (!enters(folder)) continue;
    const children = entriesIn(folder);
    for (const child of children) if (child.isDirectory()) folders.push(join(folder, child.name));
    yield [folder, children];
  }
}

/** All but the folders under `folder`, relative to it. Undefined if there are more entries than `limit`. */
export async function filesInFolder(
  folder: string,
  pace: Pace,
  limit: number = Number.POSITIVE_INFINITY,
): Promise<string[] | undefined> {
  const files: string[] = [];
  const folders = [folder];
  for (const [index, each] of folders.entries()) {
    for (const entry of entriesIn(each)) {
      const path = join(each, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else files.push(pathFrom(folder, path));
      if (files.length + folders.length > limit) return undefined;
    }
    await pace(index, folders.length);
  }
  return files;
}

function systemRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (isMissing(error) && dirname(path) !== path) return undefined;
    throw error;
  }
}

/** The real path of something that need not exist yet. A dangling symlink leads to where its target would be. */
export function realPath(path: string, hops = 0): string {
  const answer = systemRealPath(path);
  if (answer !== undefined && (answer === path || dirname(path) === path)) return answer;
  // Bun opens the path and asks for the open file's name. That is another name if the file was saved by a rename in
  // between, so an answer that differs from the path is worked out again, one component at a time.
  const entry = realPathOfEntry(path, hops);
  const stats = lstatIfPresent(entry);
  if (!stats?.isSymbolicLink()) {
    const isTrueSpelling =
      system.namesIgnoreCase && stats && answer !== undefined && lstatIfPresent(answer)?.ino === stats.ino;
    return isTrueSpelling ? answer : entry;
  }
  if (hops > MAX_SYMLINK_HOPS)
    throw new ToolError("io_error", `Symlinks at ${quoted(path)} form a loop. Mend or delete one.`, { path });
  // `resolve` would cancel a `..` against the name before it, which may be a symlink.
  const target = readlinkSync(entry);
  return realPath(isAbsolute(target) ? target : dirname(entry) + sep + target, hops + 1);
}

/** Like `realPath`, but does not follow a symlink in the last component. */
export function realPathOfEntry(path: string, hops = 0): string {
  return dirname(path) === path ? path : join(realPath(dirname(path), hops), basename(path));
}

/** Whether a real path is `/` or the home folder. Either is a root only if the user names it on the command line. */
export function isTooWideForRoot(real: string): boolean {
  return dirname(real) === real || real === realPath(homeFolder());
}
