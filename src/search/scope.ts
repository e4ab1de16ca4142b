// Turns a search's `path` argument into the real folders or the file to search, and checks that they may be read.
import { dirname } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { requireRegularFile } from "../files/open-file.ts";
import { isWithin } from "../files/paths.ts";
import { hasPermission } from "../platform/file-system.ts";
import type { Call } from "../workspace/call.ts";
import { lookAlike, notFound } from "../workspace/paths/not-found.ts";
import type { Access } from "../workspace/paths/policy.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { RootedPath } from "./walk.ts";

/** A real path that a search covers: a folder to walk, or a single file. */
export interface Scope extends RootedPath {
  isFile: boolean;
  /** The path as the caller wrote it, relative to the first root. It is present only if it leads through a symlink. */
  link?: string;
}

function withRoot(folder: string, { settings }: Workspace): RootedPath {
  const holders = settings.roots.filter((root) => isWithin(root, folder));
  return { root: holders.sort((a, b) => a.length - b.length)[0] ?? folder, path: folder };
}

function scopeOf(input: string, call: Call, notes: string[], access: Access): Scope {
  const { workspace } = call;
  const { roots } = workspace;
  const exact = roots.absolute(input);
  const named = lookAlike(exact) ?? exact;
  const path = roots.forReading(named, call.session, access);
  const stats = lstatIfPresent(path);
  if (!stats) throw notFound(path, roots);
  if (named !== exact) notes.push(`Nothing has that exact name, so this is its look-alike ${roots.show(named)}.`);
  const isFile = !stats.isDirectory();
  if (isFile) requireRegularFile(stats, path, roots.show(path));
  if (!hasPermission("read", path))
    throw new ToolError("denied", `${roots.show(path)} may not be read. Check its permissions.`, { path });
  const link = named === path ? undefined : roots.relative(named);
  return { ...withRoot(isFile ? dirname(path) : path, workspace), path, isFile, link };
}

/** With no path given, a search covers every root. */
export function scopesOf(input: string | undefined, call: Call, notes: string[], access: Access): Scope[] {
  const { workspace } = call;
  const outermost = (root: string): boolean => withRoot(root, workspace).root === root;
  // A host may go on offering a folder that has been deleted, which should not stop the search of the others.
  const present = (root: string): boolean => root === workspace.roots.first || lstatIfPresent(root) !== undefined;
  const inputs = input === undefined ? workspace.settings.roots.filter(outermost).filter(present) : [input];
  return inputs.map((each) => scopeOf(each, call, notes, access));
}
