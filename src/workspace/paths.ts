import { type BigIntStats, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { systemCode, ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";

const LONGEST_PATH = 32_767;

/** Whether `path` is `folder` or lies under it, by whole components. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** `path` from `folder`, which holds it, with forward slashes. Empty for the folder itself. */
export function pathFrom(folder: string, path: string): string {
  return path.slice(folder.endsWith(sep) ? folder.length : folder.length + 1).replaceAll(sep, "/");
}

/** Where `path` is after the file or folder `from` has moved to `to`. */
export function afterMove(path: string, from: string, to: string): string {
  return isWithin(from, path) ? to + path.slice(from.length) : path;
}

export function moveKeys<T>(map: Map<string, T>, from: string, to: string): void {
  for (const [path, value] of [...map].filter(([path]) => isWithin(from, path))) {
    map.delete(path);
    map.set(afterMove(path, from, to), value);
  }
}

/** The `name` of `name://…`, but for `file://`, which is a path. */
export function schemeOf(input: string): string | undefined {
  const scheme = /^([a-z][a-z0-9+._-]+):\/\//i.exec(input)?.[1]?.toLowerCase();
  return scheme === "file" ? undefined : scheme;
}

function fromFileUrl(url: string): string {
  try {
    // What follows the path is a selector here, not a query.
    return fileURLToPath(url.replaceAll("?", "%3F").replaceAll("#", "%23"));
  } catch {
    throw new ToolError(
      "invalid_arguments",
      `${quoted(url)} is not a local file URL. Write it as file:///path/to/file.`,
    );
  }
}

/** A caller's path made absolute, with symlinks left as they are. */
export function absolutePath(input: string, base: string): string {
  const path = /^file:\/\//i.test(input) ? fromFileUrl(input) : input;
  if (path.includes("\0") || !path.isWellFormed() || path.length > LONGEST_PATH) {
    throw new ToolError(
      "invalid_arguments",
      `${quoted(input)} cannot be a path: it is too long, or holds a NUL or broken Unicode.`,
    );
  }
  const fromHome = path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`);
  return fromHome ? join(homedir(), path.slice(1)) : resolve(base, path);
}

export function isMissing(error: unknown): boolean {
  return ["ENOENT", "ENOTDIR", "ENAMETOOLONG"].includes(systemCode(error) ?? "");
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

/** None for a folder that is missing or may not be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** The real path of something that need not exist yet. A dangling symlink leads to where its target would be. */
export function realPath(path: string, hops = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
  }
  const real = realPathOfEntry(path, hops);
  if (!lstatIfPresent(real)?.isSymbolicLink()) return real;
  if (hops > 40) throw new ToolError("io_error", `Symlinks at ${quoted(path)} form a loop. Mend or delete one.`);
  return realPath(resolve(dirname(real), readlinkSync(real)), hops + 1);
}

/** As `realPath`, but a symlink in the last place stays itself. */
export function realPathOfEntry(path: string, hops = 0): string {
  return dirname(path) === path ? path : join(realPath(dirname(path), hops), basename(path));
}
