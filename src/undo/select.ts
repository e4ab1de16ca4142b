// Chooses the parts of the history that a list, a diff or an undo is about.

import { dirname } from "node:path";
import { ToolError } from "../errors.ts";
import { afterMove, isWithin } from "../files/paths.ts";
import { isFolderMove, isMove } from "../history/change.ts";
import type { History, PartId, Step, StepPart, UndoRecord } from "../history/history.ts";
import { LIMITS } from "../limits.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";

export const NOT_HELD = `Contents are held for the newest ${LIMITS.held_steps} steps, up to ${sizeInWords(LIMITS.held_bytes)}, and never for a file over ${sizeInWords(LIMITS.edit_bytes)}.`;

export interface StepSelection {
  /** The session's own, oldest first. */
  steps: Step[];
  /** The parts of those steps that are meant. */
  parts: Set<StepPart>;
  /** How many steps in the range are other sessions'. */
  others: number;
  /** The steps in the range that are too old to be listed. `path` does not narrow them. */
  forgotten?: { last: number; inWords: string };
  isHeld(part: StepPart): boolean;
}

/** `path` covers every change to a file that has ever had a name within it, whatever the file was called at the time. */
function partsWithin(all: StepPart[], path: string | undefined): Set<StepPart> {
  if (path === undefined) return new Set(all);
  const parts = new Set<StepPart>();
  const follow = (inOrder: StepPart[], from: "path" | "oldPath", to: "path" | "oldPath"): void => {
    const names = new Set([path]);
    const isCovered = (name: string): boolean =>
      names.has(name) || (dirname(name) !== name && isCovered(dirname(name)));
    for (const part of inOrder) {
      if (isMove(part) && isCovered(part[from])) names.add(part[to]);
      else if (isFolderMove(part)) for (const name of [...names]) names.add(afterMove(name, part[from], part[to]));
      if (isCovered(part.path) || isCovered(part.oldPath)) parts.add(part);
    }
  };
  follow(all, "oldPath", "path");
  follow(all.toReversed(), "path", "oldPath");
  return parts;
}

/** The session's steps from `since` on. Only the newest can be undone, and those before them are listed up to a limit. */
export function selectSteps(
  since: number,
  path: string | undefined,
  { session, workspace: { history } }: Call,
): StepSelection {
  const all = history.steps.filter(({ parts }) => parts.length > 0);
  const firstHeld = all.at(-LIMITS.held_steps)?.id ?? 0;
  let room: number = LIMITS.listed_files;
  const unlisted = all.findLastIndex(({ id, parts }) => {
    if (id < firstHeld) room -= parts.length;
    return room < 0;
  });
  const last = all[unlisted]?.id ?? (history.steps[0]?.id ?? 1) - 1;
  const listed = all.slice(unlisted + 1);
  const own = listed.filter((step) => step.session === session.name);
  const steps = own.filter(({ id }) => id >= since);
  const within = partsWithin(
    own.flatMap(({ parts }) => parts),
    path,
  );
  return {
    steps,
    parts: new Set(within.values().filter(({ step }) => step >= since)),
    others: listed.filter(({ id }) => id >= since).length - steps.length,
    forgotten: since > last ? undefined : { last, inWords: since === last ? `${last}` : `${since} to ${last}` },
    isHeld: (part) => part.step >= firstHeld && history.isHeld(part),
  };
}

/** The selected parts in order, along with every move of a folder, since that changes the names of the others. */
export function partsToAddUp({ steps, parts }: StepSelection): StepPart[] {
  return steps.flatMap((step) => step.parts.filter((part) => parts.has(part) || isFolderMove(part)));
}

/** The numbers of the selected steps whose contents are gone. */
export function stepsNotHeld({ steps, parts, isHeld }: StepSelection): number[] {
  return steps.filter((step) => step.parts.some((part) => parts.has(part) && !isHeld(part))).map(({ id }) => id);
}

/** Undos, and what they took back, are left out: taking those back too could only redo something. */
function latestInForce(selection: StepSelection, history: History): StepSelection {
  const inForce = selection.steps
    .filter((step) => !step.undo)
    .map((step) => ({ ...step, parts: step.parts.filter((part) => !history.isUndone(part)) }));
  const latest = inForce.findLastIndex((step) => step.parts.some((part) => selection.parts.has(part)));
  const parts = new Set(inForce[latest]?.parts.filter((part) => selection.parts.has(part)));
  return { ...selection, steps: inForce.slice(Math.max(0, latest)), parts, forgotten: undefined };
}

