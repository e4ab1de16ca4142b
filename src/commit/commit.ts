// The one write path. A tool calls `beginChange`, stages what it wants, and calls `commit`.

import { setTimeout as sleep } from "node:timers/promises";
import { cancelled } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { type Change, changesAnything, type FileChange } from "../history/change.ts";
import { delayExitDuring } from "../platform/exit.ts";
import type { Call } from "../workspace/call.ts";
import { NewNames } from "../workspace/paths/new-names.ts";
import { notesOnHardLinks } from "./hard-links.ts";
import { lock } from "./locks.ts";
import { checkMovedArchives } from "./moved-archives.ts";
import { recordChange } from "./record.ts";
import { type ChangeResult, type FileResult, fileResults } from "./result.ts";
import { writeInRounds } from "./rounds.ts";
import { type ChangeOptions, Stage } from "./stage.ts";
import { checkSyntax } from "./syntax-check.ts";
import { removeEmptyFolders } from "./transaction.ts";

/** No input is read while an edit is worked out. After a long one we pause, so that a cancel or a signal can arrive. */
const LONG_STAGING_MS = 50;
/** Input is read between files, so many quick ones do not add up to a long edit. */
const QUICK_FILE_MS = 1;
const PAUSE_MS = 10;

/**
 * Locks `paths`, which are all that the change may touch, so that what the stage reads is what will be replaced.
 * Declare the result with `using`, so that an error frees the locks.
 */
export async function beginChange(paths: string[], options: ChangeOptions, call: Call): Promise<Stage> {
  return new Stage(call, options, options.dry_run ? undefined : await lock(paths, call));
}

/** Writes all that is staged, or none of it. */
export async function commit(stage: Stage): Promise<ChangeResult> {
  const { call, options, files } = stage;
  // An undo only brings back names that were there before.
  if (!options.flips) noteNewNames(files, call);
  await checkMovedArchives(files, call);
  const notes = await checkSyntax(files, options, call);
  notes.push(...notesOnHardLinks(files, call.workspace.roots));

  if (performance.now() - stage.startedAt > LONG_STAGING_MS + QUICK_FILE_MS * files.length) await sleep(PAUSE_MS);
  // This is the last moment to cancel. From here on the change is finished, even if the host has gone.
  if (call.signal.aborted) throw cancelled();
  const change = options.dry_run ? undefined : await delayExitDuring(() => write(stage));
  stage.unlock();

  if (change) for (const listener of call.workspace.changeListeners) notes.push(...(await listener(change, call)));
  return { files: await fileResults(files, options, call), step: change?.id, notes };
}

/** As `commit`, with each file's notes also among those of the whole, under its name. */
export async function commitFiles(stage: Stage): Promise<ChangeResult> {
  const { roots } = stage.call.workspace;
  const { files, step, notes } = await commit(stage);
  const fileNotes = files.flatMap((file) => file.notes.map((note) => `${roots.show(file.path)}: ${note}`));
  return { files, step, notes: [...fileNotes, ...notes] };
}

/** As `commit`, for a tool that stages exactly one file. */
export async function commitFile(stage: Stage): Promise<FileResult> {
  const { files, step, notes } = await commit(stage);
  const [file] = files as [FileResult];
  return { ...file, step, notes: [...file.notes, ...notes] };
}

function noteNewNames(files: FileChange[], { workspace }: Call): void {
  const leaving = files.filter(({ oldPath, path, after }) => oldPath !== path || after.type === "absent");
  const names = new NewNames(workspace.roots, new Set(leaving.map(({ oldPath }) => oldPath)));
  for (const { oldPath, path, before, notes } of files) {
    if (before.type === "absent" || oldPath !== path) notes.push(...names.notesOn(path));
  }
}

/** Returns undefined if no file needed to change. */
async function write(stage: Stage): Promise<Change | undefined> {
  const { options, call } = stage;
  const staged = stage.files.map((file) => ({
    file,
    before: stage.seenOf(file.before),
    after: stage.seenOf(file.after),
  }));
  const files = stage.files.filter(changesAnything);
  await writeInRounds(files, call);
  for (const file of files.filter(({ removedFolders }) => removedFolders)) {
    removeEmptyFolders(file.removedFolders ?? []);
    file.removedFolders = file.removedFolders?.filter((folder) => !lstatIfPresent(folder));
  }
  const step = await recordChange(staged, options.flips, call);
  return step && { id: step.id, tool: call.tool, files };
}
