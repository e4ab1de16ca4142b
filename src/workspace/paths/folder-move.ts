import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../errors.ts";
import type { Pace } from "../../text/source.ts";
import { afterMove, entriesIn, isWithin, pathFrom } from "./paths.ts";
import type { Roots } from "./roots.ts";

/** A move must neither carry a denied file out from under its pattern, nor write one. */
function refuseIfHoldsDenied(folder: string, from: string, to: string, roots: Roots): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if ([path, afterMove(path, from, to)].some((each) => roots.denies(each, entry.isDirectory()))) {
      throw new ToolError(
        "denied",
        `Moving ${roots.show(from)} would touch paths that --deny puts off limits. Move its other files one by one.`,
      );
    }
    if (entry.isDirectory()) refuseIfHoldsDenied(path, from, to, roots);
  }
}

/** Refuses to move a folder that holds what the tools may not change, or to move it into itself. */
export function checkFolderMove(from: string, to: string, roots: Roots): void {
  roots.refuseIfHoldsBoundary(from);
  if (from !== to && isWithin(from, to)) {
    throw new ToolError(
      "invalid_arguments",
      `${roots.show(from)} cannot move into itself. Choose a destination outside it.`,
    );
  }
  if (roots.deniesAnything) refuseIfHoldsDenied(from, from, to, roots);
}

/** A diff of a larger folder's move would be far over any usual budget, so listing it would only slow the move. */
const MAX_LISTED_ENTRIES = 10_000;

/** All but the folders under `folder`, relative to it. Undefined if there are too many. */
export async function filesMovedWith(folder: string, pace: Pace): Promise<Set<string> | undefined> {
  const files = new Set<string>();
  const folders = [folder];
  for (const [index, each] of folders.entries()) {
    for (const entry of entriesIn(each)) {
      const path = join(each, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else files.add(pathFrom(folder, path));
      if (files.size + folders.length > MAX_LISTED_ENTRIES) return undefined;
    }
    await pace(index, folders.length);
  }
  return files;
}
