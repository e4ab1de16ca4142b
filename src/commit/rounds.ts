// A transaction prepares all of its files at once, under their present names. An undo may move or remove a folder midway,
// which changes those names, so it is written as several transactions in a row, under one set of recovery copies.
import { ToolError, toToolError } from "../errors.ts";
import { identityOf, readEntry } from "../files/entry.ts";
import { type FileChange, isFolderMove } from "../history/change.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { filesMovedWith } from "../workspace/paths/folder-move.ts";
import { Recovery } from "./recovery.ts";
import { removeEmptyFolders, withOutcome, writeAll } from "./transaction.ts";

/** A change to a folder gets a round of its own. */
function roundsOf(files: FileChange[]): FileChange[][] {
  const isOfFolder = (file: FileChange | undefined): boolean =>
    file?.before.type === "folder" || file?.after.type === "folder";
  const rounds: FileChange[][] = [];
  for (const [index, file] of files.entries()) {
    if (index === 0 || isOfFolder(file) || isOfFolder(files[index - 1])) rounds.push([]);
    rounds.at(-1)?.push(file);
  }
  return rounds;
}

async function writeBack({ oldPath, path, before, after, madeFolders }: FileChange, call: Call): Promise<void> {
  const found = readEntry(path, path);
  if (identityOf(found) !== identityOf(after)) throw new Error(`Someone else has changed ${path} since.`);
  await writeAll([{ oldPath: path, path: oldPath, before: found, after: before, madeFolders: [], notes: [] }], call);
  removeEmptyFolders(madeFolders);
}

async function writeRound(round: FileChange[], call: Call): Promise<void> {
  for (const move of round.filter(isFolderMove))
    move.movedFiles = await filesMovedWith(move.oldPath, paceWithoutCancel(call));
  await writeAll(round, call);
}

export async function writeInRounds(files: FileChange[], call: Call): Promise<void> {
  const rounds = roundsOf(files);
  if (rounds.length <= 1) return writeRound(files, call);
  const recovery = new Recovery(call, files);
  await recovery.save();
  const written: FileChange[] = [];
  try {
    for (const round of rounds) {
      await writeRound(round, call);
      written.push(...round);
    }
  } catch (error) {
    try {
      for (const file of written.toReversed()) await writeBack(file, call);
    } catch {
      recovery.abandon();
      throw new ToolError("io_error", withOutcome(toToolError(error), recovery.notPutBack));
    }
    await recovery.discard();
    throw error;
  }
  await recovery.discard();
}
