import { type BigIntStats, type Dirent, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { systemCode, ToolError } from "../../errors.ts";
import { randomHex } from "../../platform/hash.ts";
import { homeFolder } from "../../platform/home.ts";
import { namesIgnoreCase } from "../../platform/runtime.ts";
import { quoted } from "../../text/wording.ts";

const MAX_PATH_LENGTH = 32_767;
/** No deeper path fits in Linux's `PATH_MAX`, and `realPath` takes a step for each folder. */
const MAX_PATH_DEPTH = 2048;
const MAX_SYMLINK_HOPS = 40;

/** Whether `path` is `folder` or lies under it, by whole components. */
export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** Whether a real path is `/` or the home folder. Either is a root only if the user names it on the command line. */
export function isTooWideForRoot(real: string): boolean {
  return dirname(real) === real || real === realPath(homeFolder());
}

/** `path` relative to `folder`, which must contain it, with forward slashes. It is empty for the folder itself. */
export function pathFrom(folder: string, path: string): string {
  const rest = path.slice(folder.endsWith(sep) ? folder.length : folder.length + 1);
  return sep === "/" ? rest : rest.replaceAll(sep, "/");
}

/** Where `path` is after the file or folder `from` has moved to `to`. */
export function afterMove(path: string, from: string, to: string): string {
  return isWithin(from, path) ? to + path.slice(from.length) : path;
}

/** Updates a map whose keys are paths after the file or folder `from` has moved to `to`. */
export function moveKeys<T>(map: Map<string, T>, from: string, to: string): void {
  for (const [path, value] of [...map].filter(([path]) => isWithin(from, path))) {
    map.delete(path);
    map.set(afterMove(path, from, to), value);
  }
}

/** The `name` in `name://…`. Returns undefined for a local path, and a `file://` URL counts as one. */
export function schemeOf(input: string): string | undefined {
  const scheme = /^([a-z][a-z0-9+._-]+):\/\//i.exec(input)?.[1]?.toLowerCase();
  return scheme === "file" ? undefined : scheme;
}

function fromFileUrl(url: string): string {
  try {
    // Here `?` and `#` belong to the name or its selector, so they must not start a query or a fragment.
    return fileURLToPath(url.replaceAll("?", "%3F").replaceAll("#", "%23"));
  } catch {
    throw new ToolError(
      "invalid_arguments",
      `${quoted(url)} is not a local file URL. Write it as file:///path/to/file.`,
      { path: url },
    );
  }
}

/** A caller's path made absolute, with symlinks left as they are. */
export function absolutePath(input: string, base: string): string {
  const path = /^file:\/\//i.test(input) ? fromFileUrl(input) : input;
  const isTooDeep = path.length > MAX_PATH_DEPTH && path.split(/[/\\]/, MAX_PATH_DEPTH + 1).length > MAX_PATH_DEPTH;
  if (path.includes("\0") || !path.isWellFormed() || path.length > MAX_PATH_LENGTH || isTooDeep) {
    throw new ToolError(
      "invalid_arguments",
      `${quoted(input)} cannot be a path: it is too long, or holds a NUL or broken Unicode.`,
      { path: input.slice(0, MAX_PATH_LENGTH) },
    );
  }
  const fromHome = path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`);
  return fromHome ? join(homeFolder(), path.slice(1)) : resolve(base, path);
}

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
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** The folders that must be made before `path` can be, outermost first. */
export function missingFoldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path || lstatIfPresent(folder)?.isDirectory() ? [] : [...missingFoldersAbove(folder), folder];
}

export const TEMPORARY_NAME: RegExp = /^\.filewright-[0-9a-f]{12}\.tmp$/;

export function temporaryIn(folder: string): string {
  return join(folder, `.filewright-${randomHex(12)}.tmp`);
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
      namesIgnoreCase && stats && answer !== undefined && lstatIfPresent(answer)?.ino === stats.ino;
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
