// Takes back a run of steps, all or none. The steps are added up for each file, so a file is written once however often
// it was changed. Only a move of a folder divides them, because it changes the names of the files on either side.

import { dirname } from "node:path";
import { runPaced } from "../../edit/paced.ts";
import { ToolError } from "../../errors.ts";
import { ABSENT, bytesOf, type Entry, identityOf, isTooLargeToEdit } from "../../files/entry.ts";
import { afterMove, isWithin } from "../../files/paths.ts";
import type { FileChange } from "../../history/change.ts";
import { mapPaced } from "../../pace.ts";
import { codecFor } from "../../text/encoding.ts";
import { listed } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import { checkFolderMove } from "../../workspace/paths/folder-move.ts";
import type { Step, StepFile } from "../../workspace/session/steps.ts";
import { beginChange, commitFiles } from "../commit.ts";
import { alreadyExists } from "../rename.ts";
import type { ChangeResult } from "../result.ts";
import type { Stage } from "../stage.ts";
import { isSame, type NetChange, NetChanges, revertRuns } from "./net-change.ts";
import { changesIn, flipsOf, NOT_HELD, type Selection, select, stepsNotHeld } from "./select-steps.ts";

export interface UndoRequest {
  since?: number;
  /** A real path. */
  path?: string;
  dry_run: boolean;
}

type FolderMove = Pick<FileChange, "oldPath" | "path">;

/** Changes to files, and then perhaps the move of a folder. */
interface Part {
  changes: NetChanges;
  folderMove?: FolderMove;
}

export async function undoSteps(request: UndoRequest, call: Call): Promise<ChangeResult> {
  const selection = stepsToUndo(request, call);
  const parts = partsOf(selection);
  const paths = parts.flatMap(({ changes, folderMove }) => [
    ...changes.all.flatMap(({ homePath, path }) => [homePath, path]),
    ...(folderMove ? [folderMove.oldPath, folderMove.path] : []),
  ]);
  // The roots or the symlinks on the way may have changed since.
  await mapPaced([...new Set(paths)], call.pace, (path) =>
    call.workspace.roots.forWriting(path, call.session, { entry: true }),
  );

  using stage = await beginChange(paths, { dry_run: request.dry_run, flips: flipsOf(selection) }, call);
  for (const { changes, folderMove } of parts.toReversed()) {
    if (folderMove) stageFolderMoveBack(stage, folderMove);
    await stageReverts(stage, changes.all);
  }
  return await commitFiles(stage);
}

function among(steps: Step[], files: Set<StepFile>): Selection {
  return { steps, files: new Set(steps.flatMap((step) => step.files.filter((file) => files.has(file)))) };
}

/** Undos, and what they took back, are left out: taking those back too could only redo something. */
function latestInForce(all: Step[], files: Set<StepFile>): Selection {
  const inForce = all
    .filter((step) => !step.flipped)
    .map((step) => ({ ...step, files: step.files.filter(({ undone }) => !undone) }));
  const latest = inForce.findLastIndex((step) => step.files.some((file) => files.has(file)));
  return among(latest < 0 ? [] : inForce.slice(latest), files);
}

function stepsToUndo({ since, path }: UndoRequest, { session, workspace: { steps, roots } }: Call): Selection {
  const { files } = select(steps.of(session), path);
  const selection =
    since === undefined ? latestInForce(steps.of(session), files) : among(steps.of(session, since), files);
  const { lastForgotten } = steps;
  const lost = stepsNotHeld(selection).at(-1)?.id ?? (since && since <= lastForgotten ? lastForgotten : undefined);
  if (lost) {
    const message = `Step ${lost} cannot be undone. ${NOT_HELD} Pass a later since, or edit the files back.`;
    throw new ToolError("nothing_to_undo", message, { step: lost });
  }
  if (selection.files.size === 0) {
    const which = `${path ? ` to ${roots.show(path)}` : ""}${since ? ` from step ${since} on` : ""}`;
    throw new ToolError(
      "nothing_to_undo",
      `This session has no change${which} left to undo. action "list" shows its steps.`,
    );
  }
  return selection;
}

function partsOf(selection: Selection): Part[] {
  const parts: Part[] = [{ changes: new NetChanges() }];
  for (const [file, change] of changesIn(selection)) {
    const part = parts.at(-1) as Part;
    const isSelected = selection.files.has(file);
    if (isSelected) part.changes.addMadeFolders(change);
    if (isSelected && file.movesFolder) {
      part.folderMove = change;
      parts.push({ changes: new NetChanges() });
    } else if (isSelected) part.changes.add(file, change);
    else followFolderMove(parts, file, change);
  }
  return parts;
}

