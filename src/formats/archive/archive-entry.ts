// One entry of any kind of archive.
import { posix } from "node:path";
import { passwordProtected, requireDocumentSize } from "../job.ts";

export interface ArchiveEntry {
  /** With no leading `./` or `/`, and no closing `/`. */
  name: string;
  type: "file" | "folder" | "link" | "special";
  /** The unpacked size in bytes. */
  size: number;
  /** Where a link leads, from the top of the archive. */
  target?: string;
  encrypted?: boolean;
}

/** An entry of an archive that is read from its start. */
export interface SequentialEntry extends ArchiveEntry {
  /** How many entries come before it. */
  position: number;
}

export function memberName(name: string): string {
  return name.replace(/^(\.?\/)+|^\.$/, "").replace(/\/$/, "");
}

/** Where the symlink `name` leads, from the top of the archive. */
export function symlinkTarget(name: string, stored: string): string {
  return stored.startsWith("/") ? stored : posix.join(posix.dirname(name), stored);
}

/** Refuses a member that is too large or encrypted, before it is unpacked. */
export function requireUnpackable({ name, size, encrypted }: ArchiveEntry, shown: string): void {
  requireDocumentSize(`Unpacked, ${shown}:${name}`, size);
  if (encrypted) throw passwordProtected(`${shown}:${name}`);
}
