// Compares an interrupted change's files with its recovery copies, and puts them back.
import { mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ABSENT, bytesOf, type Entry, type FileEntry, fileEntry, readEntry, readWholeEntry } from "../files/entry.ts";
import { lstatIfPresent, namesIn } from "../files/lookup.ts";
import { TEMPORARY_NAME } from "../files/paths.ts";
import { changesContent, type FileChange } from "../history/change.ts";
import { discardAll, syncAll } from "../platform/many-files.ts";
import { backgroundCall } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { lock } from "./locks.ts";
import { copyName, pathsIn, type RecoverySet, readCopy, removeSet } from "./recovery-set.ts";
import { removeEmptyFolders, writeFiles } from "./transaction.ts";

/** For a file whose mode was not recorded, since it may have been private. */
export const UNKNOWN_MODE = 0o600;

type ChangeBack = FileChange & { isModeUnknown: boolean };

/** `before` is what the path holds now, and `after` is what it held before the interrupted change. */
function changesBack({ folder, files, symlinks, isActive }: RecoverySet): ChangeBack[] {
  if (!isActive) return [];
  const originals = new Map<string, Entry>();
  // A path that the change both freed and filled is listed twice, and its copy is what counts.
  for (const { path } of files) originals.set(path, ABSENT);
  for (const { path, target } of symlinks) originals.set(path, { type: "symlink", target });
  for (const { path, copy, range, mode, uid, gid } of files) {
    if (copy === null) continue;
    const inode = uid === undefined || gid === undefined ? undefined : { uid, gid, links: 1 };
    originals.set(path, { ...fileEntry(readCopy(join(folder, copy), range), mode), inode });
  }
  const filled = new Set(files.flatMap(({ path, copy }) => (copy === null ? path : [])));
  return [...originals].flatMap(([path, after]) => {
    const before = readWholeEntry(path);
    // What a folder holds is listed file by file, or else is not ours to remove.
    if (before.type === "folder" && after.type === "absent") return [];
    // A file that was only edited still has its own mode.
    const isModeUnknown =
      after.type === "file" && after.mode === undefined && (before.type !== "file" || filled.has(path));
    if (isModeUnknown) after = { ...(after as FileEntry), mode: UNKNOWN_MODE };
    const change = { oldPath: path, path, before, after, isModeUnknown };
    return changesContent(change) ? [change] : [];
  });
}

function hasSameBytes({ before, after }: FileChange): boolean {
  const [now, then] = [bytesOf(before), bytesOf(after)];
  return !!now && !!then && now.equals(then);
}

export function differencesIn(set: RecoverySet): { path: string; how: string }[] {
  return changesBack(set).map((change) => {
    const { path, before, after } = change;
    if (before.type === "absent") return { path, how: "missing" };
    if (after.type === "absent") return { path, how: "new" };
    return { path, how: hasSameBytes(change) ? "its mode differs" : "differs" };
  });
}

/** Locks the set's paths, once the roots have allowed every one of them. */
async function lockSet(set: RecoverySet, workspace: Workspace): Promise<Disposable> {
  const paths = [...pathsIn(set), ...set.folders];
  for (const path of paths) workspace.roots.forWriting(path, undefined, { entry: true });
  return { [Symbol.dispose]: await lock(paths, backgroundCall("recover", workspace)) };
}

/** While we hold these folders' locks, no running change has a temporary file in them. */
async function removeTemporaries(set: RecoverySet): Promise<void> {
  const folders = new Set([...pathsIn(set), ...set.folders].map((path) => dirname(path)));
  const paths = [...folders].flatMap((folder) =>
    namesIn(folder).flatMap((name) => (TEMPORARY_NAME.test(name) ? join(folder, name) : [])),
  );
  await discardAll(paths);
}

/** Someone may have worked on these files since, so what they hold now is kept too. */
async function savePresent(
  changes: FileChange[],
  folder: string,
  onSaved: (path: string, copy: string) => void,
): Promise<void> {
  const copies: string[] = [];
  for (const [index, change] of changes.entries()) {
    const { path, before } = change;
    if (before.type === "absent" || before.type === "folder" || hasSameBytes(change)) continue;
    const copy = join(folder, copyName(path, index));
    if (before.type === "symlink") symlinkSync(before.target, copy);
    else {
      writeFileSync(copy, before.bytes as Buffer, { mode: 0o600 });
      copies.push(copy);
    }
    onSaved(path, copy);
  }
  await syncAll(copies, [folder, dirname(folder)]);
  removeEmptyFolders([folder]);
}

/** Returns what it changed. The set stays if this fails, and it can be run again. */
export async function restoreSet(
  set: RecoverySet,
  workspace: Workspace,
  onSaved: (path: string, copy: string) => void,
): Promise<ChangeBack[]> {
  using _lock = await lockSet(set, workspace);
  const call = backgroundCall("recover", workspace);
  for (const { from, to } of set.isActive ? set.moves.toReversed() : []) {
    const folder = readEntry(to, to);
    if (folder.type !== "folder" || lstatIfPresent(from)) continue;
    await writeFiles([{ oldPath: to, path: from, before: folder, after: folder }], call);
  }
  const changes = changesBack(set);
  await savePresent(changes, mkdtempSync(join(workspace.stateFolder("replaced"), `${basename(set.folder)}-`)), onSaved);
  await removeTemporaries(set);
  // Deletions come first, since a file's old name may now belong to a folder that the change made for them.
  await writeFiles(
    changes.filter(({ after }) => after.type === "absent"),
    call,
  );
  for (const folder of set.folders.toReversed()) removeEmptyFolders([folder]);
  const restored = changes
    .filter(({ after }) => after.type !== "absent")
    .map((change) => (lstatIfPresent(change.path) ? change : { ...change, before: ABSENT }));
  await writeFiles(restored, call);
  await removeSet(set.folder);
  return changes;
}

export async function discardSet(set: RecoverySet, workspace: Workspace): Promise<void> {
  using _lock = await lockSet(set, workspace);
  await removeTemporaries(set);
  await removeSet(set.folder);
}
