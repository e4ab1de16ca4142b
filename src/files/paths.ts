import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { ToolError } from "../errors.ts";
import { randomHex } from "../platform/hash.ts";
import { homeFolder } from "../platform/home.ts";
import { quoted } from "../text/wording.ts";

const MAX_PATH_LENGTH = 32_767;
/** No deeper path fits in Linux's `PATH_MAX`, and `realPath` takes a step for each folder. */
const MAX_PATH_DEPTH = 2048;

/** Whether `path` is `folder` or lies under it, by whole components. */
export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** Returns a test of whether a path is at or under any of `tops`. */
export function withinAny(tops: Pick<ReadonlySet<string>, "has">): (path: string) => boolean {
  const test = (path: string): boolean => tops.has(path) || (path !== dirname(path) && test(dirname(path)));
  return test;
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

export const TEMPORARY_NAME: RegExp = /^\.filewright-[0-9a-f]{12}\.tmp$/;

export function temporaryIn(folder: string): string {
  return join(folder, `.filewright-${randomHex(12)}.tmp`);
}

/** From the nearest. */
export function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}
