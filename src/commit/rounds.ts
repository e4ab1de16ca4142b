// Writes a change as one transaction, or as several in a row under one set of recovery copies. A transaction prepares all
// of its files at once, under their present names, and an undo that moves or removes a folder midway changes those names.

import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { ToolError, toToolError } from "../errors.ts";
import { identityOf, readEntry } from "../files/entry.ts";
import { filesInFolder, orNothing, tryStat } from "../files/lookup.ts";
import { moveKeys } from "../files/paths.ts";
import { type FileChange, isFolderMove } from "../history/change.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { Recovery } from "./recovery.ts";
import { type Outcome, removeEmptyFolders, withOutcome, writeFiles } from "./transaction.ts";

/** A diff of a larger folder's move would be far over any usual budget, so listing it would only slow the move. */
const MAX_LISTED_ENTRIES = 10_000;

/**
 * Changes of one kind share a round. A folder can go only once the round that emptied it has deleted its temporary files.
 * A change that gives the paths under it another meaning has a round of its own.
 */
function roundsOf(files: FileChange[]): FileChange[][] {
  const kindOf = (file: FileChange): unknown => {
    const { before, after } = file;
    if (isFolderMove(file) || (before.type === "symlink" && after.type === "folder")) return file;
    return after.type === "folder" ? "make" : before.type === "folder" ? "remove" : "files";
  };
  const rounds: FileChange[][] = [];
  for (const [index, file] of files.entries()) {
    if (index === 0 || kindOf(file) !== kindOf(files[index - 1] as FileChange)) rounds.push([]);
    rounds.at(-1)?.push(file);
  }
  return rounds;
}

/** Until now each folder has been open to us. This gives them their own modes, innermost first. */
function setFolderModes(files: FileChange[]): void {
  const modes = new Map<string, number>();
  for (const file of files) {
    if (isFolderMove(file)) moveKeys(modes, file.oldPath, file.path);
    else if (file.after.type === "folder") modes.set(file.path, file.after.mode);
    else modes.delete(file.path);
  }
  for (const [path, mode] of [...modes].sort(([a], [b]) => b.length - a.length))
    if (tryStat(path)?.isDirectory()) orNothing(() => chmodSync(path, mode));
}

/** The folders that a failed change has put back are open to us too. This narrows those that were not so before. */
function restoreFolderModes(files: FileChange[]): void {
  const isClosed = ({ before }: FileChange): boolean => before.type === "folder" && (before.mode & 0o700) !== 0o700;
  const reversed = files
    .filter((file) => isFolderMove(file) || isClosed(file))
    .map(({ oldPath, path, before, after }) => ({ oldPath: path, path: oldPath, before: after, after: before }));
  setFolderModes(reversed.reverse());
}

async function writeBack(
  { oldPath, path, before }: FileChange,
  { after, madeFolders = [] }: Outcome,
  call: Call,
): Promise<void> {
  const found = readEntry(path, path);
  if (identityOf(found) !== identityOf(after)) throw new Error(`Someone else has changed ${path} since.`);
  await writeFiles([{ oldPath: path, path: oldPath, before: found, after: before }], call);
  removeEmptyFolders(madeFolders);
}

async function writeRound(round: FileChange[], call: Call, saved?: Recovery): Promise<Map<FileChange, Outcome>> {
  const move = round.find(isFolderMove);
  const inside = move && (await filesInFolder(move.oldPath, paceWithoutCancel(call), MAX_LISTED_ENTRIES));
  const outcomes = await writeFiles(round, call, saved);
  return inside ? outcomes.set(move, { ...(outcomes.get(move) as Outcome), movedFiles: inside }) : outcomes;
}

/** A command can leave files in folders that it has made read-only. An undo opens those until the result is disposed of. */
function openFolders(files: FileChange[]): DisposableStack {
  const opened = new DisposableStack();
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) {
    const stats = tryStat(folder);
    if (!stats?.isDirectory() || stats.mode & 0o200) continue;
    orNothing(() => chmodSync(folder, stats.mode | 0o200));
    opened.defer(() => orNothing(() => tryStat(folder)?.ino === stats.ino && chmodSync(folder, stats.mode)));
  }
  return opened;
}

export async function writeInRounds(
  files: FileChange[],
  call: Call,
  isUndo: boolean,
): Promise<Map<FileChange, Outcome>> {
  const rounds = roundsOf(files);
  using opened = isUndo ? openFolders(files) : undefined;
  const written = await (rounds.length <= 1 ? writeRound(files, call) : writeSeveral(rounds, call)).catch((error) => {
    restoreFolderModes(files);
    throw error;
  });
  opened?.dispose();
  setFolderModes(files);
  return written;
}

async function writeSeveral(rounds: FileChange[][], call: Call): Promise<Map<FileChange, Outcome>> {
  const files = rounds.flat();
  const recovery = new Recovery(call, files);
  await recovery.save();
  const written = new Map<FileChange, Outcome>();
  try {
    for (const round of rounds)
      for (const [file, outcome] of await writeRound(round, call, recovery)) written.set(file, outcome);
  } catch (error) {
    try {
      for (const [file, outcome] of [...written].reverse()) await writeBack(file, outcome, call);
    } catch {
      recovery.abandon();
      throw new ToolError("io_error", withOutcome(toToolError(error), recovery.notPutBack), { partly_written: true });
    }
    await recovery.discard();
    throw error;
  }
  await recovery.discard();
  return written;
}
