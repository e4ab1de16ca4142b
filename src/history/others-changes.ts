// Before a tool writes, this records what others have done to the same paths since the copy last saw them.
import { dirname } from "node:path";
import {
  ABSENT,
  bytesOf,
  changedMeanwhile,
  type Entry,
  entryNow,
  identityOf,
  isSame,
  isTooLargeToEdit,
  readEntry,
  sizeOf,
} from "../files/entry.ts";
import { afterMove, isWithin } from "../files/paths.ts";
import { LIMITS } from "../limits.ts";
import { type FileChange, isFolderMove, isMove } from "./change.ts";
import { ABSENT_ROW, isLeftOut, partBetween } from "./copy.ts";
import type { Project } from "./project.ts";
import { type Head, OUTSIDE, type Step } from "./steps.ts";

/**
 * What a change finds at its paths, under the names from before its moves of folders. The copy must stay a tree, so this
 * takes in the folders above them, and what the copy has under those that are no folders, or are about to go.
 * What has gone comes first, innermost first, as in a scan.
 */
function foundBefore({ copy, root }: Project, parts: FileChange[]): [string, Entry][] {
  const found = new Map<string, Entry>();
  const emptied = new Set<string>();
  const movedOut: string[] = [];
  const moves: FileChange[] = [];
  const add = (path: string, entry: Entry): string | undefined => {
    let name = path;
    for (const move of moves.toReversed()) {
      if (isWithin(move.oldPath, name)) return undefined;
      name = afterMove(name, move.path, move.oldPath);
    }
    if (!found.has(name)) found.set(name, entry);
    return name;
  };
  for (const part of parts) {
    const name = add(part.oldPath, part.before);
    add(part.path, ABSENT);
    if (name && part.after.type !== "folder") emptied.add(name);
    if (isFolderMove(part)) moves.push(part);
    if (name && isFolderMove(part)) movedOut.push(name);
  }
  const own = new Set(found.keys());
  const at = (path: string): Entry =>
    found.getOrInsertComputed(path, () =>
      path === root || at(dirname(path)).type === "folder" ? readEntry(path, path, true) : ABSENT,
    );
  for (const path of [...found.keys()]) if (path !== root && isWithin(root, path)) at(dirname(path));
  for (const [path, { type }] of [...found]) {
    if (path !== root && (type !== "folder" || emptied.has(path)) && copy.get(path)?.type === "folder")
      for (const inner of copy.pathsUnder(path)) {
        const isMovedOut = movedOut.some(
          (folder) => folder !== path && isWithin(path, folder) && isWithin(folder, inner),
        );
        if (!isMovedOut) found.getOrInsert(inner, ABSENT);
      }
  }
  // A file where a folder should be has not been read, and will make the write fail.
  const sorted = [...found]
    .filter(([path, { type }]) => type !== "file" || own.has(path))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const { gone = [], present = [] } = Object.groupBy(sorted, ([, { type }]) =>
    type === "absent" ? "gone" : "present",
  );
  return [...gone.reverse(), ...present];
}

/** An edit goes ahead in a file that another program is appending to. */
function hasOnlyGrown(then: Entry, now: Entry): boolean {
  const older = bytesOf(then);
  return !!older && !!bytesOf(now)?.subarray(0, older.length).equals(older);
}

/**
 * The tool looked at its paths, and into the folders that it empties, before it had the lock. If one has changed since, what
 * it found is no news, and its write fails. A move goes ahead with other content, and the parts must then follow on what it found.
 */
function willFail(parts: FileChange[], found: [string, Entry][]): boolean {
  const replaced = new Set(parts.filter((part) => !isMove(part)).map(({ before }) => before));
  return found.some(([path, entry]) => {
    const now = !isTooLargeToEdit(entry) && entryNow(path);
    if (!now || hasOnlyGrown(entry, now)) return false;
    return entry.type === "absent" || replaced.has(entry)
      ? identityOf(now) !== identityOf(entry)
      : now.type !== entry.type;
  });
}

/**
 * `parts` are the tool's. What differs from the copy goes to the open `command` or, with none, to an `outside` step. It
 * refuses a change that a later step has overtaken, since that would be recorded as someone's taking that step back.
 */
export function recordOthers(
  project: Project,
  parts: FileChange[],
  command: Step | undefined,
  { head, show }: { head?: Head; show(path: string): string },
): void {
  const { steps, copy } = project;
  const { state } = copy;
  const isForgotten = project.forgottenTest();
  const found = foundBefore(project, parts);
  const differences = found.flatMap(([path, entry]) => {
    const known = copy.get(path) ?? (state?.scans && copy.covers(dirname(path)) ? ABSENT_ROW : undefined);
    if (!known || isLeftOut(known) || isForgotten(path)) return [];
    const row = project.copyRowOf(path, entry);
    const part = partBetween(path, known, row);
    return part ? { part, row, known, entry } : [];
  });
  if (differences.length === 0 || willFail(parts, found)) return;
  const changes = differences.filter(({ part: { path }, row, known, entry }) => {
    const now = entryNow(path);
    if (!now || !isSame(now, project.entryOf(known))) return true;
    // It only seemed to differ, because its content is not to be kept.
    if (isLeftOut(row) && sizeOf(entry) <= LIMITS.edit_bytes) return false;
    throw changedMeanwhile(path, show(path));
  });
  if (changes.length === 0) return;
  const step = command ?? steps.begin({ tool: OUTSIDE, session: null, headBefore: state?.head, headAfter: head });
  for (const { part, row } of changes) {
    steps.addPart(step, part);
    copy.set(part.path, row, (state?.scans ?? 0) + 1);
  }
  if (!command) steps.finish(step);
}
