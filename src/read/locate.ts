import type { BigIntStats } from "node:fs";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { ToolError } from "../errors.ts";
import { isImage } from "../formats/list.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import { lookAlike, notFound } from "../workspace/look-alikes.ts";
import { openFile, requireRegularFile } from "../workspace/open-file.ts";
import { isWithin, lstatIfPresent, realPath, schemeOf } from "../workspace/paths.ts";
import type { Roots } from "../workspace/roots.ts";
import { possibleSplits, splitAfterFile } from "../workspace/suffix.ts";
import { type Located, schemeNamed } from "./schemes.ts";

export interface LocatedFolder {
  folder: string;
  notes: string[];
}

interface Named {
  path: string;
  suffix: string;
  notes: string[];
  /** What is at `path` itself, where that has been looked up. */
  stats?: BigIntStats;
}

/** An exact name wins, then a file with a suffix, then a look-alike of either. */
function interpret(input: string, roots: Roots): Named {
  const exact = roots.absolute(input);
  const stats = lstatIfPresent(exact);
  if (stats) return { path: exact, suffix: "", notes: [], stats };
  const split = splitAfterFile(input, (path) => roots.absolute(path));
  if (split) return { path: roots.absolute(split[0]), suffix: split[1], notes: [] };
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

/** Screenshots land in the temporary folder, and people paste their paths. */
function temporaryImage(path: string, roots: Roots): string | undefined {
  const real = realPath(path);
  if (roots.canRead(real) || !isWithin(realPath(tmpdir()), real) || !lstatIfPresent(real)?.isFile()) return undefined;
  const file = openFile(real);
  try {
    return isImage(file.bytes.read(0, HEAD_BYTES)) && !roots.deniesByName(real) ? real : undefined;
  } finally {
    file.close();
  }
}

/** Finds a local file or folder within `roots`. The caller closes the file. */
export function locateIn(roots: Roots, input: string): Located | LocatedFolder {
  const { path, suffix, notes, stats: known } = interpret(input, roots);
  let real: string | undefined;
  try {
    real = roots.forReading(path);
  } catch (error) {
    if (error instanceof ToolError && error.code === "outside_roots") real = temporaryImage(path, roots);
    if (!real) throw error;
  }
  const stats = (real === path && known) || lstatIfPresent(real);
  if (!stats) throw notFound(real, roots);
  if (stats.isDirectory()) return { folder: real, notes };
  requireRegularFile(stats, roots.show(real));
  const file = openFile(real);
  const resource = { path: real, name: basename(real), bytes: file.bytes, revision: file.revision, file };
  return { resource, suffix, notes };
}

/** Runs `use` on what a path or address leads to, or on the last file if there is neither. */
export async function withLocation<T>(
  input: string | undefined,
  call: Call,
  use: (located: Located | LocatedFolder) => Promise<T>,
): Promise<T> {
  const { workspace } = call;
  const address = input ?? lastAddress(call);
  const scheme = schemeOf(address);
  const located = scheme
    ? await schemeNamed(scheme, workspace).open(address, call)
    : locateIn(workspace.roots, address);
  try {
    return await use(located);
  } finally {
    if ("resource" in located) located.resource.file?.close();
  }
}

function lastAddress({ workspace: { session } }: Call): string {
  if (session.lastFile) return session.lastFile.path + session.lastFile.inner;
  const cause = session.stateless ? "This server keeps no last file (--stateless)" : "No file has been read yet";
  throw new ToolError("no_last_file", `${cause}. Pass file_path.`);
}
