// Brings the steps and the session up to date with a change that has been written.

import { linesBetween, renumberedBy } from "../edit/moved-lines.ts";
import { bytesOf, identityOf, isTooLargeToEdit } from "../files/entry.ts";
import { changesAnything, changesContent, changesMode, type FileChange, isFolderMove } from "../history/change.ts";
import { UTF8 } from "../text/encoding.ts";
import { mergeRanges } from "../text/ranges.ts";
import { type Call, paceWithoutCancel } from "../workspace/call.ts";
import type { History } from "../workspace/session/history.ts";
import type { Seen } from "../workspace/session/seen.ts";
import type { Step, StepFile } from "../workspace/session/steps.ts";

/** A staged file, with what the caller has seen of it on each side of the change. */
export interface SeenChange {
  file: FileChange;
  before: Seen | undefined;
  after: Seen | undefined;
}

/** Gives the step, unless nothing was written. */
export async function recordChange(
  staged: SeenChange[],
  flips: StepFile[] | undefined,
  call: Call,
): Promise<Step | undefined> {
  const { sessions, history, steps, matches } = call.workspace;
  const pace = paceWithoutCancel(call);
  for (const file of flips ?? []) file.undone = !file.undone;
  const written = staged.map(({ file }) => file).filter(changesAnything);
  const step = written.length > 0 ? steps.add(call.tool, call.session.name, written, flips) : undefined;
  let fileIndex = 0;
  for (const [index, change] of staged.entries()) {
    const { file } = change;
    if (file.oldPath !== file.path)
      for (const memory of [sessions, history, matches]) memory.move(file.oldPath, file.path, isFolderMove(file));
    const stepFile = file === written[fileIndex] ? step?.files[fileIndex++] : undefined;
    if (step && stepFile && changesContent(file)) recordUndoStep(file, step, stepFile, history);
    // A move alone tells the caller nothing about the content.
    if (file.how) recordContent(change, call);
    await pace(index, staged.length);
  }
  return step;
}

function recordUndoStep(change: FileChange, { id, session }: Step, file: StepFile, history: History): void {
  const { path, before, after, how, madeFolders } = change;
  // An undo may make or remove a folder, which is nothing for `undo_edit`.
  if (before.type === "folder" || after.type === "folder") history.forgetSteps(path);
  else if (how === "undone") return;
  else if (isTooLargeToEdit(before)) history.forgetSteps(path);
  else {
    const changedMode = changesMode(change);
    history.pushStep(path, { before, after: identityOf(after), changedMode, madeFolders, session, stepId: id, file });
  }
}

function recordContent({ file, before, after: seen }: SeenChange, { session, workspace }: Call): void {
  const { path, after, how, splices, codec = UTF8 } = file;
  if (before) session.seen.keepForUndo(path, before);
  if (after.type !== "file" || !seen) return session.seen.delete(path);

  const { revision, bytes } = after;
  session.lastFile = { path, inner: "" };
  if (bytes) workspace.history.hold(path, revision, bytes);
  const old = bytesOf(file.before);
  // After an undo or several edits of one file, only the net change tells which numbers have moved.
  const renumbered =
    how !== "written" && !splices && before && old && bytes
      ? mergeRanges([...before.renumbered, ...renumberedBy(linesBetween(old, bytes, codec))])
      : seen.renumbered;
  session.seen.set(path, { ...seen, revision, base: revision, renumbered });
}
