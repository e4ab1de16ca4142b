// Writes a change as one transaction, or as several in a row under one set of recovery copies. A transaction prepares all
// of its files at once, under their present names, and an undo that moves or removes a folder midway changes those names.

import { ToolError, toToolError } from "../errors.ts";
import { identityOf, readEntry } from "../files/entry.ts";
import { filesInFolder } from "../files/lookup.ts";
import { type FileChange, isFolderMove } from "../history/change.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { Recovery } from "./recovery.ts";
import { type Outcome, removeEmptyFolders, withOutcome, writeFiles } from "./transaction.ts";

/** A diff of a larger folder's move would be far over any usual budget, so listing it would only slow the move. */
const MAX_LISTED_ENTRIES = 10_000;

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
  await writeFiles([{ oldPath: path, path: oldPath, before: found, after: before }], call);
  removeEmptyFolders(madeFolders);
}

async function writeRound(round: FileChange[], call: Call): Promise<Map<FileChange, Outcome>> {
  const move = round.find(isFolderMove);
  const inside = move && (await filesInFolder(move.oldPath, paceWithoutCancel(call), MAX_LISTED_ENTRIES));
  const outcomes = await writeFiles(round, call);
  return inside ? outcomes.set(move, { ...(outcomes.get(move) as Outcome), movedFiles: inside }) : outcomes;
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
