// The files as they were before a change. A change is written before any server hears of it, so a server is shown these
// texts in place of the disk's to learn which errors were there already.

import { bytesOf } from "../files/entry.ts";
import { afterMove, moveKeys } from "../files/paths.ts";
import type { Change } from "../history/change.ts";
import { Document, filesUnder } from "./document.ts";

interface OldFile {
  /** Where the file was. */
  path: string;
  /** Undefined for a new file. Null if it has only moved with its folder, so that the disk still has its bytes. */
  bytes: Buffer | undefined | null;
}

/** By where each file is now, or was when it was deleted. */
export type Baseline = Map<string, OldFile>;

/** Adds a change to a baseline. What that already has of a file is older, and stays. */
export function extendBaseline(baseline: Baseline, { files }: Change): Baseline {
  for (const { oldPath, path, before } of files) {
    if (oldPath !== path) moveKeys(baseline, oldPath, path);
    if (before.type === "folder") {
      for (const file of oldPath === path ? [] : filesUnder(path))
        if (!baseline.has(file)) baseline.set(file, { path: afterMove(file, path, oldPath), bytes: null });
      continue;
    }
    const known = baseline.get(path);
    if (!known || known.bytes === null) baseline.set(path, { path: known?.path ?? oldPath, bytes: bytesOf(before) });
  }
  return baseline;
}

/** The old texts. A file that was not there yet is empty, since the protocol has no way to hide one. */
export function documentsBefore(baseline: Baseline): Map<string, Document> {
  const documents = new Map([...baseline.keys()].map((path) => [path, new Document(path, Buffer.alloc(0))]));
  for (const [now, { path, bytes }] of baseline) {
    const old = bytes === null ? Document.read(now)?.bytes : bytes;
    if (old) documents.set(path, new Document(path, old));
  }
  return documents;
}
