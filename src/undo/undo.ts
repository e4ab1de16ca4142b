// Takes back a run of steps, all or none.

import { dirname } from "node:path";
import type { Committed } from "../commit/commit.ts";
import { beginChange, commit } from "../commit/commit.ts";
import type { EditOptions } from "../commit/edit-text.ts";
import type { ChangeOptions, Stage } from "../commit/stage.ts";
import { staleRevisionError } from "../commit/stale-error.ts";
import { ToolError } from "../errors.ts";
import { bytesOf, identityOf, UNREAD_FILE, withBytes, withHash } from "../files/entry.ts";
import { orNothing, realPathOfEntry, tryStat } from "../files/lookup.ts";
import { foldersAbove, withinAny } from "../files/paths.ts";
import { isRevisionOf, parseRevision } from "../files/revision.ts";
import type { Project } from "../history/project.ts";
import { COMMAND, type Head, OUTSIDE, type Step, type StepPart } from "../history/steps.ts";
import { mapPaced } from "../pace.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { headOf } from "../workspace/paths/git.ts";
import { refusal } from "../workspace/paths/policy.ts";
import { inOrder, revertRuns } from "./net-change.ts";
import {
  hasOutgrown,
  hostFileTest,
  isOnlyNamed,
  mayName,
  notesOnNotKept,
  ruleAgainst,
  rulesAgainstUndo,
} from "./reach.ts";
import { Reverter } from "./revert.ts";
import { argument, lastEditOf, type StepQuery, selectToUndo, undoRecordOf, type Who } from "./select.ts";
import { stayingMoves, stretchesOf } from "./stretches.ts";

/** An undo brings back what was there, so only a merge can break the syntax. A few files show that. */
const MAX_SYNTAX_CHECKS = 25;
const WHOSE_CHANGE = "A person's save during a command cannot be told from the command's own, and is undone with it.";

interface UndoOptions extends ChangeOptions {
  force?: boolean;
  /** The steps that the parts are of. */
  steps: Step[];
  /** Tells the paths that may change although they are in no root. */
  isHostFile?(path: string): boolean;
  /** Runs once the paths are locked, and may refuse. */
  check?(stage: Stage): Promise<void>;
}

/** The one undo. It takes back `parts`, and follows the files through the moves of folders that stay. */
async function undo(parts: StepPart[], staying: StepPart[], options: UndoOptions, call: Call): Promise<Committed> {
  const { roots } = call.workspace;
  const { force = false, steps } = options;
  const stretches = stretchesOf(parts, staying);
  const paths = stretches.flatMap(({ changes, folderMove }) => [
    ...changes.all.flatMap(({ homePath, path }) => [homePath, path]),
    ...(folderMove ? [folderMove.oldPath, folderMove.path] : []),
  ]);
  // A root that has gone, or a folder that a symlink has replaced, must be back before what was in it can be looked up.
  const isAway = (path: string): boolean => (path === roots.first ? !tryStat(path) : !!tryStat(path)?.isSymbolicLink());
  const holders = new Set(paths.flatMap((path) => foldersAbove(path)));
  const away = [...new Set(paths)].filter((path) => (holders.has(path) || path === roots.first) && isAway(path));
  const isUnderAway = withinAny(new Set(away));
  const toCheck = [...new Set(paths)].filter((path) => !isUnderAway(path === roots.first ? path : dirname(path)));
  // The roots or the symlinks on the way may have changed since.
  await mapPaced(toCheck, call.pace, (path) => {
    const real = options.isHostFile?.(path)
      ? realPathOfEntry(path)
      : roots.forWriting(path, call.session, { entry: true });
    if (real === path) return;
    const message = `A folder above ${roots.show(path)} has since become a symlink. Nothing was written. Remove that link, and undo again.`;
    throw new ToolError("stale_revision", message, { path, paths: [path] });
  });

  using stage = await beginChange(paths, options, call);
  await options.check?.(stage);
  const reverter = new Reverter(
    stage,
    force,
    !force && steps.every(({ tool }) => tool !== COMMAND && tool !== OUTSIDE),
    options.isHostFile,
  );
  for (const { changes, folderMove } of stretches.toReversed()) {
    if (folderMove) reverter.moveBack(folderMove);
    await reverter.revert(changes.all);
  }
  return await commit(stage);
}

function headInWords({ branch, commit }: Head): string {
  return [branch, commit?.slice(0, 8)].filter(Boolean).join(" at ");
}

/** An undo changes only working files. After a checkout, it would put one branch's files on another. */
function checkHead(steps: Step[], force: boolean, call: Call): string[] {
  const switched = steps.find(({ headBefore: from, headAfter: to }) => from && to && from.branch !== to.branch);
  if (switched && !force) {
    const [from, to] = [switched.headBefore, switched.headAfter].map((head) => head?.branch ?? headInWords(head ?? {}));
    const message = `Git's branch changed from ${from} to ${to} during step ${switched.number}, and an undo would put the files of one on the other. Nothing was written. Use git to switch back instead, or add ${argument(call, "force")}.`;
    throw new ToolError("stale_revision", message, { step: switched.number, branches: [from, to] });
  }
  const now = headOf(call.workspace.roots.first);
  const heads = steps.flatMap(({ headBefore, headAfter }) => [headBefore, headAfter]);
  const other = now && heads.find((head) => head && headInWords(head) !== headInWords(now));
  return other
    ? [`Git's HEAD was ${headInWords(other)}, and is now ${headInWords(now)}. An undo changes only the working files.`]
    : [];
}

