// Decides what open steps mean: which command a change belongs to, which run a process is inside, and what becomes of a
// step whose process has died.
import { dirname } from "node:path";
import { isSame, modeOf, readEntry, withHash } from "../files/entry.ts";
import { lstatIfPresent, orNothing, tryStat } from "../files/lookup.ts";
import type { Pace } from "../pace.ts";
import { ancestors, processIdentity } from "../platform/processes.ts";
import { isFolderMove, isMove } from "./change.ts";
import { ABSENT_ROW, type CopyRow, isLeftOut, isSameRow } from "./copy.ts";
import type { EntryRow, Project } from "./project.ts";
import { CHECKPOINT, COMMAND, OUTSIDE, type Step, type StepPart } from "./steps.ts";

/** `filewright run` gives its command this variable, with the key of its step. */
export const RUN_VARIABLE = "FILEWRIGHT_RUN";

let ancestorIdentities: Set<string | undefined> | undefined;

/** The innermost open run that started this process. Hosts withhold variables, so our ancestors are looked at too. */
export function enclosingRun(open: Step[]): Step | undefined {
  return open.findLast(({ isRun, key, owner }) => {
    if (!isRun || process.env[RUN_VARIABLE] === key) return isRun;
    ancestorIdentities ??= new Set(ancestors().map(({ pid }) => processIdentity(pid)));
    return ancestorIdentities.has(owner);
  });
}

/** The command that has the changes which no tool made. */
export function lastCommand(open: Step[]): Step | undefined {
  return open.findLast(({ tool }) => tool === COMMAND);
}

export function isOrphaned({ tool, owner = "" }: Step): boolean {
  return tool === COMMAND && processIdentity(Number.parseInt(owner, 10)) !== owner;
}

/** Brings the copy up to date with a part that a tool has written. `scan` is as for `Copy.set`. */
export function copyPart(
  project: Project,
  part: Pick<StepPart, "oldPath" | "path" | "before" | "after">,
  scan: number,
): void {
  const { copy } = project;
  const { oldPath, path, after } = part;
  if (isFolderMove(part)) return copy.moveFolder(oldPath, path, scan);
  const moved = isMove(part) ? copy.get(oldPath) : undefined;
  if (isMove(part)) copy.set(oldPath, ABSENT_ROW, scan);
  copy.set(path, moved?.type === "unkept" ? moved : project.copyRowOf(path, after), scan);
}

/**
 * Takes the folders that a write has made into the copy, and returns those that are new to it. Another program may have
 * removed what was there just before the write, or replaced a folder since. The next scan finds the rest of that.
 */
export function copyMadeFolders({ copy, steps }: Project, step: Step, folders: string[], scan: number): string[] {
  return folders.filter((path) => {
    const [known = ABSENT_ROW, stats] = [copy.get(path), tryStat(path)];
    const made: EntryRow = { type: "folder", mode: stats?.isDirectory() ? stats.mode & 0o7777 : 0o755, value: null };
    copy.set(path, known.type === "folder" ? known : made, scan);
    if (known.type === "file" || known.type === "symlink")
      steps.addPart(step, { oldPath: path, path, before: known, after: made });
    return known.type === "absent" || isLeftOut(known);
  });
}

/** In doubt a part counts as written, since that keeps its older content. */
async function wasWritten(part: StepPart, pace: Pace): Promise<boolean> {
  if (isMove(part)) return !!lstatIfPresent(part.path);
  const found = orNothing(() => readEntry(part.path, part.path));
  return !found || !isSame(await withHash(found, pace), part.before);
}

/** The folders that the copy lacks for a part. Undefined if it cannot follow on the copy: a scan then finds what happened. */
function foldersToFit(project: Project, part: StepPart): string[] | undefined {
  const { copy, root } = project;
  const { oldPath, path, before, after } = part;
  if (!copy.state?.scans || path === root || ![oldPath, path].every((each) => copy.covers(dirname(each)))) return [];
  const rowAt = (at: string): CopyRow => copy.get(at) ?? ABSENT_ROW;
  const known = rowAt(oldPath);
  if (!isLeftOut(known) && !isSameRow(known, project.rowOf(before))) return undefined;
  if (isMove(part) && rowAt(path).type !== "absent") return undefined;
  const holdsAny = (): boolean => copy.pathsUnder(path).some((inner) => rowAt(inner).type !== "absent");
  if (before.type === "folder" && after.type !== "folder" && holdsAny()) return undefined;
  const missing: string[] = [];
  for (let folder = dirname(path); after.type !== "absent" && folder !== root; folder = dirname(folder)) {
    const { type } = rowAt(folder);
    if (type === "absent") missing.unshift(folder);
    else if (type !== "folder") return undefined;
  }
  return missing;
}

/** Of a tool's change that a kill has interrupted, the step keeps what reached the disk. */
async function settleWrite(project: Project, step: Step, pace: Pace): Promise<void> {
  const { database, steps, copy } = project;
  const parts = steps.partsOf(step);
  const written = new Set<StepPart>();
  for (const [index, part] of parts.entries()) {
    // The new content of a moved file comes after its move.
    const move = parts[index - 1];
    const isUnmoved = move?.path === part.path && isMove(move) && !written.has(move);
    if (!isUnmoved && (await wasWritten(part, pace))) written.add(part);
    await pace(written.size, parts.length);
  }
  if (written.size === 0) return steps.discard(step);
  database.transaction(() => {
    const scan = (copy.state?.scans ?? 0) + 1;
    for (const part of parts) {
      const madeFolders = written.has(part) ? foldersToFit(project, part) : undefined;
      if (!madeFolders) {
        written.delete(part);
        steps.deletePart(part.id);
        continue;
      }
      if (madeFolders.length > 0)
        steps.completePart(part.id, { encoding: part.encoding, madeFolders }, modeOf(part.after) ?? null);
      copyMadeFolders(project, step, madeFolders, scan);
      copyPart(project, part, scan);
    }
    // Half an undo has taken nothing back, so the same undo can be asked for again.
    const isWhole = written.size === parts.length;
    steps.finish(isWhole || !step.undo ? step : { ...step, undo: { undoes: [], redoes: [] } });
  });
}

/** Numbers or discards the open steps that are no commands. It needs the lock, by which they are known to be dead. */
export async function settle(project: Project, pace: Pace): Promise<void> {
  const { steps } = project;
  for (const step of steps.open) {
    if (step.tool === COMMAND) continue;
    if (step.tool !== OUTSIDE && step.tool !== CHECKPOINT) await settleWrite(project, step, pace);
    else if (steps.hasParts(step)) steps.finish(step);
    else steps.discard(step);
  }
}

/** As `settle`, unless the project is in use, and those steps may therefore be alive. */
export async function settleIfIdle(project: Project, pace: Pace): Promise<void> {
  const release = project.steps.open.some(({ tool }) => tool !== COMMAND) && project.tryLock();
  if (!release) return;
  try {
    await settle(project, pace);
  } finally {
    release();
  }
}
