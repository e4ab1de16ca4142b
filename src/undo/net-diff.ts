// One diff of all that a run of steps did, without other programs' changes.

import { join } from "node:path";
import {
  ABSENT,
  bytesOf,
  type Entry,
  type FileEntry,
  identityOf,
  isTooLargeToEdit,
  readEntry,
} from "../files/entry.ts";
import { entriesIn, lstatIfPresent, orNothing } from "../files/lookup.ts";
import { isWithin } from "../files/paths.ts";
import { changesContent, codecOf, diffOf, type FileChange } from "../history/change.ts";
import type { Pace } from "../pace.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { isSame, type NetChange, NetChanges, type Run, revertRuns } from "./net-change.ts";
import { NOT_HELD, partsToAddUp, type StepSelection, stepsNotHeld } from "./select.ts";

export interface NetDiff {
  diff: string;
  diff_truncated: boolean;
  notes: string[];
}

/** Only the name of a file in a moved folder has changed, so its content is not read. */
const UNREAD_FILE: Entry = { type: "file", bytes: undefined, mode: undefined, revision: "", fullRevision: "" };

/**
 * Compares the file as we last left it with the same file less our changes. Where another program changed the very lines
 * that we had changed, that cannot be done, and each run of our changes gets a diff of its own.
 */
async function comparisonsOf({ oldPath, path, runs, encoding }: NetChange, pace: Pace): Promise<FileChange[]> {
  const last = runs.at(-1) as Run;
  // What a step left gives way before what it replaced, since the disk usually still has it.
  const onDisk =
    isTooLargeToEdit(last.after) && changesContent(last) ? orNothing(() => readEntry(path, path)) : undefined;
  if (onDisk && identityOf(onDisk) === identityOf(last.after))
    last.after = { ...(last.after as FileEntry), bytes: bytesOf(onDisk) };
  const { after } = last;
  const before = await revertRuns(runs, after, pace);
  const sides = before ? [{ before, after }] : runs;
  // A diff cannot turn a file into a symlink, so one is deleted and the other is made.
  const isOtherType = (run: Run): boolean =>
    run.before.type !== run.after.type && run.before.type !== "absent" && run.after.type !== "absent";
  return sides
    .flatMap((run) =>
      isOtherType(run)
        ? [
            { ...run, after: ABSENT },
            { ...run, before: ABSENT },
          ]
        : run,
    )
    .map((run, index) => ({
      ...run,
      oldPath: index === 0 ? oldPath : path,
      path,
      codec: codecOf(run, encoding),
    }))
    .filter((each) => each.oldPath !== path || !isSame(each.before, each.after));
}

/** The files that changed name only because a folder above them did. */
function* movedAlong(folder: string, changes: NetChanges, roots: Roots): Generator<FileChange> {
  for (const child of lstatIfPresent(folder)?.isDirectory() ? entriesIn(folder) : []) {
    const path = join(folder, child.name);
    const oldPath = changes.beforeFolderMoves(path);
    if (roots.denies(path, child.isDirectory())) continue;
    if (child.isDirectory()) yield* movedAlong(path, changes, roots);
    else if (!changes.has(path) && oldPath !== path) {
      const entry = child.isSymbolicLink() ? readEntry(path, path) : UNREAD_FILE;
      yield { oldPath, path, before: entry, after: entry };
    }
  }
}

async function* allComparisons(
  selection: StepSelection,
  within: string | undefined,
  call: Call,
): AsyncGenerator<FileChange> {
  const { roots, history } = call.workspace;
  const changes = new NetChanges();
  for (const part of partsToAddUp(selection)) {
    if (selection.isHeld(part)) changes.add(history.load(part));
    await call.pace(0, call.budget);
  }
  const comparisons: FileChange[] = [];
  for (const net of changes.all.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    comparisons.push(...(await comparisonsOf(net, call.pace)));
    await call.pace(0, call.budget);
  }
  // Deletions come first, since another file may have taken the name.
  yield* comparisons.sort((a, b) => Number(b.after.type === "absent") - Number(a.after.type === "absent"));
  const folders = [...new Set(changes.movedFolders)];
  for (const folder of folders.filter((each) => !folders.some((other) => other !== each && isWithin(other, each)))) {
    yield* movedAlong(folder, changes, roots).filter(
      ({ oldPath, path }) => !within || isWithin(within, path) || isWithin(within, oldPath),
    );
  }
}

/** A file may have become protected since its step, or hold a secret that another session made. */
function mayShow({ oldPath, path, before, after }: FileChange, { workspace: { roots }, session }: Call): boolean {
  const access = before === after ? "list" : "read";
  const isOpen = (at: string, entry: Entry): boolean => !roots.policy.ruleAgainst(access, at, { session, entry });
  return isOpen(oldPath, before) && isOpen(path, after);
}

export async function netDiff(selection: StepSelection, within: string | undefined, call: Call): Promise<NetDiff> {
  const { roots } = call.workspace;
  const diffs: string[] = [];
  const cut: string[] = [];
  const notHeld: string[] = [];
  const withheld: FileChange[] = [];
  let room = call.budget;
  for await (const comparison of allComparisons(selection, within, call)) {
    if (!mayShow(comparison, call)) {
      withheld.push(comparison);
      continue;
    }
    if (changesContent(comparison) && [comparison.before, comparison.after].some(isTooLargeToEdit)) {
      notHeld.push(roots.show(comparison.path));
      continue;
    }
    // After a header with no hunks, git would take the next file's `---` and `+++` for a part of that header.
    const withGitHeader = diffs.at(-1)?.includes("\n@@ ") === false;
    const { diff, diff_truncated } = diffOf(comparison, { maxBytes: room, roots, symlinks: true, withGitHeader });
    room -= Buffer.byteLength(diff);
    if (diff_truncated) cut.push(roots.show(comparison.path));
    if (diff) diffs.push(diff);
    await call.pace(call.budget - room, call.budget);
  }
  const lost = [selection.forgotten?.inWords ?? [], stepsNotHeld(selection)].flat();
  const notes = [
    ...(cut.length > 0
      ? [`Binary, or over the output budget, so not shown whole: ${listed(cut, 5)}. Narrow with path.`]
      : []),
    ...(withheld.length > 0 ? [`This leaves out ${counted(withheld.length, "protected file")}.`] : []),
    ...(notHeld.length > 0 ? [`This leaves out ${listed(notHeld, 5)}. ${NOT_HELD}`] : []),
    ...(lost.length > 0 ? [`This leaves out step ${listed(lost, 5)}. ${NOT_HELD}`] : []),
  ];
  return { diff: diffs.join(""), diff_truncated: notes.length > 0, notes };
}