function notesOnProtected(parts: StepPart[], call: Call): string[] {
  const paths = new Set(parts.map(({ path }) => path));
  const names = new Set(parts.filter((part) => mayName(part, call)).map(({ path }) => call.workspace.roots.show(path)));
  const which = `${counted(paths.size, "protected file")}${names.size > 0 ? ` (${listed([...names], 10)})` : ""}`;
  return paths.size > 0
    ? [`Left as it is: ${which}. The user can restore what is not denied with: filewright undo.`]
    : [];
}

export interface UndoRequest extends StepQuery {
  force: boolean;
  dry_run: boolean;
}

/** For `changes`. It also gives the steps that it has taken back. */
export async function undoSteps(
  project: Project,
  request: UndoRequest,
  call: Call,
): Promise<Committed & { steps: Step[] }> {
  const { force, dry_run } = request;
  const { roots } = call.workspace;
  const selection = await selectToUndo(project, request, call);
  const { steps } = selection;
  const headNotes = checkHead(steps, force, call);
  const selected = selection.parts.map((part) =>
    force && hasOutgrown(part) ? { ...part, leftOut: undefined, after: UNREAD_FILE } : part,
  );
  const rules = await rulesAgainstUndo(project, selected, call);
  const [open, closed] = [selected.filter((part) => !rules.has(part)), [...rules.keys()]];
  const [firstRefused] = rules;
  if (firstRefused && open.length === 0) {
    const [part, rule] = firstRefused;
    throw mayName(part, call)
      ? roots.refusal(rule, part.path).about(part.path)
      : refusal("What that step changed", rule);
  }
  const isHostFile = call.isCommand ? hostFileTest(project, call) : undefined;
  const outside = isHostFile && open.find(({ path }) => !roots.rootOf(path) && !isHostFile(path));
  if (outside) {
    const message = `${outside.path} is outside the project. To undo that too, add --root ${roots.first}, and then --root with its folder.`;
    throw new ToolError("outside_roots", message, { path: outside.path });
  }
  // What is at such a path now is unknown to the history, so only force takes its other changes back.
  const notKept = new Set(open.filter(isOnlyNamed).map(({ path }) => path));
  const parts = open.filter((part) => (force ? !isOnlyNamed(part) : !notKept.has(part.path)));
  const notes = [...notesOnNotKept(open, call), ...notesOnProtected(closed, call), ...headNotes];
  if (parts.length === 0 && !open.some(({ leftOut }) => leftOut)) {
    const step = steps.at(-1)?.number;
    throw new ToolError(
      "nothing_to_undo",
      `Step ${step} cannot be undone. ${notes.join(" ")} To undo an earlier step, name it.`,
      { step },
    );
  }
  if (steps.some(({ tool }) => tool === COMMAND)) notes.push(WHOSE_CHANGE);
  const record = undoRecordOf({ ...selection, parts: inOrder(parts, open.filter(isOnlyNamed)) }, project);
  const maxSyntaxChecks = call.isCommand ? 0 : MAX_SYNTAX_CHECKS;
  const committed = await undo(
    parts,
    stayingMoves(project, parts),
    { dry_run, force, steps, maxSyntaxChecks, undo: record, isHostFile },
    call,
  );
  return { ...committed, steps, notes: [...committed.notes, ...notes, ...selection.notes] };
}

/** For `undo_edit`: the latest change to the content of one file. */
export async function undoEdit(
  project: Project,
  path: string,
  who: Who,
  options: EditOptions & ChangeOptions,
  call: Call,
): Promise<Committed> {
  const { encoding, rebase, dry_run, validate_syntax } = options;
  const { step, part, undoes } = lastEditOf(project, path, who, call);
  const { before, after } = part;
  if (isOnlyNamed(part))
    throw new ToolError("nothing_to_undo", `${notesOnNotKept([part], call)} Edit it back instead.`, { path });
  const notes = [...checkHead([step], false, call), ...(step.tool === COMMAND ? [WHOSE_CHANGE] : [])];
  const expected = identityOf(after);
  const check = async (stage: Stage): Promise<void> => {
    const current = stage.read(path);
    const hasChanged = identityOf(await withHash(current, call.pace)) !== expected;
    const fits =
      hasChanged &&
      [before, after, current].every(({ type }) => type === "file") &&
      (await revertRuns([{ before, after }], current, call.pace));
    if (hasChanged && !(rebase && fits)) {
      const nextStep = fits ? "Pass rebase: true to keep it, or edit back." : "Read it and edit it back instead.";
      const message = `Someone else has changed ${call.workspace.roots.show(path)} since, and undoing would lose their work. ${nextStep}`;
      // The step may be a command's, which wrote a secret there.
      const older = ruleAgainst("read", part, call) ? undefined : orNothing(() => bytesOf(withBytes(after)));
      throw staleRevisionError({ path, expected, older, current, encoding, message }, call);
    }
    // With conversations mixed, the last change may be another's. Then only a revision shows that it is the caller's own.
    const revision = options.revision && parseRevision(options.revision);
    const namesLastChange = revision && after.type === "file" && isRevisionOf(revision, after);
    if ((revision || call.session.stateless) && !(hasChanged && namesLastChange)) stage.checkRevision(path, options);
    if (hasChanged) stage.markRebased(path, "Rebased; the changes made since are kept.");
  };
  const asNamedNow = { ...part, oldPath: path, path, encoding: encoding ?? part.encoding };
  const committed = await undo(
    [asNamedNow],
    [],
    { dry_run, validate_syntax, steps: [step], undo: { undoes, redoes: [] }, check },
    call,
  );
  return { ...committed, notes: [...committed.notes, ...notes] };
}
