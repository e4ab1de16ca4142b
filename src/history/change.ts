import type { Splice } from "../edit/splice.ts";
import { type Entry, identityOf } from "../files/entry.ts";
import type { Codec } from "../text/encoding.ts";

/** All that one call wrote, whether to one file or to many. */
export interface Change {
  /** Counts the changes of this process, from 1. Results call it `step`. */
  id: number;
  /** The name of the tool that made it. */
  tool: string;
  files: FileChange[];
}

/** What a change does to one path: it creates, replaces, moves or deletes what is there, or moves and replaces it. */
export interface FileChange {
  /** Differs from `path` only for a move. */
  oldPath: string;
  path: string;
  before: Entry;
  after: Entry;
  /**
   * How the new content was made, which decides what the caller is taken to know of it. `written` is content that the
   * caller gave whole, or a deletion. Undefined for a move alone.
   */
  how?: "edited" | "written" | "undone";
  codec?: Codec;
  /** Where `after` differs from `before`, if that is known. */
  splices?: Splice[];
  /** The folders that had to be made for it, outermost first. */
  madeFolders: string[];
  /** The folders to remove if it leaves them empty. Once it is written, only those that were removed. */
  removedFolders?: string[];
  /** For a folder that has been moved: the files that were in it, relative to it. Missing if there were too many. */
  movedFiles?: Set<string>;
  /** Set if the edit was carried over changes that the caller had not seen. */
  rebased?: boolean;
  notes: string[];
}

export function changesMode({ before, after }: Pick<FileChange, "before" | "after">): boolean {
  return before.type === "file" && after.type === "file" && (after.mode ?? before.mode) !== before.mode;
}

export function changesContent(file: Pick<FileChange, "before" | "after">): boolean {
  return identityOf(file.before) !== identityOf(file.after) || changesMode(file);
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
