// What a caller is told of a change.

import { type Diff, type DiffSide, NO_DIFF, unifiedDiff } from "../edit/diff.ts";
import { bytesOf, type Entry, isTooLargeToEdit, revisionOf } from "../files/entry.ts";
import { changesAnything, changesContent, type FileChange } from "../history/change.ts";
import { LIMITS } from "../limits.ts";
import { mapPaced } from "../pace.ts";
import { codecFor } from "../text/encoding.ts";
import { sizeInWords } from "../text/wording.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import type { ChangeOptions } from "./stage.ts";

const MAX_DIFF_BYTES = 32_000;
const CANNOT_BE_UNDONE = `A file over ${sizeInWords(LIMITS.edit_bytes)} is not held, so this cannot be undone.`;

/** The change behind a result, for our own displays. The key is a symbol, so JSON results leave it out. */
export const FILE_CHANGE = Symbol("file change");

export interface FileResult extends Diff {
  path: string;
  /** Null once the file is gone, and for a folder or symlink. */
  revision: string | null;
  changed: boolean;
  action: "created" | "changed" | "moved" | "deleted";
  moved_from?: string;
  dry_run?: true;
  /** On the result of a tool that changes one file. */
  step?: number;
  [FILE_CHANGE]: FileChange;
  notes: string[];
}

export interface ChangeResult {
  files: FileResult[];
  /** Missing if nothing was written. */
  step?: number;
  /** Notes on the change as a whole. Each file has its own as well. */
  notes: string[];
}

export type Comparison = Pick<FileChange, "oldPath" | "path" | "before" | "after" | "codec" | "splices">;

function losesUnheldContent(file: Comparison): boolean {
  return isTooLargeToEdit(file.before) && changesContent(file);
}

export function diffOf(
  file: Comparison,
  maxBytes: number,
  roots: Roots,
  { symlinks = false, withGitHeader = false } = {},
): Diff {
  const { oldPath, path, before, after, splices } = file;
  if (losesUnheldContent(file)) return { ...NO_DIFF, diff_truncated: true };
  const modeBefore = before.type === "file" ? before.mode : undefined;
  const side = (at: string, entry: Entry): DiffSide | undefined => {
    const name = roots.relative(at).replace(/^\//, "");
    if (entry.type === "symlink" && symlinks) return { name, bytes: Buffer.from(entry.target), symlink: true };
    if (entry.type !== "file") return undefined;
    const executable = !!((entry.mode ?? modeBefore ?? 0) & 0o100);
    return { name, bytes: entry.bytes ?? Buffer.alloc(0), executable };
  };
  const codec = file.codec ?? codecFor(bytesOf(after) ?? bytesOf(before) ?? new Uint8Array());
  return unifiedDiff({
    before: side(oldPath, before),
    after: side(path, after),
    splices,
    codec,
    maxBytes,
    withGitHeader,
  });
}

function actionOf({ oldPath, path, before, after }: FileChange): FileResult["action"] {
  if (after.type === "absent") return "deleted";
  if (before.type === "absent") return "created";
  return oldPath === path ? "changed" : "moved";
}

/** Leaves out the folders that an undo removed or made again along with their files. */
export function withoutIncidentalFolders<T>(items: T[], changeOf: (item: T) => FileChange | undefined): T[] {
  const others = items.filter((item) => {
    const { before, after } = changeOf(item) ?? {};
    const types = [before?.type, after?.type];
    return !(types.includes("folder") && types.includes("absent"));
  });
  return others.length > 0 ? others : items;
}

/** The files share one allowance for their diffs. */
export function fileResults(
  files: FileChange[],
  { dry_run, withoutDiff }: ChangeOptions,
  call: Call,
): Promise<FileResult[]> {
  let room = Math.min(call.budget, MAX_DIFF_BYTES);
  const named = withoutIncidentalFolders(files, (file) => file);
  return mapPaced(named, paceWithoutCancel(call), (file) => {
    const diff = withoutDiff ? NO_DIFF : diffOf(file, room, call.workspace.roots);
    room -= Buffer.byteLength(diff.diff);
    const action = actionOf(file);
    return {
      path: file.path,
      revision: revisionOf(file.after),
      changed: changesAnything(file),
      action,
      moved_from: action === "moved" ? file.oldPath : undefined,
      dry_run: dry_run || undefined,
      ...diff,
      [FILE_CHANGE]: file,
      notes: losesUnheldContent(file) ? [...file.notes, CANNOT_BE_UNDONE] : file.notes,
    };
  });
}
