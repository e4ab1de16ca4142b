// Turns an index into a manifest for the store, and back.
import { basename, sep } from "node:path";
import type { FolderFiles } from "../../files/tree/file-table.ts";
import type { SignedFolder } from "../../files/tree/folder-table.ts";
import type { WatchedTree } from "../../files/tree/watched-tree.ts";
import type { Pace } from "../../pace.ts";
import type { StoredGroup } from "./bloom-filters.ts";
import type { ContentIndex, IndexedFile } from "./content-index.ts";
import type { IgnoringLister, StoredLister } from "./ignoring-lister.ts";
import type { StoreManifest, StorePart } from "./store.ts";

/** A file's row holds its inode, size and two times, its state, the slot of its filter, and its number for terms. */
const ROW = 7;
const NONE = -1;

/** What the index of one root is made of. */
export interface IndexState {
  tree: WatchedTree<IndexedFile>;
  lister: IgnoringLister;
  contents: ContentIndex;
  pace: Pace;
}

/** A tree as it was right after a refresh. */
export interface TreeState {
  folders: SignedFolder[];
  lister: StoredLister;
  files: FolderFiles<IndexedFile>[];
}

export interface Snapshot extends Omit<TreeState, "files"> {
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
export async function takeSnapshot(
  { folders, lister, files: byFolder }: TreeState,
  { contents, pace }: IndexState,
): Promise<StoreManifest<Snapshot> | undefined> {
  const { filters, terms } = contents;
  const groups = await filters.store(pace);
  const segments = await terms.store();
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
    await pace(0, 1);
  }
  const data = { folders, lister, files: named, groups, segments, numbered: terms.owners.length };
  return { data, numbers, parts: contents.parts };
}

/** Fills an empty index, and checks the times of every file. The tree's next refresh checks the folders. */
export async function restoreSnapshot(
  { data, numbers: mapped, parts }: StoreManifest<Snapshot>,
  { tree, lister, contents, pace }: IndexState,
): Promise<void> {
  // The manifest's checksum holds only for now, and this takes a while.
  const numbers = mapped.slice();
  const partNamed = (name: string): StorePart => parts.find((part) => part.name === name) as StorePart;
  contents.filters.restore(data.groups, partNamed);
  const hasTerms = contents.terms.restore(data.segments.map(partNamed), data.numbered, numbers.length / ROW);
  lister.restore(data.lister);
  await tree.restoreFolders(data.folders);
  let at = 0;
  const next = (): number => numbers[at++] as number;
  const restoreFile = (path: string): IndexedFile => {
    const file = contents.created({ path, ino: next(), size: next(), mtimeMs: next(), ctimeMs: next() });
    const state = next();
    const slot = next() | 0;
    const number = next() | 0;
    contents.restore(file, state, slot === NONE ? undefined : slot, hasTerms && number !== NONE ? number : undefined);
    return file;
  };
  for (const [folder, joined] of data.files) {
    const prefix = folder.endsWith(sep) ? folder : folder + sep;
    const names = joined.split("/");
    const files = names.map((name) => restoreFile(prefix + name));
    tree.files.restore(folder, names, files);
    await pace(0, 1);
  }
  // The files that no walk would list are there because git tracked them.
  const inIgnoredFolders = tree.files.byFolder((folder) => !tree.folders.has(folder)).flatMap(([, files]) => files);
  const ignored = lister.skippedAs("ignored").filter((path) => tree.files.get(path));
  tree.extras = new Set([...inIgnoredFolders.map(({ path }) => path), ...ignored]);
}
