// The first step of a read: finds the file, folder or address that the caller named, and opens it.
import type { BigIntStats } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent, realPath } from "../files/lookup.ts";
import { openFile, requireRegularFile } from "../files/open-file.ts";
import { isWithin, schemeOf } from "../files/paths.ts";
import { isImage } from "../formats/registry.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { parseSelector, type Selector } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import { lookAlike, notFound } from "../workspace/paths/not-found.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { possibleSplits, splitAfterFile } from "../workspace/paths/suffix.ts";
import type { Session } from "../workspace/session/session.ts";
import { type Located, schemeNamed } from "./schemes.ts";

export interface LocatedFolder {
  folder: string;
  /** From a selector after the name. */
  mode?: Selector["mode"];
  notes: string[];
}

interface ParsedPath {
  path: string;
  suffix: string;
  notes: string[];
  /** The `lstat` of `path`, if it has already been taken. */
  stats?: BigIntStats;
}

/**
 * Splits the input into a path and a suffix such as `:10-20`. A file with exactly that name comes first, then a file
 * followed by a suffix. Failing those, both are tried again with look-alike characters allowed in the name.
 */
function parsePath(input: string, roots: Roots): ParsedPath {
  const exact = roots.absolute(input);
  const stats = lstatIfPresent(exact);
  if (stats) return { path: exact, suffix: "", notes: [], stats };
  const split = splitAfterFile(input, (path) => roots.absolute(path));
  if (split) return { path: roots.absolute(split[0]), suffix: split[1], notes: [] };
  const [, folder, mode = ""] = /^(.+)(:outline|:conflicts)$/s.exec(input) ?? [];
  if (folder && lstatIfPresent(roots.absolute(folder)))
    return { path: roots.absolute(folder), suffix: mode, notes: [] };
  for (const [path, suffix] of [[input, ""] as const, ...possibleSplits(input)]) {
    const real = lookAlike(roots.absolute(path));
    if (!real || (suffix && lstatIfPresent(real)?.isDirectory())) continue;
    return {
      path: real,
      suffix,
      notes: [`No file has that exact name, so this is its look-alike ${roots.show(real)}.`],
    };
  }
  return { path: exact, suffix: "", notes: [] };
}

/** An image in the temporary folder may be read from outside the roots, because people paste paths of screenshots. */
function temporaryImage(path: string, roots: Roots): string | undefined {
  const real = realPath(path);
  if (roots.canRead(real) || !isWithin(realPath(tmpdir()), real) || !lstatIfPresent(real)?.isFile()) return undefined;
  const file = openFile(real);
  try {
    return isImage(file.bytes.read(0, HEAD_BYTES)) && !roots.denies(join(roots.first, basename(real)), false)
      ? real
      : undefined;
  } finally {
    file.close();
  }
}

/** Finds a local file or folder within `roots`. The caller closes the file. */
export function locateIn(roots: Roots, input: string, session?: Session): Located | LocatedFolder {
  const { path, suffix, notes, stats: known } = parsePath(input, roots);
  let real: string | undefined;
  try {
    real = roots.forReading(path, session);
  } catch (error) {
    if (error instanceof ToolError && error.code === "outside_roots") real = temporaryImage(path, roots);
    if (!real) throw error;
  }
  const stats = (real === path && known) || lstatIfPresent(real);
  if (!stats) throw notFound(real, roots);
  if (stats.isDirectory()) return { folder: real, mode: parseSelector(suffix).mode, notes };
  requireRegularFile(stats, real, roots.show(real));
  const file = openFile(real);
  const resource = { path: real, name: basename(real), bytes: file.bytes, revision: file.revision, file };
  return { resource, suffix, notes };
}

/** Opens a path or address, runs `use` on it, and closes it. With no input, it opens the last file that was used. */
export async function withLocation<T>(
  input: string | undefined,
  call: Call,
  use: (located: Located | LocatedFolder) => Promise<T>,
): Promise<T> {
  const { workspace } = call;
  const address = input ?? lastAddress(call);
  const scheme = schemeOf(address);
  let located: Located | LocatedFolder | undefined;
  try {
    located = scheme
      ? await schemeNamed(scheme, workspace).open(address, call)
      : locateIn(workspace.roots, address, call.session);
    return await use(located);
  } catch (error) {
    throw workspace.roots.errorAbout(located && "resource" in located ? located.resource.path : address, error);
  } finally {
    if (located && "resource" in located) located.resource.file?.close();
  }
}

export function notAFileError({ folder }: LocatedFolder, call: Call): ToolError {
  return new ToolError(
    "unsupported",
    `${call.workspace.roots.show(folder)} is a folder. Name a file; list_files shows them.`,
  );
}

function lastAddress({ session }: Call): string {
  if (session.lastFile) return session.lastFile.path + session.lastFile.inner;
  const cause = session.stateless ? "This server keeps no last file (--stateless)" : "No file has been read yet";
  throw new ToolError("no_last_file", `${cause}. Pass file_path.`);
}
