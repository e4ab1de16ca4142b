// Renaming that never overwrites.
import { renameSync } from "node:fs";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { tryExclusiveRename } from "../platform/file-system.ts";

export function alreadyExists(
  path: string,
  shown: string,
  nextStep = "Choose another name, or delete it first.",
): ToolError {
  return new ToolError("already_exists", `${shown} exists already. ${nextStep}`, { path });
}

/** Two spellings of one name, on a file system that ignores letter case. */
export function isSameEntry(a: string, b: string): boolean {
  if (a.toLowerCase() !== b.toLowerCase()) return false;
  const [first, second] = [lstatIfPresent(a), lstatIfPresent(b)];
  return (
    !!first && first.ino === second?.ino && first.dev === second.dev && (first.isDirectory() || first.nlink === 1n)
  );
}

/** Where the system cannot check and rename in one step, this checks first. */
export function renameWithoutOverwriting(from: string, to: string): void {
  if (tryExclusiveRename(from, to)) return;
  if (lstatIfPresent(to) && !isSameEntry(from, to)) throw alreadyExists(to, to);
  renameSync(from, to);
}
