// A change to files, as the stage, the disk and the history all know it.

import { dirname } from "node:path";
import { type Diff, type DiffSide, NO_DIFF, unifiedDiff } from "../edit/diff.ts";
import type { Splice } from "../edit/splice.ts";
import { bytesOf, type Entry, identityOf, isTooLargeToEdit, modeOf } from "../files/entry.ts";
import type { Pace } from "../pace.ts";
import { mapPaced } from "../pace.ts";
import { type Codec, codecFor } from "../text/encoding.ts";

/** What a change does to one path: it creates, replaces, moves or deletes what is there, or moves and replaces it. */
export interface FileChange {
  /** Differs from `path` only for a move. */
  readonly oldPath: string;
  readonly path: string;
  readonly before: Entry;
  readonly after: Entry;
  readonly codec?: Codec;
  /** Where `after` differs from `before`, if that is known. */
  readonly splices?: Splice[];
  /** Set if the file's other names must keep the content that they have. */
  readonly leavesLinks?: boolean;
}

/** All that one call wrote, whether to one file or to many. */
export interface Change {
  /** The number of its step. */
  id: number;
  files: FileChange[];
}

export function changesContent({ before, after }: Pick<FileChange, "before" | "after">): boolean {
  return identityOf(before) !== identityOf(after) || (modeOf(after) ?? modeOf(before)) !== modeOf(before);
}

export function isMove({ oldPath, path, before }: FileChange): boolean {
  return oldPath !== path && before.type !== "absent";
}

export function isFolderMove(file: FileChange): boolean {
  return isMove(file) && file.before.type === "folder";
}

export function changesAnything(file: FileChange): boolean {
  return changesContent(file) || isMove(file);
}

export function actionOf({ oldPath, path, before, after }: FileChange): "created" | "changed" | "moved" | "deleted" {
  if (after.type === "absent") return "deleted";
  return before.type === "absent" ? "created" : oldPath === path ? "changed" : "moved";
}

/** Leaves out the folders that came or went along with what is in them. */
export function withoutIncidentalFolders<File extends FileChange>(files: File[]): File[] {
  const holders = new Set(files.flatMap(({ oldPath, path }) => [dirname(oldPath), dirname(path)]));
  return files.filter(({ path, before, after }) => {
    const types = [before.type, after.type];
    return !(types.includes("folder") && types.includes("absent") && holders.has(path));
  });
}

/** The codec of the file that is there after the change or, failing that, before it. */
export function codecOf({ before, after }: Pick<FileChange, "before" | "after">, encoding?: string): Codec {
  return codecFor(bytesOf(after) ?? bytesOf(before) ?? new Uint8Array(), encoding);
}

interface DiffOptions {
  maxBytes: number;
  /** Gives the name that a path has in the diff. */
  roots: { relative(path: string): string };
  symlinks?: boolean;
  withGitHeader?: boolean;
  asText?: boolean;
}

export function diffOf(file: FileChange, { roots, symlinks, ...options }: DiffOptions): Diff {
  const { oldPath, path, before, after, splices, codec = codecOf(file) } = file;
  if (identityOf(before) !== identityOf(after) && [before, after].some(isTooLargeToEdit))
    return { ...NO_DIFF, diff_truncated: true };
  const modeBefore = before.type === "file" ? before.mode : undefined;
  const side = (at: string, entry: Entry): DiffSide | undefined => {
    const name = roots.relative(at).replace(/^\//, "");
    if (entry.type === "symlink" && symlinks) return { name, bytes: Buffer.from(entry.target), symlink: true };
    if (entry.type !== "file") return undefined;
    const executable = !!((entry.mode ?? modeBefore ?? 0) & 0o100);
    return { name, bytes: entry.bytes ?? Buffer.alloc(0), executable };
  };
  const sides = { before: side(oldPath, before), after: side(path, after) };
  return unifiedDiff({ ...sides, splices, codec, ...options });
}

const MAX_DIFF_BYTES = 32_000;

/** The diff of each file of one change. They share one allowance. */
export function diffsOf(files: FileChange[], budget: number, roots: DiffOptions["roots"], pace: Pace): Promise<Diff[]> {
  let maxBytes = Math.min(budget, MAX_DIFF_BYTES);
  return mapPaced(files, pace, (file) => {
    const diff = diffOf(file, { maxBytes, roots });
    maxBytes -= Buffer.byteLength(diff.diff);
    return diff;
  });
}