export function selectToUndo(since: number | undefined, path: string | undefined, call: Call): StepSelection {
  const { history, roots } = call.workspace;
  const selection = since ? selectSteps(since, path, call) : latestInForce(selectSteps(1, path, call), history);
  const lost = stepsNotHeld(selection).at(-1) ?? selection.forgotten?.last;
  if (lost) {
    const message = `Step ${lost} cannot be undone. ${NOT_HELD} Pass a later since, or edit the files back.`;
    throw new ToolError("nothing_to_undo", message, { step: lost });
  }
  if (selection.parts.size > 0) return selection;
  const which = `${path ? ` to ${roots.show(path)}` : ""}${since ? ` from step ${since} on` : ""}`;
  throw new ToolError(
    "nothing_to_undo",
    `This session has no change${which} left to undo. action "list" shows its steps.`,
  );
}

function idOf({ step, index }: PartId): PartId {
  return { step, index };
}

/** What undoing the selection takes back and, where it holds undos, puts in force again. */
export function undoRecordOf({ steps, parts }: StepSelection, history: History): UndoRecord {
  const willBeUndone = new Map<StepPart, boolean>();
  for (const step of steps.toReversed()) {
    const selected = step.parts.filter((part) => parts.has(part));
    if (!step.undo) for (const part of selected) willBeUndone.set(part, true);
    const paths = new Set(selected.flatMap(({ oldPath, path }) => [oldPath, path]));
    const hasMove = selected.some(isMove);
    const reverse = (ids: PartId[] = [], isUndone: boolean): void => {
      for (const part of ids.flatMap((id) => history.part(id) ?? [])) {
        // A file that was moved onto a deleted one's name has the same path, but only a move brings it back.
        const isOfSelected = paths.has(part.path) && (hasMove || !isMove(part));
        if (selected.length === step.parts.length || isOfSelected) willBeUndone.set(part, isUndone);
      }
    };
    reverse(step.undo?.undoes, false);
    reverse(step.undo?.redoes, true);
  }
  const changed = [...willBeUndone.keys()].filter((part) => willBeUndone.get(part) !== history.isUndone(part));
  return {
    undoes: changed.filter((part) => willBeUndone.get(part)).map(idOf),
    redoes: changed.filter((part) => !willBeUndone.get(part)).map(idOf),
  };
}

/** The parts that made the file at `path` what it is, newest first. It is followed back through anyone's moves. */
function* pastOf(path: string, { steps }: History): Generator<[StepPart, Step]> {
  let name = path;
  for (const step of steps.toReversed()) {
    for (const part of step.parts.toReversed()) {
      const covers = (side: string): boolean => side === name || (isFolderMove(part) && isWithin(side, name));
      if (covers(part.path)) {
        name = afterMove(name, part.path, part.oldPath);
        yield [part, step];
        // What had this name before has moved away, and its past with it.
      } else if (covers(part.oldPath)) return;
    }
  }
}

/** The session's latest change to a file's content that is still in force, and all that undoing it takes back. */
export function lastEditOf(
  path: string,
  { session, workspace: { history, roots } }: Call,
): { part: StepPart; undoes: PartId[] } {
  const moves: StepPart[] = [];
  /** How many later changes have been undone to get back this far, and the most at any time. */
  const depth = { now: 0, most: 0 };
  for (const [part, step] of pastOf(path, history)) {
    const isOwn = step.session === session.name;
    const isInForce = isOwn && !step.undo && !history.isUndone(part);
    if (isMove(part)) {
      if (isInForce && !isFolderMove(part)) moves.push(part);
      continue;
    }
    if (part.before.type === "folder" || part.after.type === "folder" || depth.most >= LIMITS.undo_steps) break;
    if (isInForce && !history.isHeld(part)) break;
    // Once the file is gone, nothing is left of its moves to undo.
    if (isInForce) return { part, undoes: [part, ...(part.before.type === "absent" ? moves : [])].map(idOf) };
    if (isOwn) depth.now += step.undo?.undoes.length ? 1 : -1;
    depth.most = Math.max(depth.most, depth.now);
  }
  const message = `This session holds no change to ${roots.show(path)} to undo. Edit it back instead.`;
  throw new ToolError("nothing_to_undo", message, { path });
}
