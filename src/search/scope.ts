import { dirname } from "node:path";
import { ToolError } from "../errors.ts";
import { may } from "../platform/permissions.ts";
import { lookAlike, notFound } from "../workspace/look-alikes.ts";
import { requireRegularFile } from "../workspace/open-file.ts";
import { isWithin, lstatIfPresent } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Place } from "./survey.ts";

/** A real path that a search covers: a folder to walk, or one file named outright. */
export interface Scope extends Place {
  isFile: boolean;
  /** How the caller named it, from the first root, if that was through a symlink. */
  link?: string;
}

function placeOf(folder: string, { settings }: Workspace): Place {
  const holders = settings.roots.filter((root) => isWithin(root, folder));
  return { root: holders.sort((a, b) => a.length - b.length)[0] ?? folder, path: folder };
}

function scopeOf(input: string, workspace: Workspace, notes: string[]): Scope {
  const { roots } = workspace;
  const exact = roots.absolute(input);
  const named = lookAlike(exact) ?? exact;
  const path = roots.forReading(named);
  const stats = lstatIfPresent(path);
  if (!stats) throw notFound(path, roots);
  if (named !== exact) notes.push(`Nothing has that exact name, so this is its look-alike ${roots.show(named)}.`);
  const isFile = !stats.isDirectory();
  if (isFile) requireRegularFile(stats, roots.show(path));
  if (!may("read", path))
    throw new ToolError("denied", `${roots.show(path)} may not be read. Check its permissions.`, { path });
  const link = named === path ? undefined : roots.relative(named);
  return { ...placeOf(isFile ? dirname(path) : path, workspace), path, isFile, link };
}

/** With no path given, a search covers every root. */
export function scopesOf(input: string | undefined, workspace: Workspace, notes: string[]): Scope[] {
  const outermost = (root: string): boolean => placeOf(root, workspace).root === root;
  const inputs = input === undefined ? workspace.settings.roots.filter(outermost) : [input];
  return inputs.map((each) => scopeOf(each, workspace, notes));
}
