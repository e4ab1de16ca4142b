// Temporary files, which hold new content until it is renamed into place.
import { closeSync, fchmodSync, fchownSync, fstatSync, openSync, rmSync } from "node:fs";
import { systemCode } from "../errors.ts";
import type { Inode } from "../files/entry.ts";
import { temporaryIn } from "../files/paths.ts";
import { copyAttributes } from "../platform/attributes.ts";
import { writeAt } from "../platform/file-system.ts";

export interface NewContent {
  pieces(): Iterable<Buffer>;
  mode: number | undefined;
  /** Of the file that this replaces or restores. */
  inode?: Inode;
  /** The file whose extended attributes it gets. */
  attributesOf?: string;
}

/** Returns the new file's path. The caller syncs it. Fails with EPERM if it cannot have the owner or the attributes. */
export function writeTemporary(folder: string, { pieces, mode, inode, attributesOf }: NewContent): string {
  const temporary = temporaryIn(folder);
  const descriptor = openSync(temporary, "wx", mode === undefined ? 0o666 : 0o600);
  try {
    try {
      const made = inode && fstatSync(descriptor);
      if (made && (made.uid !== inode.uid || made.gid !== inode.gid)) fchownSync(descriptor, inode.uid, inode.gid);
      let position = 0;
      for (const piece of pieces()) {
        writeAt(descriptor, piece, position);
        position += piece.length;
      }
      // These come last, because a change of owner or content clears capabilities and the set-id bits.
      if (attributesOf && !copyAttributes(attributesOf, temporary)) {
        throw Object.assign(new Error("The extended attributes cannot be copied"), { code: "EPERM" });
      }
      if (mode !== undefined) fchmodSync(descriptor, mode);
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
  return temporary;
}

/** For a file that cannot be written in place. It is better to write it with us as its owner than not at all. */
export function writeNewTemporary(folder: string, content: NewContent): string {
  try {
    return writeTemporary(folder, content);
  } catch (error) {
    if (!content.inode || systemCode(error) !== "EPERM") throw error;
    return writeTemporary(folder, { ...content, inode: undefined, attributesOf: undefined });
  }
}
