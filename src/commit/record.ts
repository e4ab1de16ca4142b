// Brings the session up to date with a change that has been written.

import { linesShiftedBy, linesThatMayDiffer } from "../edit/moved-lines.ts";
import { type Paced, runPaced } from "../edit/paced.ts";
import { UTF8 } from "../text/encoding.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import {
  changesAnything,
  changesContent,
  changesMode,
  type FileChange,
  isFolderMove,
} from "../workspace/files/change.ts";
import { bytesOf, identityOf, isTooLargeToEdit, revisionOf } from "../workspace/files/entry.ts";
import type { History } from "../workspace/session/history.ts";
import type { Session } from "../workspace/session/session.ts";
import type { Step, StepFile } from "../workspace/session/steps.ts";

/** Gives the step, unless nothing was written. */
export async function recordInSession(
  staged: FileChange[],
  flips: StepFile[] | undefined,
  call: Call,
): Promise<Step | undefined> {
  const { sessions, history, steps, matches } = call.workspace;
  const pace = paceWithoutCancel(call);
  for (const file of flips ?? []) file.undone = !file.undone;
  const written = staged.filter(changesAnything);
  const step = written.length > 0 ? steps.add(call.tool, call.session.name, written, flips) : undefined;
  let fileIndex = 0;
  for (const [index, file] of staged.entries()) {
    if (file.oldPath !== file.path)
      for (const memory of [sessions, history, matches]) memory.move(file.oldPath, file.path, isFolderMove(file));
    if (step && changesContent(file)) recordUndoStep(file, step.id, fileIndex, history);
    if (file === written[fileIndex]) fileIndex++;
    // A move alone tells the caller nothing about the content.
    if (file.how) await runPaced(recordContent(file, call.session, history), pace);
    await pace(index, staged.length);
  }
  return step;
}

function recordUndoStep(file: FileChange, stepId: number, fileIndex: number, history: History): void {
  const { path, before, after, how, madeFolders } = file;
  // An undo may make or remove a folder, which is nothing for `undo_edit`.
  if (before.type === "folder" || after.type === "folder") history.forgetSteps(path);
  else if (how === "undone") history.popStep(path);
  else if (isTooLargeToEdit(before)) history.forgetSteps(path);
  else
    history.pushStep(path, {
      before,
      after: identityOf(after),
      changedMode: changesMode(file),
      madeFolders,
      stepId,
      fileIndex,
    });
}

function* recordContent(file: FileChange, session: Session, history: History): Paced<void> {
  const { path, before, after, how, splices, withoutRead, codec = UTF8 } = file;
  if (after.type !== "file") return session.forget(path);

  session.lastFile = { path, inner: "" };
  if (after.bytes) history.hold(path, after.revision, after.bytes);
  const old = bytesOf(before);
  if (withoutRead && (!old || !session.seen(path))) return session.recordSearchHit(path, after.revision);
  if (how === "written" || !old || !after.bytes) return session.recordWholeFile(path, after.revision);

  const lastSeen = session.seen(path)?.revision;
  session.recordEdit(path, after.revision);
  // The caller passed a revision from a search or an error, which does not tell it where the lines of its last read went.
  if (lastSeen && lastSeen !== revisionOf(before)) {
    if (withoutRead) session.markUnseenChange(path, lastSeen);
    session.markLinesStale(path, linesThatMayDiffer(history.contentOf(path, lastSeen), old, codec));
  }
  const shifted = splices ? yield* linesShiftedBy(splices, old, codec) : linesThatMayDiffer(old, after.bytes, codec);
  session.markLinesStale(path, shifted);
}
