// Renames that lose nothing: they overwrite no file, and drop no write that another program makes at that moment.

import { type BigIntStats, lstatSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import { ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { temporaryIn } from "../files/paths.ts";
import { tryExchange, tryExclusiveRename } from "../platform/file-system.ts";
import { ReadLease } from "../platform/lease.ts";
import type { OtherWriters } from "./other-writers.ts";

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

/** Enough of a file's `stat` to notice a write. It leaves out the change time, which a rename alters. */
type State = Partial<Pick<BigIntStats, "ino" | "size" | "mtimeNs">>;

function stateOf(stats: BigIntStats | undefined, ino = stats?.ino): State {
  return { ino, size: stats?.size, mtimeNs: stats?.mtimeNs };
}

function hasState(path: string, { ino, size, mtimeNs }: State): boolean {
  const stats = lstatIfPresent(path);
  return stats?.ino === ino && stats?.size === size && stats?.mtimeNs === mtimeNs;
}

function isUntouched(path: string, state: State): boolean {
  using lease = new ReadLease(path);
  return hasState(path, state) && !lease.hasWriter;
}

/** A file that is to go gets a temporary name first, so that we can look at what we really took, and put it back. */
export class Displaced {
  constructor(
    readonly path: string,
    /** Where the file is now. */
    readonly temporary: string,
    private readonly state: State,
    /** Of the file that took its place, if one did. */
    private readonly replacementState: State | undefined,
  ) {}

  get hasReplacement(): boolean {
    return this.replacementState !== undefined;
  }

  /** A program that had just looked up the path may still have opened the file after we took it. */
  get isUntouched(): boolean {
    return isUntouched(this.temporary, this.state);
  }

  /**
   * Leaves the replacement under the temporary name. Returns false if another program has written to the path meanwhile,
   * and throws if it has written to both files.
   */
  putBack(): boolean {
    if (this.#tryPutBack()) return true;
    if (this.isUntouched) return false;
    const kept = this.temporary.replace(/tmp$/, "kept");
    renameSync(this.temporary, kept);
    const message = `Another program wrote to ${this.path} both before and after it was changed. Its earlier write is in ${kept}; compare the two.`;
    throw new ToolError("io_error", message, { path: this.path, kept });
  }

  #tryPutBack(): boolean {
    const { path, temporary, replacementState } = this;
    if (replacementState === undefined) {
      if (lstatIfPresent(path)) return false;
      renameWithoutOverwriting(temporary, path);
      return true;
    }
    if (!isUntouched(path, replacementState) || !tryExchange(path, temporary)) return false;
    if (isUntouched(temporary, replacementState)) return true;
    tryExchange(path, temporary);
    return false;
  }
}

/**
 * Takes the file at `path` away, and puts the temporary file `replacement` there if one is given. `checkUnchanged` runs
 * while writers are held off. The result is "busy" if a writer got in the way, and then nothing has changed. It is
 * "overwritten" if the file system cannot swap two files, so that the old one is gone.
 */
export function displace(
  path: string,
  replacement: string | undefined,
  writers: OtherWriters,
  checkUnchanged: (stats: BigIntStats | undefined) => void,
): Displaced | "busy" | "overwritten" {
  const replacementState = replacement ? stateOf(lstatSync(replacement, { bigint: true })) : undefined;
  const temporary = replacement ?? temporaryIn(dirname(path));
  using lease = new ReadLease(path);
  if (writers.hold(path, lease)) return "busy";
  const checked = lstatIfPresent(path);
  checkUnchanged(checked);
  if (lease.hasWriter) return "busy";
  if (!replacement) renameSync(path, temporary);
  else if (!tryExchange(path, temporary)) {
    renameSync(temporary, path);
    return "overwritten";
  }
  // On overlayfs, a rename may give the file another inode number.
  const state = stateOf(checked, (lease.stats() ?? checked)?.ino);
  const displaced = new Displaced(path, temporary, state, replacementState);
  if (hasState(temporary, state) && !lease.hasWriter) return displaced;
  // If it cannot go back, the other program has gone on to the new file and left this one alone.
  return displaced.putBack() ? "busy" : displaced;
}
