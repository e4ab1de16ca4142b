// The one write path. A tool calls `beginChange`, stages what it wants, and calls `commit`.

import { setTimeout as sleep } from "node:timers/promises";
import { linesBetween, renumberedBy } from "../edit/moved-lines.ts";
import { cancelled } from "../errors.ts";
import { bytesOf } from "../files/entry.ts";
import { type Change, changesAnything, changesContent, type FileChange, isFolderMove } from "../history/change.ts";
import type { SideEffects } from "../history/history.ts";
import { delayExitDuring } from "../platform/exit.ts";
import { UTF8 } from "../text/encoding.ts";
import { mergeRanges } from "../text/ranges.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { checkStaged } from "./checks.ts";
import { lock } from "./locks.ts";
import { writeInRounds } from "./rounds.ts";
import { type ChangeOptions, Stage, type StagedFile } from "./stage.ts";

/** No input is read while an edit is worked out. After a long one we pause, so that a cancel or a signal can arrive. */
const LONG_STAGING_MS = 50;
/** Input is read between files, so many quick ones do not add up to a long edit. */
const QUICK_FILE_MS = 1;
const PAUSE_MS = 10;

export interface CommittedFile extends FileChange {
  /** Set if the edit was carried over changes that the caller had not seen. */
  readonly rebased?: boolean;
  readonly notes: string[];
}

export interface Committed {
  files: CommittedFile[];
  /** Missing if nothing was written. */
  step?: number;
  isDryRun: boolean;
  /** Notes on the change as a whole. Each file has its own as well. */
  notes: string[];
}

/**
 * Locks `paths`, which are all that the change may touch, so that what the stage reads is what will be replaced.
 * Declare the result with `using`, so that an error frees the locks.
 */
export async function beginChange(paths: string[], options: ChangeOptions, call: Call): Promise<Stage> {
  return new Stage(call, options, options.dry_run ? undefined : await lock(paths, call));
}

/** Writes all that is staged, or none of it. */
export async function commit(stage: Stage): Promise<Committed> {
  const { call, options } = stage;
  const { files, notes } = await checkStaged(stage.files, options, call);

  if (performance.now() - stage.startedAt > LONG_STAGING_MS + QUICK_FILE_MS * files.length) await sleep(PAUSE_MS);
  // This is the last moment to cancel. From here on the change is finished, even if the host has gone.
  if (call.signal.aborted) throw cancelled();
  if (options.dry_run) return { files, isDryRun: true, notes };
  const { written, change } = await delayExitDuring(() => write(files, options, call));
  stage.unlock();

  if (change) for (const listener of call.workspace.changeListeners) notes.push(...(await listener(change, call)));
  return { files: written, step: change?.id, isDryRun: false, notes };
}

/** Writes the files, and brings the history and the sessions up to date. There is no `change` if none needed writing. */
async function write(
  staged: StagedFile[],
  { undo }: ChangeOptions,
  call: Call,
): Promise<{ written: StagedFile[]; change?: Change }> {
  const { tool, session, workspace } = call;
  const outcomes = await writeInRounds(staged.filter(changesAnything), call);
  const written: StagedFile[] = [];
  const recorded: (FileChange & SideEffects)[] = [];
  const pace = paceWithoutCancel(call);
  for (const [index, file] of staged.entries()) {
    const outcome = outcomes.get(file);
    const result = outcome ? { ...file, after: outcome.after, notes: [...file.notes, ...outcome.notes] } : file;
    written.push(result);
    // A move gives a large file another revision, though its content is the same.
    if (outcome) recorded.push({ ...file, ...outcome, after: changesContent(file) ? outcome.after : file.after });
    remember(result, call);
    await pace(index, staged.length);
  }
  if (recorded.length === 0 && !undo) return { written };
  const { id } = workspace.history.add({ tool, session: session.name, undo }, recorded);
  return { written, change: recorded.length > 0 ? { id, files: written.filter(changesAnything) } : undefined };
}

function remember(file: StagedFile, { session, workspace }: Call): void {
  const { oldPath, path, after, how, splices, codec = UTF8, seenBefore, seenAfter } = file;
  if (oldPath !== path)
    for (const memory of [workspace.sessions, workspace.matches, workspace.history.contents])
      memory.move(oldPath, path, isFolderMove(file));
  // A move alone tells the caller nothing about the content.
  if (!how) return;
  if (seenBefore) session.seen.keepForUndo(path, seenBefore);
  if (after.type !== "file" || !seenAfter) return session.seen.delete(path);

  const { revision, bytes } = after;
  session.lastFile = { path, inner: "" };
  if (bytes && !changesContent(file)) workspace.history.contents.hold(path, revision, bytes, "read");
  const old = bytesOf(file.before);
  // After an undo or several edits of one file, only the net change tells which numbers have moved.
  const renumbered =
    how !== "written" && !splices && seenBefore && old && bytes
      ? mergeRanges([...seenBefore.renumbered, ...renumberedBy(linesBetween(old, bytes, codec))])
      : seenAfter.renumbered;
  session.seen.set(path, { ...seenAfter, revision, base: revision, renumbered });
}
