import { beginChange, commitFile } from "../../commit/commit.ts";
import type { EditOptions } from "../../commit/edit-text.ts";
import type { FileResult } from "../../commit/result.ts";
import { staleRevisionError } from "../../commit/revision-check.ts";
import type { ChangeOptions } from "../../commit/stage.ts";
import { revertRun } from "../../commit/undo/net-change.ts";
import { flipsOf } from "../../commit/undo/select-steps.ts";
import { runPaced } from "../../edit/paced.ts";
import { ToolError } from "../../errors.ts";
import { codecFor } from "../../text/encoding.ts";
import type { Call } from "../../workspace/call.ts";
import { bytesOf, type Entry, fileEntry, identityOf, revisionOf } from "../../workspace/files/entry.ts";
import { parseRevision } from "../../workspace/files/revision.ts";
import type { UndoStep } from "../../workspace/session/history.ts";
import type { StepFile } from "../../workspace/session/steps.ts";

/** `current` without the step, where another program has changed other lines since. */
async function rebasedUndo(
  { before, after, changedMode }: UndoStep,
  path: string,
  current: Entry,
  call: Call,
): Promise<Entry | undefined> {
  const left = call.workspace.session.history.contentOf(path, after);
  if (!left || before.type !== "file" || current.type !== "file") return undefined;
  const run = { before, after: fileEntry(left, changedMode ? undefined : before.mode) };
  return runPaced(revertRun(run, current), call.pace);
}

function flipsOfUndoing({ stepId, fileIndex }: UndoStep, call: Call): StepFile[] {
  const step = call.workspace.session.steps.get(stepId);
  const file = step?.files[fileIndex];
  // If that change also moved the file, the move stays in force.
  return step && file && file.oldPath === file.path ? flipsOf({ steps: [step], files: new Set([file]) }) : [];
}

export async function undoEdit(path: string, options: EditOptions & ChangeOptions, call: Call): Promise<FileResult> {
  const { encoding, dry_run, validate_syntax } = options;
  const { session, roots } = call.workspace;
  const shown = roots.show(path);
  const step = session.history.lastStep(path);
  if (!step) {
    const message = `This process holds no change to ${shown} to undo. Edit it back instead.`;
    throw new ToolError("nothing_to_undo", message, { path });
  }
  const flips = flipsOfUndoing(step, call);
  using stage = await beginChange([path], { dry_run, validate_syntax, flips }, call);
  const current = stage.read(path);
  const rebased = identityOf(current) !== step.after;
  // A chmod since then was no change of ours.
  const { before } = step;
  const keepsMode = before.type === "file" && current.type === "file" && !step.changedMode;
  const original = keepsMode ? { ...before, mode: undefined } : before;
  const restored = rebased ? options.rebase && (await rebasedUndo(step, path, current, call)) : original;
  if (!restored) {
    const nextStep = options.rebase
      ? "Read it and edit it back instead."
      : "Pass rebase: true to keep it, or edit back.";
    const message = `Someone else has changed ${shown} since, and undoing would lose their work. ${nextStep}`;
    throw staleRevisionError({ path, expected: step.after, current, encoding, message }, call);
  }
  // With conversations mixed, the last change may be another's. Then only a revision shows that it is the caller's own.
  const revision = options.revision && parseRevision(options.revision);
  const namesLastChange = revision && (revision.startsWith(step.after) || step.after.startsWith(revision));
  if ((revision || session.stateless) && !(rebased && namesLastChange)) stage.checkRevision(path, options);
  stage.put(path, restored, {
    how: "undone",
    withoutRead: rebased,
    revision: revisionOf(current) ?? undefined,
    rebased,
    codec: codecFor(bytesOf(restored) ?? bytesOf(current) ?? new Uint8Array(), encoding),
    removedFolders: step.madeFolders,
  });
  if (rebased) stage.note(path, "Rebased; the changes made since are kept.");
  return await commitFile(stage);
}
