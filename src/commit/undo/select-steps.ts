import { dirname } from "node:path";
import { afterMove } from "../../files/paths.ts";
import type { FileChange } from "../../history/change.ts";
import { LIMITS } from "../../limits.ts";
import { sizeInWords } from "../../text/wording.ts";
import type { Step, StepFile, Steps } from "../../workspace/session/steps.ts";

export const NOT_HELD = `Contents are held for the newest ${LIMITS.held_steps} steps, up to ${sizeInWords(LIMITS.held_bytes)}, and never for a file over ${sizeInWords(LIMITS.edit_bytes)}.`;

export interface Selection {
  steps: Step[];
  /** The files of those steps that `path` covers. */
  files: Set<StepFile>;
}

/** `path` covers every change to a file that has ever had a name within it, whatever the file was called at the time. */
export function select(steps: Step[], path: string | undefined): Selection {
  const all = steps.flatMap((step) => step.files);
  if (path === undefined) return { steps, files: new Set(all) };
  const files = new Set<StepFile>();
  const follow = (inOrder: StepFile[], from: "path" | "oldPath", to: "path" | "oldPath"): void => {
    const names = new Set([path]);
    const isCovered = (name: string): boolean =>
      names.has(name) || (dirname(name) !== name && isCovered(dirname(name)));
    for (const file of inOrder) {
      if (file.path !== file.oldPath && isCovered(file[from])) names.add(file[to]);
      else if (file.movesFolder) for (const name of [...names]) names.add(afterMove(name, file[from], file[to]));
      if (isCovered(file.path) || isCovered(file.oldPath)) files.add(file);
    }
  };
  follow(all, "oldPath", "path");
  follow(all.toReversed(), "path", "oldPath");
  return { steps, files };
}

/** The selected changes in order, along with every move of a folder, since that changes the names of the others. */
export function* changesIn({ steps, files }: Selection): Generator<[StepFile, FileChange]> {
  for (const step of steps) {
    for (const file of step.files) {
      const { change } = file;
      if (change && (files.has(file) || file.movesFolder)) yield [file, change];
    }
  }
}

/** The selected steps whose contents are gone. */
export function stepsNotHeld({ steps, files }: Selection): Step[] {
  return steps.filter((step) => step.files.some((file) => files.has(file) && !file.change));
}

/** The steps from `since` on that are forgotten, in words. Nothing is known of their files, so `path` cannot narrow them. */
export function forgottenSteps(since: number, { lastForgotten }: Steps): string | undefined {
  if (since > lastForgotten) return undefined;
  return since === lastForgotten ? `${since}` : `${since} to ${lastForgotten}`;
}

/** The files of earlier steps that undoing these marks as undone or, by undoing an undo, as in force again. */
export function flipsOf({ steps, files }: Selection): StepFile[] {
  const undone = new Map<StepFile, boolean>();
  for (const step of steps.toReversed()) {
    const selected = step.files.filter((file) => files.has(file));
    if (!step.flipped) for (const file of selected) undone.set(file, true);
    const paths = new Set(selected.flatMap(({ oldPath, path }) => [oldPath, path]));
    const hasMove = selected.some(({ oldPath, path }) => oldPath !== path);
    for (const file of step.flipped ?? []) {
      // A file that was moved onto a deleted one's name has the same path, but only a move brings it back.
      const isOfSelected = paths.has(file.path) && (hasMove || file.oldPath === file.path);
      if (selected.length === step.files.length || isOfSelected) undone.set(file, !(undone.get(file) ?? file.undone));
    }
  }
  return [...undone].filter(([file, isUndone]) => file.undone !== isUndone).map(([file]) => file);
}

/** The moves, not yet undone, by which the file at `path` came there in those steps. A folder's move is not one of them. */
export function movesInForce(steps: Step[], path: string): StepFile[] {
  const moves: StepFile[] = [];
  let name = path;
  for (const { files, flipped } of steps.toReversed()) {
    for (const file of files.toReversed()) {
      if (file.movesFolder) name = afterMove(name, file.path, file.oldPath);
      else if (file.path === name && file.oldPath !== name) {
        name = file.oldPath;
        if (!flipped && !file.undone) moves.push(file);
      }
    }
  }
  return moves;
}
