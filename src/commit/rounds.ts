// A transaction prepares all of its files at once, under their present names. An undo may move or remove a folder midway,
// which changes those names, so it is written as several transactions in a row, under one set of recovery copies.

import { ToolError, toToolError } from "../errors.ts";
import { identityOf, readEntry } from "../files/entry.ts";
import { type FileChange, isFolderMove } from "../history/change.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { filesMovedWith } from "../workspace/paths/folder-move.ts";
import { Recovery } from "./recovery.ts";
import type { Outcome } from "./transaction.ts";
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

async function writeBack(
  { oldPath, path, before }: FileChange,
  { after, madeFolders }: Outcome,
  call: Call,
): Promise<void> {
  const found = readEntry(path, path);
  if (identityOf(found) !== identityOf(after)) throw new Error(`Someone else has changed ${path} since.`);
  await writeAll([{ oldPath: path, path: oldPath, before: found, after: before }], call);
  removeEmptyFolders(madeFolders);
}

async function writeRound(round: FileChange[], call: Call): Promise<Map<FileChange, Outcome>> {
  const move = round.find(isFolderMove);
  const inside = move && (await filesMovedWith(move.oldPath, paceWithoutCancel(call)));
  const outcomes = await writeAll(round, call);
  return inside ? outcomes.set(move, { ...(outcomes.get(move) as Outcome), movedFiles: [...inside] }) : outcomes;
}

export async function writeInRounds(files: FileChange[], call: Call): Promise<Map<FileChange, Outcome>> {
  const rounds = roundsOf(files);
  if (rounds.length <= 1) return writeRound(files, call);
  const recovery = new Recovery(call, files);
  await recovery.save();
  const written = new Map<FileChange, Outcome>();
  try {
    for (const round of rounds) for (const [file, outcome] of await writeRound(round, call)) written.set(file, outcome);
  } catch (error) {
    try {
      for (const [file, outcome] of [...written].reverse()) await writeBack(file, outcome, call);
    } catch {
      recovery.abandon();
      throw new ToolError("io_error", withOutcome(toToolError(error), recovery.notPutBack));
    }
    await recovery.discard();
    throw error;
  }
  await recovery.discard();
  return written;
}
