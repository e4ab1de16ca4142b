// Adds parts up for an undo, so that a file is written once however often it was changed. Only a move of a folder divides
// them, because it changes the names of the files on either side.
import { ABSENT } from "../files/entry.ts";
import { afterMove, isWithin } from "../files/paths.ts";
import { isFolderMove } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import type { StepPart } from "../history/steps.ts";
import { inOrder, NetChanges } from "./net-change.ts";
import type { FolderMove } from "./revert.ts";

/** Changes to files, and then perhaps the move of a folder. */
interface Stretch {
  changes: NetChanges;
  folderMove?: FolderMove;
}

/** `staying` are moves of folders that are not taken back, and through which the files are followed. */
export function stretchesOf(parts: StepPart[], staying: StepPart[]): Stretch[] {
  const stretches: Stretch[] = [{ changes: new NetChanges() }];
  const stays = new Set(staying);
  for (const part of withoutMovesBack(inOrder(parts, staying), stays)) {
    const stretch = stretches.at(-1) as Stretch;
    if (stays.has(part)) {
      followFolderMove(stretches, part);
      continue;
    }
    stretch.changes.addMadeFolders(part);
    if (isFolderMove(part)) {
      stretch.folderMove = part;
      stretches.push({ changes: new NetChanges() });
    } else if (part.before.type !== "absent" || part.after.type !== "absent") stretch.changes.add(part);
  }
  return stretches;
}

/**
 * Leaves out each move of a folder that was moved back, and gives what happened meanwhile the names that it has without them.
 * Otherwise an undo would repeat the moves of all the undos that it takes back, and each would have twice as many as the last.
 */
function withoutMovesBack(parts: StepPart[], stays: Set<StepPart>): StepPart[] {
  const result: StepPart[] = [];
  const moves: number[] = [];
  const foldersOnly = (move: StepPart): StepPart => ({ ...move, oldPath: move.path, before: ABSENT, after: ABSENT });
  for (const part of parts) {
    const last = isFolderMove(part) && !stays.has(part) ? result[moves.at(-1) ?? -1] : undefined;
    if (!last || stays.has(last) || last.path !== part.oldPath || last.oldPath !== part.path) {
      if (isFolderMove(part)) moves.push(result.length);
      result.push(part);
      continue;
    }
    const { oldPath: from, path: to } = part;
    const swap = (path: string): string =>
      isWithin(from, path) ? afterMove(path, from, to) : afterMove(path, to, from);
    const [, ...between] = result.splice(moves.pop() as number);
    result.push(foldersOnly(last));
    for (const each of between)
      result.push({
        ...each,
        oldPath: swap(each.oldPath),
        path: swap(each.path),
        madeFolders: each.madeFolders?.map(swap),
      });
    result.push(foldersOnly(part));
  }
  return result;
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

/** The later moves of folders that are not among `parts`. One that was straight away moved back does not count. */
export function stayingMoves({ steps }: Project, parts: StepPart[]): StepPart[] {
  const ids = new Set(parts.map(({ id }) => id));
  const moves = parts[0] ? steps.moves(parts[0].id).filter((move) => isFolderMove(move) && !ids.has(move.id)) : [];
  const sequence: StepPart[] = [];
  for (const part of inOrder(parts, moves)) {
    const last = sequence.at(-1);
    const isBack =
      last && !ids.has(last.id) && !ids.has(part.id) && last.path === part.oldPath && last.oldPath === part.path;
    if (isBack) sequence.pop();
    else sequence.push(part);
  }
  return sequence.filter(({ id }) => !ids.has(id));
}
