// Adds up a run of steps: where each file began and ended, and what happened to its content in between.

import { carryBack } from "../edit/carry.ts";
import { ABSENT, bytesOf, type Entry, fileEntry, identityOf, isSame, withBytes } from "../files/entry.ts";
import { afterMove, isWithin, moveKeys, pathFrom } from "../files/paths.ts";
import { isFolderMove } from "../history/change.ts";
import type { StepPart } from "../history/steps.ts";
import { lostContent } from "../history/stored-contents.ts";
import type { Pace } from "../pace.ts";

/** A stretch in which only we changed a file. */
export interface Run {
  before: Entry;
  after: Entry;
}

/** What the steps did to one file, folder or symlink. */
export interface NetChange {
  /** Its name before the steps. */
  oldPath: string;
  /** The same, after any moves of the folders above it. */
  homePath: string;
  path: string;
  /** Another program has changed the file between each run and the next. */
  runs: Run[];
  encoding: string | undefined;
}

const NEW_FOLDER: Entry = { type: "folder", mode: 0o777 };

/** Both lists as one, in the order in which their parts happened. */
export function inOrder(parts: StepPart[], others: StepPart[]): StepPart[] {
  if (others.length === 0) return parts;
  return [...new Map([...others, ...parts].map((part) => [part.id, part])).values()].sort((a, b) => a.id - b.id);
}

export class NetChanges {
  readonly all: NetChange[] = [];
  readonly #byPath = new Map<string, NetChange>();
  readonly #folderMoves: { oldPath: string; path: string; movedFiles?: Set<string> }[] = [];

  /** The folders that were made for a change count as changes too, so that an undo removes them. */
  addMadeFolders({ madeFolders = [] }: StepPart): void {
    for (const folder of madeFolders) this.#addRun(folder, folder, { before: ABSENT, after: NEW_FOLDER });
  }

  add(part: StepPart): void {
    const { oldPath, path, before, after, encoding } = part;
    if (isFolderMove(part)) return this.#moveFolder(part);
    const net = this.#addRun(oldPath, path, { before, after });
    net.encoding = encoding ?? net.encoding;
  }

  /** The name that a file had before the folders above it were moved. One that was put in later was not moved. */
  beforeFolderMoves(path: string): string {
    return this.#folderMoves.reduceRight((name, { oldPath, path: folder, movedFiles }) => {
      const wasMoved = isWithin(folder, name) && (movedFiles?.has(pathFrom(folder, name)) ?? true);
      return wasMoved ? afterMove(name, folder, oldPath) : name;
    }, path);
  }

  /** Where the moved folders are now. */
  get movedFolders(): string[] {
    return this.#folderMoves.map(({ path }, index) =>
      this.#folderMoves.slice(index + 1).reduce((name, move) => afterMove(name, move.oldPath, move.path), path),
    );
  }

  has(path: string): boolean {
    return this.#byPath.has(path);
  }

  #addRun(from: string, to: string, run: Run): NetChange {
    let net = this.#byPath.get(from);
    if (!net) {
      const oldPath = this.beforeFolderMoves(from);
      net = { oldPath, homePath: from, path: to, runs: [], encoding: undefined };
      this.all.push(net);
    }
    this.#byPath.delete(from);
    this.#byPath.set(to, net);
    net.path = to;
    const last = net.runs.at(-1);
    if (last && isSame(last.after, run.before)) last.after = run.after;
    else net.runs.push(run);
    return net;
  }

  #moveFolder({ oldPath, path, movedFiles }: StepPart): void {
    this.#folderMoves.push({ oldPath, path, movedFiles: movedFiles && new Set(movedFiles) });
    for (const name of this.#byPath.keys()) if (isWithin(path, name)) this.#byPath.delete(name);
    moveKeys(this.#byPath, oldPath, path);
    for (const net of this.all) {
      // A file that once had the folder's name does not go along with it.
      const isFolder = net.runs.some(({ before, after }) => before.type === "folder" || after.type === "folder");
      const follow = (name: string): string => (name === oldPath && !isFolder ? name : afterMove(name, oldPath, path));
      net.homePath = follow(net.homePath);
      net.path = follow(net.path);
    }
  }
}

/** `current` without the changes of one run. Undefined if another program has changed the same lines since. */
async function revertRun({ before, after }: Run, current: Entry, pace: Pace): Promise<Entry | undefined> {
  if (isSame(before, after)) return current;
  if (before.type === "folder" && after.type === "folder") return current.type === "folder" ? before : undefined;
  if (before.type !== "file" || current.type !== "file") {
    if (identityOf(current) === identityOf(after)) return before;
    return identityOf(current) === identityOf(before) ? current : undefined;
  }
  if (after.type !== "file") return identityOf(current) === identityOf(before) ? current : undefined;
  // A chmod since then was no change of ours.
  const mode = before.mode === after.mode ? current.mode : before.mode;
  if (before.revision === after.revision || before.revision === current.revision) return { ...current, mode };
  if (after.revision === current.revision) return { ...before, mode };
  if ([before, after, current].some(({ bytes, stored }) => !bytes && !stored)) throw lostContent();
  const [older, newer, now] = [before, after, current].map((entry) => bytesOf(withBytes(entry)));
  const merged = older && newer && now && (await carryBack(older, newer, now, pace));
  return merged && fileEntry(merged, mode);
}

/** `current` without any of our changes, or undefined if they cannot be told apart from another program's. */
export async function revertRuns(runs: Run[], current: Entry, pace: Pace): Promise<Entry | undefined> {
  let entry: Entry | undefined = current;
  for (const run of runs.toReversed()) entry = entry && (await revertRun(run, entry, pace));
  return entry;
}
