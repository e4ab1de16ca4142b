// Turns an index into a manifest for the store, and back.
import { basename, sep } from "node:path";
import type { StoredGroup } from "./bloom-filters.ts";
import { type ContentIndex, type IndexedFile, newRecord } from "./content-index.ts";
import type { FolderFiles } from "./file-table.ts";
import type { FileTree, Listing } from "./file-tree.ts";
import type { Manifest, Part } from "./store.ts";

/** A file's row holds its inode, size and two times, its state, the slot of its filter, and its number for terms. */
const ROW = 7;
const NONE = -1;

export interface Snapshot {
  listing: Listing;
  /** The names of each folder's files, joined by slashes. The rows of numbers are in this order. */
  files: [folder: string, names: string][];
  groups: StoredGroup[];
  /** The parts that are segments, oldest first. */
  segments: string[];
  /** How many numbers the term index has given out. */
  numbered: number;
}

/**
 * Stores the filters and terms, and describes them. No file may be read meanwhile. One that changes is described as
 * unread. It gives undefined if the store takes no more.
 */
export function* takeSnapshot(
  listing: Listing,
  byFolder: FolderFiles[],
  contents: ContentIndex,
): Generator<void, Manifest<Snapshot> | undefined> {
  const { filters, terms } = contents;
  const groups = yield* filters.store();
  const segments = yield* terms.store();
  if (!groups || !segments) return undefined;
  const numbers = new Float64Array(ROW * byFolder.reduce((sum, [, files]) => sum + files.length, 0));
  const named: Snapshot["files"] = [];
  let at = 0;
  for (const [folder, files] of byFolder) {
    named.push([folder, files.map(({ path }) => basename(path)).join("/")]);
    for (const file of files) {
      const { ino, size, mtimeMs, ctimeMs, group, number = NONE } = file;
      const slot = group ? filters.slotOf(file, group) : NONE;
      numbers.set([ino, size, mtimeMs, ctimeMs, contents.stateOf(file), slot, number], ROW * at++);
    }
    yield;
  }
  const data = { listing, files: named, groups, segments, numbered: terms.owners.length };
  return { data, numbers, parts: contents.parts };
}

/** Fills an empty index, and checks the times of every file. The tree's next refresh checks the folders. */
export async function restoreSnapshot(
  { data, numbers: mapped, parts }: Manifest<Snapshot>,
  tree: FileTree,
  contents: ContentIndex,
  pause: () => Promise<void> | undefined,
): Promise<void> {
  // The manifest's checksum holds only for now, and this takes a while.
  const numbers = mapped.slice();
  const partNamed = (name: string): Part => parts.find((part) => part.name === name) as Part;
  contents.filters.restore(data.groups, partNamed);
  const hasTerms = contents.terms.restore(data.segments.map(partNamed), data.numbered, numbers.length / ROW);
  await tree.restore(data.listing);
  let at = 0;
  const next = (): number => numbers[at++] as number;
  const restoreFile = (path: string): IndexedFile => {
    const file = newRecord(path, next(), next(), next(), next());
    const state = next();
    const slot = next() | 0;
    const number = next() | 0;
    contents.restore(file, state, slot === NONE ? undefined : slot, hasTerms && number !== NONE ? number : undefined);
    return file;
  };
  for (const [folder, joined] of data.files) {
    const prefix = folder.endsWith(sep) ? folder : folder + sep;
    const names = joined.split("/");
    tree.files.restore(
      folder,
      names,
      names.map((name) => restoreFile(prefix + name)),
    );
    const turn = pause();
    if (turn) await turn;
  }
  tree.restoreTracked();
}
