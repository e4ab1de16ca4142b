import { beginChange, commitFile } from "../../commit/commit.ts";
import type { EditOptions } from "../../commit/edit-text.ts";
import type { FileResult } from "../../commit/result.ts";
import type { ChangeOptions } from "../../commit/stage.ts";
import { staleRevisionError } from "../../commit/stale-error.ts";
import { revertRun } from "../../commit/undo/net-change.ts";
import { movesInForce } from "../../commit/undo/select-steps.ts";
import { runPaced } from "../../edit/paced.ts";
import { ToolError } from "../../errors.ts";
import { bytesOf, type Entry, fileEntry, identityOf } from "../../files/entry.ts";
import { lstatIfPresent } from "../../files/lookup.ts";
import { parseRevision } from "../../files/revision.ts";
import { codecFor } from "../../text/encoding.ts";
import type { Call } from "../../workspace/call.ts";
import type { UndoStep } from "../../workspace/session/history.ts";
import type { StepFile } from "../../workspace/session/steps.ts";

/** `current` without the step, where another program has changed other lines since. */
async function rebasedUndo(
  { before, after, changedMode }: UndoStep,
  path: string,
  current: Entry,
  call: Call,
): Promise<Entry | undefined> {
  const left = call.workspace.history.contentOf(path, after);
  if (!left || before.type !== "file" || current.type !== "file") return undefined;
  const run = { before, after: fileEntry(left, changedMode ? undefined : before.mode) };
  return runPaced(revertRun(run, current), call.pace);
}

/** The files of earlier steps that undoing this one takes back. */
function flipsOfUndoing({ stepId, file, before }: UndoStep, path: string, { session, workspace }: Call): StepFile[] {
  // If that change also moved the file, the move stays in force.
  const flips = file.oldPath === file.path ? [file] : [];
  // Once the file is gone, nothing is left of its moves to undo.
  return before.type === "absent" ? [...flips, ...movesInForce(workspace.steps.of(session, stepId + 1), path)] : flips;
}

export async function undoEdit(path: string, options: EditOptions & ChangeOptions, call: Call): Promise<FileResult> {
  const { encoding, dry_run, validate_syntax } = options;
  const { session } = call;
  const { history, roots } = call.workspace;
  const shown = roots.show(path);
  const step = history.lastStep(path, session.name);
  if (!step) {
    const message = `This session holds no change to ${shown} to undo. Edit it back instead.`;
    throw new ToolError("nothing_to_undo", message, { path });
  }
  const flips = flipsOfUndoing(step, path, call);
  using stage = await beginChange([path], { dry_run, validate_syntax, flips }, call);
  const current = stage.read(path);
  const rebased = identityOf(current) !== step.after;
  // A chmod since then was no change of ours.
  const { before } = step;
  const keepsMode = before.type === "file" && current.type === "file" && !step.changedMode;
  const original = keepsMode ? { ...before, mode: undefined } : before;
  const restored = rebased ? options.rebase && (await rebasedUndo(step, path, current, call)) : original;
  if (!restored) {
    const nextStep =
      options.rebase || before.type !== "file" || current.type !== "file"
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
    withoutRead: true,
    rebased,
    codec: codecFor(bytesOf(restored) ?? bytesOf(current) ?? new Uint8Array(), encoding),
    removedFolders: step.madeFolders.filter((folder) => lstatIfPresent(folder)),
  });
  if (rebased) stage.note(path, "Rebased; the changes made since are kept.");
  if (!dry_run && !flips.includes(step.file)) call.remember(() => history.dropStep(path, step));
  return await commitFile(stage);
}
