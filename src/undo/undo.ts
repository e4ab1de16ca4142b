// Takes back a run of steps, all or none. The steps are added up for each file, so a file is written once however often
// it was changed. Only a move of a folder divides them, because it changes the names of the files on either side.

import { dirname } from "node:path";
import type { Committed } from "../commit/commit.ts";
import { beginChange, commit } from "../commit/commit.ts";
import type { EditOptions } from "../commit/edit-text.ts";
import { alreadyExists } from "../commit/rename.ts";
import type { ChangeOptions, Stage } from "../commit/stage.ts";
import { staleRevisionError } from "../commit/stale-error.ts";
import { ToolError } from "../errors.ts";
import { ABSENT, bytesOf, type Entry, identityOf, isTooLargeToEdit } from "../files/entry.ts";
import { afterMove, isWithin } from "../files/paths.ts";
import { isRevisionOf, parseRevision } from "../files/revision.ts";
import type { FileChange } from "../history/change.ts";
import { codecOf, isFolderMove } from "../history/change.ts";
import type { StepPart } from "../history/history.ts";
import { mapPaced } from "../pace.ts";
import { listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { isSame, type NetChange, NetChanges, revertRuns } from "./net-change.ts";
import { lastEditOf, NOT_HELD, partsToAddUp, selectToUndo, undoRecordOf } from "./select.ts";

type FolderMove = Pick<FileChange, "oldPath" | "path">;

/** Changes to files, and then perhaps the move of a folder. */
interface Stretch {
  changes: NetChanges;
  folderMove?: FolderMove;
}

interface UndoOptions extends ChangeOptions {
  /** Runs once the paths are locked, and may refuse. */
  check?(stage: Stage): Promise<void>;
}

/** The one undo. It takes back the selected parts. The others are moves of folders, which it follows. */
async function undo(
  parts: StepPart[],
  isSelected: (part: StepPart) => boolean,
  options: UndoOptions,
  call: Call,
): Promise<Committed> {
  const { history, roots } = call.workspace;
  const stretches: Stretch[] = [{ changes: new NetChanges() }];
  for (const part of parts) {
    const stretch = stretches.at(-1) as Stretch;
    if (!isSelected(part)) {
      followFolderMove(stretches, part);
      continue;
    }
    stretch.changes.addMadeFolders(part);
    if (isFolderMove(part)) {
      stretch.folderMove = part;
      stretches.push({ changes: new NetChanges() });
    } else stretch.changes.add(history.load(part));
  }
  const paths = stretches.flatMap(({ changes, folderMove }) => [
    ...changes.all.flatMap(({ homePath, path }) => [homePath, path]),
    ...(folderMove ? [folderMove.oldPath, folderMove.path] : []),
  ]);
  // The roots or the symlinks on the way may have changed since.
  await mapPaced([...new Set(paths)], call.pace, (path) => roots.forWriting(path, call.session, { entry: true }));

  using stage = await beginChange(paths, options, call);
  await options.check?.(stage);
  for (const { changes, folderMove } of stretches.toReversed()) {
    if (folderMove) stageFolderMoveBack(stage, folderMove);
    await stageReverts(stage, changes.all);
  }
  return await commit(stage);
}

/** For `changes`: the session's steps from `since` on or, without that, the latest one in force. */
export function undoSteps(
  { since, path, dry_run }: { since?: number; path?: string; dry_run: boolean },
  call: Call,
): Promise<Committed> {
  const selection = selectToUndo(since, path, call);
  const options = { dry_run, undo: undoRecordOf(selection, call.workspace.history) };
  return undo(partsToAddUp(selection), (part) => selection.parts.has(part), options, call);
}

/** For `undo_edit`: the session's latest change to the content of one file. */
export function undoEdit(path: string, options: EditOptions & ChangeOptions, call: Call): Promise<Committed> {
  const { encoding, rebase, dry_run, validate_syntax } = options;
  const { part, undoes } = lastEditOf(path, call);
  const { before, after } = call.workspace.history.load(part);
  const expected = identityOf(after);
  const check = async (stage: Stage): Promise<void> => {
    const current = stage.read(path);
    const hasChanged = identityOf(current) !== expected;
    const fits =
      [before, after, current].every(({ type }) => type === "file") &&
      (await revertRuns([{ before, after }], current, call.pace));
    if (hasChanged && !(rebase && fits)) {
      const nextStep = fits ? "Pass rebase: true to keep it, or edit back." : "Read it and edit it back instead.";
      const message = `Someone else has changed ${call.workspace.roots.show(path)} since, and undoing would lose their work. ${nextStep}`;
      throw staleRevisionError({ path, expected, older: bytesOf(after), current, encoding, message }, call);
    }
    // With conversations mixed, the last change may be another's. Then only a revision shows that it is the caller's own.
    const revision = options.revision && parseRevision(options.revision);
    const namesLastChange = revision && after.type === "file" && isRevisionOf(revision, after);
    if ((revision || call.session.stateless) && !(hasChanged && namesLastChange)) stage.checkRevision(path, options);
    if (hasChanged) stage.markRebased(path, "Rebased; the changes made since are kept.");
  };
  const asNamedNow = { ...part, oldPath: path, path, encoding: encoding ?? part.encoding };
  return undo([asNamedNow], () => true, { dry_run, validate_syntax, undo: { undoes, redoes: [] }, check }, call);
}

/** A move of a folder that stays in force has changed the names in all the stretches before it. */
function followFolderMove(stretches: Stretch[], move: StepPart): void {
  const follow = (path: string): string => afterMove(path, move.oldPath, move.path);
  for (const stretch of stretches.toReversed()) {
    if (stretch.folderMove) {
      const { oldPath, path } = stretch.folderMove;
      const tookFreedName = isWithin(oldPath, move.oldPath);
      stretch.folderMove = { oldPath: tookFreedName ? oldPath : follow(oldPath), path: follow(path) };
      // Before that, the name meant another folder.
      if (tookFreedName) return;
    }
    stretch.changes.add(move);
  }
}

function stageFolderMoveBack(stage: Stage, { oldPath, path }: FolderMove): void {
  const { roots } = stage.call.workspace;
  if (stage.read(path).type !== "folder") throw changedByOthers([path], false, stage);
  const onDisk = stage.pathOnDisk(path);
  if (onDisk === path) roots.requireMovableFolder(path, oldPath);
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
    const codec = codecOf({ before: stage.read(path), after: entry }, encoding);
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
    const restored = await revertRuns(runs, current, stage.call.pace);
    const isGone = current.type === "absent" && restored?.type === "absent" && runs[0]?.before.type !== "absent";
    if (!restored && runs.some(({ after }) => after.type === "absent")) {
      throw alreadyExists(path, stage.call.workspace.roots.show(path), NAME_IS_TAKEN);
    }
    if (!restored && runs.some(({ after }) => isTooLargeToEdit(after))) {
      const message = `${stage.call.workspace.roots.show(path)} has changed since, and the content needed to undo around that is no longer held. ${NOT_HELD} Edit it back instead.`;
      throw new ToolError("nothing_to_undo", message, { path });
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
  if (conflicts.length > 0)
    throw changedByOthers(conflicts, stage.files.length + toMove.length + toMake.length > 0, stage);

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

/** `hasOthers` is whether any other file could be taken back by itself. */
function changedByOthers(paths: string[], hasOthers: boolean, { call }: Stage): ToolError {
  const names = listed(paths.map((path) => call.workspace.roots.show(path)));
  const others = hasOthers ? ", and undo the other files with path" : "";
  const message = `Another program has since changed what those steps did to ${names}, and undoing would lose its work. Nothing was written. Edit that back by hand (action "diff" shows what the steps did)${others}.`;
  return new ToolError("stale_revision", message, { path: paths[0], paths });
}