/** A move of a folder that stays in force has changed the names in all the parts before it. */
function followFolderMove(parts: Part[], file: StepFile, move: FileChange): void {
  const follow = (path: string): string => afterMove(path, move.oldPath, move.path);
  for (const part of parts.toReversed()) {
    if (part.folderMove) {
      const { oldPath, path } = part.folderMove;
      const tookFreedName = isWithin(oldPath, move.oldPath);
      part.folderMove = { oldPath: tookFreedName ? oldPath : follow(oldPath), path: follow(path) };
      // Before that, the name meant another folder.
      if (tookFreedName) return;
    }
    part.changes.add(file, move);
  }
}

function stageFolderMoveBack(stage: Stage, { oldPath, path }: FolderMove): void {
  const { roots } = stage.call.workspace;
  if (stage.read(path).type !== "folder") throw changedByOthers([path], stage);
  const onDisk = stage.pathOnDisk(path);
  if (onDisk === path) checkFolderMove(path, oldPath, roots);
  stage.move(path, oldPath, NAME_IS_TAKEN);
}

const NAME_IS_TAKEN = "The undo needs that name. Move or delete what is there, or narrow the undo with path.";

/**
 * One file may have taken another's name, so names are freed before they are filled: first come edits and deletions,
 * then moves, then the removal of folders, and last what has to be made again.
 */
async function stageReverts(stage: Stage, changes: NetChange[]): Promise<void> {
  const pace = (): unknown => stage.call.pace(changes.length, changes.length);
  const put = (path: string, entry: Entry, encoding?: string): void => {
    const codec = codecFor(bytesOf(entry) ?? bytesOf(stage.read(path)) ?? new Uint8Array(), encoding);
    stage.put(path, entry, { how: "undone", withoutRead: true, codec });
  };
  const conflicts: string[] = [];
  const toMove: NetChange[] = [];
  const toEmpty: string[] = [];
  const toMake: [NetChange, Entry][] = [];

  for (const [index, net] of changes.entries()) {
    await stage.call.pace(index, changes.length);
    const { homePath, path, runs } = net;
    if (homePath === path && runs.every(({ before, after }) => isSame(before, after))) continue;
    // Whatever is now where we deleted something is another file.
    const current = runs.at(-1)?.after.type === "absent" ? ABSENT : stage.read(path);
    // A folder that was made on the way may have gone since, in a step that stays, and its name be in other use.
    if (runs[0]?.before.type === "absent" && runs.at(-1)?.after.type === "folder" && current.type !== "folder")
      continue;
    const restored = await runPaced(revertRuns(runs, current), stage.call.pace);
    const isGone = current.type === "absent" && restored?.type === "absent" && runs[0]?.before.type !== "absent";
    if (!restored && runs.some(({ after }) => after.type === "absent")) {
      throw alreadyExists(path, stage.call.workspace.roots.show(path), NAME_IS_TAKEN);
    }
    if (!restored || isGone) conflicts.push(path);
    else if (current.type === restored.type) {
      if (!isSame(current, restored)) put(path, restored, net.encoding);
      if (homePath !== path && current.type !== "absent") toMove.push(net);
    } else {
      if (current.type === "folder") toEmpty.push(path);
      else if (current.type !== "absent") put(path, ABSENT, net.encoding);
      if (restored.type !== "absent") toMake.push([net, restored]);
    }
  }
  if (conflicts.length > 0) throw changedByOthers(conflicts, stage);

  const isFree = (path: string): boolean =>
    stage.read(path).type === "absent" && stage.read(dirname(path)).type === "folder";
  const outermostFirst = ([a]: [NetChange, Entry], [b]: [NetChange, Entry]): number =>
    a.homePath < b.homePath ? -1 : 1;
  // A file can be renamed into a folder only once that is back.
  for (const [{ homePath }, entry] of toMake.sort(outermostFirst)) {
    if (entry.type === "folder" && isFree(homePath)) put(homePath, entry);
    await pace();
  }
  for (const net of toMove.toReversed()) {
    await pace();
    const { homePath, path } = net;
    const entry = stage.read(path);
    if (isFree(homePath) || isTooLargeToEdit(entry)) stage.move(path, homePath, NAME_IS_TAKEN);
    else {
      // Two files that have swapped names cannot both be renamed first, so this one is written again.
      put(path, ABSENT);
      toMake.push([net, entry]);
    }
  }
  // A folder that others have put files in stays.
  for (const folder of toEmpty.sort().reverse()) {
    if (stage.isEmptyFolder(folder)) put(folder, ABSENT);
    await pace();
  }
  for (const [{ homePath, encoding }, entry] of toMake.sort(outermostFirst)) {
    await pace();
    if (entry.type === "folder" && identityOf(stage.read(homePath)) === "folder") continue;
    stage.requireAbsent(homePath, NAME_IS_TAKEN);
    put(homePath, entry, encoding);
  }
}

function changedByOthers(paths: string[], { call }: Stage): ToolError {
  const names = listed(paths.map((path) => call.workspace.roots.show(path)));
  const message = `Another program has since changed what those steps did to ${names}, and undoing would lose its work. Nothing was written. Narrow the undo with path, or edit back by hand.`;
  return new ToolError("stale_revision", message, { path: paths[0], paths });
}
