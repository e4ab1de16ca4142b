// TEMPORARY: use roots.requireCarrying and roots.requireMovableFolder, and move filesMovedWith to commit, its one user.
import { join } from "node:path";
import { entriesIn } from "../../files/lookup.ts";
import { pathFrom } from "../../files/paths.ts";
import type { Pace } from "../../pace.ts";
import type { Call } from "../call.ts";
import type { Roots } from "./roots.ts";

export const checkCarried = (from: string, to: string, isFolder: boolean, { workspace, session }: Call): void =>
  workspace.roots.requireCarrying(from, to, isFolder, session);
export const checkFolderMove = (from: string, to: string, roots: Roots): void => roots.requireMovableFolder(from, to);

/** A diff of a larger folder's move would be far over any usual budget, so listing it would only slow the move. */
const MAX_LISTED_ENTRIES = 10_000;

/** All but the folders under `folder`, relative to it. Undefined if there are too many. */
export async function filesMovedWith(
  folder: string,
  pace: Pace,
  limit: number = MAX_LISTED_ENTRIES,
): Promise<Set<string> | undefined> {
  const files = new Set<string>();
  const folders = [folder];
  for (const [index, each] of folders.entries()) {
    for (const entry of entriesIn(each)) {
      const path = join(each, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else files.add(pathFrom(folder, path));
      if (files.size + folders.length > limit) return undefined;
    }
    await pace(index, folders.length);
  }
  return files;
}
