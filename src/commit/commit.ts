// The one write path. A tool calls `beginChange`, stages what it wants, and calls `commit`.

import { setTimeout as sleep } from "node:timers/promises";
import { linesBetween, renumberedBy } from "../edit/moved-lines.ts";
import { cancelled, ToolError } from "../errors.ts";
import { bytesOf, isTooLargeToEdit } from "../files/entry.ts";
import { changesAnything, changesContent, type FileChange, isFolderMove } from "../history/change.ts";
import { changesNotKept, PendingStep, type StepRequest } from "../history/record.ts";
import { LIMITS } from "../limits.ts";
import { mapPaced } from "../pace.ts";
import { delayExitDuring } from "../platform/exit.ts";
import { UTF8 } from "../text/encoding.ts";
import { mergeRanges } from "../text/ranges.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import { requireSaved, saveBeforeChanging } from "../workspace/editor.ts";
import { headOf } from "../workspace/paths/git.ts";
import { checkStaged } from "./checks.ts";
import { lock } from "./locks.ts";
import { writeInRounds } from "./rounds.ts";
import { type ChangeOptions, Stage, type StagedFile } from "./stage.ts";

/** No input is read while an edit is worked out. After a long one we pause, so that a cancel or a signal can arrive. */
const LONG_STAGING_MS = 50;
/** Input is read between files, so many quick ones do not add up to a long edit. */
const QUICK_FILE_MS = 1;
const PAUSE_MS = 10;
const NOT_KEPT = "The history does not keep what this replaced, so it cannot be undone.";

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
  call.trace.changing = paths;
  await saveBeforeChanging(paths, call);
  return new Stage(call, options, options.dry_run ? undefined : await lock(paths, call));
}

/** Writes all that is staged, or none of it. */
export async function commit(stage: Stage): Promise<Committed> {
  const { call, options } = stage;
  const { files, notes } = await checkStaged(stage.files, options, call);

  if (performance.now() - stage.startedAt > LONG_STAGING_MS + QUICK_FILE_MS * files.length) await sleep(PAUSE_MS);
  if (call.signal.aborted) throw cancelled();
  if (options.dry_run) {
    // Only a file that is not in memory is likely to be more than can be kept.
    if (files.some(({ before }) => isTooLargeToEdit(before)))
      await call.workspace.history.use((project) => changesNotKept(project, requestOf(files, options, call)));
    return { files, isDryRun: true, notes };
  }
  // The user may have begun to type while this was staged.
  requireSaved(call.trace.changing ?? [], call);
  if (files.some(changesAnything)) call.requireApproval?.({ files: files.filter(changesAnything) });
  const { written, step } = await write(files, options, call);
  stage.unlock();

  const change = { id: step ?? 0, files: written.filter(changesAnything) };
  if (change.files.length === 0) return { files: written, isDryRun: false, notes };
  for (const listener of call.workspace.changeListeners) notes.push(...(await listener(change, call)));
  return { files: written, step, isDryRun: false, notes };
}

function requestOf(staged: StagedFile[], { undo }: ChangeOptions, { tool, session, workspace }: Call): StepRequest {
  const { roots } = workspace;
  const files = staged.filter(changesAnything);
  return { tool, session: session.name, undo, head: headOf(roots.first), files, show: (path) => roots.show(path) };
}

/** Records the step, writes the files, and brings the sessions up to date. */
async function write(
  staged: StagedFile[],
  options: ChangeOptions,
  call: Call,
): Promise<{ written: StagedFile[]; step?: number }> {
  const request = requestOf(staged, options, call);
  const { files } = request;
  using pending = files.length > 0 || options.undo ? await beginStep(request, call) : undefined;
  // From here on the change is finished, even if it is cancelled or the host has gone.
  return await delayExitDuring(async () => {
    const outcomes = await writeInRounds(files, call, !!options.undo).catch((error) => {
      if (error instanceof ToolError && error.details.partly_written) pending?.abandon();
      throw error;
    });
    const step = pending?.finish(outcomes);
    const pace = paceWithoutCancel(call);
    const written = await mapPaced(staged, pace, (file) => {
      const outcome = outcomes.get(file);
      const notes = [...file.notes, ...(outcome?.notes ?? []), ...(pending?.notKept.has(file) ? [NOT_KEPT] : [])];
      const result = { ...file, after: outcome?.after ?? file.after, notes };
      remember(result, call);
      return result;
    });
    return { written, step };
  });
}

function beginStep(request: StepRequest, call: Call): Promise<PendingStep> {
  const onHeldUp = (): void => call.stepAside(request.files.flatMap(({ oldPath, path }) => [oldPath, path]));
  const waiting = { signal: call.signal, timeoutMs: LIMITS.work_ms, onHeldUp };
  return call.workspace.history.use((project) => PendingStep.begin(project, request, waiting, call.pace));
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
