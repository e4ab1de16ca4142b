// Makes staged changes on disk: all of them, or after a failure none.
import { mkdirSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { systemCode, ToolError, toToolError } from "../errors.ts";
import { syncFolder } from "../platform/durability.ts";
import { staleRevision } from "./basis.ts";
import type { Call } from "./call.ts";
import { type Entry, identityOf, isStillOnDisk, readEntry } from "./entry.ts";
import { moveEntry } from "./move-entry.ts";
import { lstatIfPresent, realPathOfEntry } from "./paths.ts";
import { Recovery } from "./recovery.ts";
import type { Change } from "./stage.ts";
import { createFile, replaceFile } from "./write-file.ts";

export function changesMode({ before, after }: Change): boolean {
  return before.type === "file" && after.type === "file" && (after.mode ?? before.mode) !== before.mode;
}

export function changesContent(change: Change): boolean {
  return identityOf(change.before) !== identityOf(change.after) || changesMode(change);
}

/** Removes those that are still empty, innermost first. */
export function removeFolders(folders: string[]): void {
  try {
    for (const folder of folders.toReversed()) rmdirSync(folder);
  } catch {}
}

class Performance {
  readonly madeFolders = new Map<Change, string[]>();
  readonly touchedFolders = new Set<string>();
  readonly recovery: Recovery;
  readonly #reversals: (() => unknown)[] = [];
  #damaged = false;

  constructor(
    changes: Change[],
    private readonly call: Call,
  ) {
    this.recovery = new Recovery(call.workspace, changes);
  }

  async make(change: Change): Promise<void> {
    const { origin, path, before, after } = change;
    // The paths were checked when they were real ones. A symlink put in since could lead anywhere.
    const diverted = [...new Set([origin, path])].find((each) => realPathOfEntry(each) !== each);
    if (diverted)
      throw new ToolError(
        "denied",
        `A symlink has appeared on the way to ${diverted}. Nothing was changed; try again.`,
      );
    if (after.type !== "absent" && (before.type === "absent" || origin !== path)) this.#makeFolders(change);
    this.touchedFolders.add(dirname(origin)).add(dirname(path));
    if (origin !== path && before.type !== "absent") {
      moveEntry(origin, path);
      this.#reversals.push(() => moveEntry(path, origin));
    }
    if (!changesContent(change)) return;
    await this.#turn(path, before, after);
    this.#reversals.push(() => {
      const written = readEntry(path, path);
      if (identityOf(written) !== identityOf(after)) throw new Error("Someone else has changed it since.");
      return this.#turn(path, written, before);
    });
  }

  /** Returns whether everything is as it was. */
  async rollBack(): Promise<boolean> {
    for (const reverse of this.#reversals.toReversed()) {
      try {
        await reverse();
      } catch {
        this.#damaged = true;
      }
    }
    return !this.#damaged;
  }

  #makeFolders(change: Change): void {
    const missing: string[] = [];
    for (let folder = dirname(change.path); !lstatIfPresent(folder); folder = dirname(folder)) missing.unshift(folder);
    this.#reversals.push(() => removeFolders(missing));
    this.madeFolders.set(change, missing);
    for (const folder of missing) this.touchedFolders.add(dirname(folder));
    mkdirSync(dirname(change.path), { recursive: true });
  }

  async #turn(path: string, from: Entry, to: Entry): Promise<void> {
    const checkUnchanged = (): void => {
      if (from.type !== "file" || isStillOnDisk(path, from)) return;
      throw staleRevision({ path, expected: from.revision, current: readEntry(path, path) }, this.call);
    };
    if (from.type === "file" && to.type === "file" && to.bytes) {
      const content = { bytes: to.bytes, mode: to.mode ?? from.mode, like: from.inode };
      const damaged = (): void => {
        this.#damaged = true;
      };
      return replaceFile(path, content, { checkUnchanged, saveCopy: () => this.recovery.saveCopies(), damaged });
    }
    checkUnchanged();
    if (from.type === "folder") rmdirSync(path);
    else if (from.type !== "absent") unlinkSync(path);
    if (to.type === "folder") mkdirSync(path, { mode: to.mode });
    else if (to.type === "symlink") symlinkSync(to.target, path);
    else if (to.type === "file" && to.bytes) await createFile(path, { bytes: to.bytes, mode: to.mode, like: to.inode });
  }
}

/** Returns the folders that each change had to make. */
export async function perform(changes: Change[], call: Call): Promise<Map<Change, string[]>> {
  const performance = new Performance(changes, call);
  const { recovery } = performance;
  let failing = changes[0];
  try {
    const severalSteps =
      changes.length > 1 || changes.some((change) => change.origin !== change.path && changesContent(change));
    if (severalSteps) await recovery.saveCopies();
    for (failing of changes) await performance.make(failing);
    for (const folder of performance.touchedFolders) syncFolder(folder);
  } catch (thrown) {
    const restored = await performance.rollBack();
    if (restored) recovery.discard();
    const error = toToolError(thrown);
    if (restored && !systemCode(thrown)) throw error;
    const outcome = restored
      ? "Nothing was changed."
      : `Not everything could be put back${recovery.folder ? `; the old content is in ${recovery.folder}` : ""}.`;
    const message = `Could not change ${call.workspace.roots.show(failing?.path ?? "")}: ${error.message} ${outcome}`;
    throw new ToolError(restored ? error.code : "io_error", message, { ...error.details, path: failing?.path });
  }
  recovery.discard();
  return performance.madeFolders;
}
