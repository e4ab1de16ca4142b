import { join } from "node:path";
import { ToolError } from "../../errors.ts";
import { entriesIn } from "../../files/lookup.ts";
import { isWithin, pathFrom } from "../../files/paths.ts";
import type { Pace } from "../../pace.ts";
import type { Call } from "../call.ts";
import { refusal } from "./refusal.ts";
import type { Roots } from "./roots.ts";

/** Refuses to move a folder or a symlink if the policy forbids that. The error names nothing that is in it. */
export function checkCarried(from: string, to: string, isFolder: boolean, { workspace, session }: Call): void {
  const { roots } = workspace;
  const rule = roots.policy.ruleAgainstMoving(from, to, isFolder, session);
  if (!rule) return;
  throw refusal(`${roots.show(from)} cannot move to ${roots.show(to)}: that would touch a path which`, rule).about(
    from,
  );
}

/** Refuses to move a folder that holds a root, or to move it into itself. */
export function checkFolderMove(from: string, to: string, roots: Roots): void {
  roots.refuseIfHoldsBoundary(from);
  if (from !== to && isWithin(from, to)) {
    throw new ToolError(
      "invalid_arguments",
      `${roots.show(from)} cannot move into itself. Choose a destination outside it.`,
    );
  }
}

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
