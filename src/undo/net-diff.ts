// One diff of all that a run of steps did, without other programs' changes.

import { dirname, join } from "node:path";
import {
  ABSENT,
  type Entry,
  entryNow,
  identityOf,
  isSame,
  modeOf,
  readEntry,
  UNREAD_FILE,
  withBytes,
  withHash,
} from "../files/entry.ts";
import { entriesIn, lstatIfPresent } from "../files/lookup.ts";
import { isWithin, withinAny } from "../files/paths.ts";
import { codecOf, diffOf, type FileChange, isFolderMove } from "../history/change.ts";
import type { Project } from "../history/project.ts";
import type { StepPart } from "../history/steps.ts";
import { isLostContent } from "../history/stored-contents.ts";
import type { Pace } from "../pace.ts";
import { counted, listed } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Roots } from "../workspace/paths/roots.ts";
import { inOrder, type NetChange, NetChanges, type Run, revertRuns } from "./net-change.ts";
import { hostFileTest, isOnlyNamed, mayName, notesOnNotKept, ruleAgainst } from "./reach.ts";
import type { Selection } from "./select.ts";

export interface DiffOutcome {
  diff_truncated: boolean;
  notes: string[];
}

const MAX_NAMED = 10;

/** The files that changed name only because a folder above them did. Their contents are not read. */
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

async function differsOnDisk(path: string, last: Entry, pace: Pace): Promise<boolean> {
  const found = entryNow(path);
  // A large file that was only moved has no hash to compare.
  if (found?.type === "file" && identityOf(last) === "sha256:") return false;
  return !found || identityOf(await withHash(found, pace)) !== identityOf(last);
}

/** What a diff cannot say: a mode other than the executable bit, and a folder with no file to stand for it. */
function beyondDiff({ before, after }: FileChange, hasFiles: boolean): string | undefined {
  const [from = 0, to = 0] = [modeOf(before), modeOf(after)];
  const isOnlyExecutable = before.type === "file" && !!((from ^ to) & 0o100) && !((from ^ to) & ~0o111);
  if (before.type === after.type)
    return from === to || isOnlyExecutable ? undefined : `mode ${from.toString(8)} to ${to.toString(8)}`;
  if (hasFiles) return undefined;
  return after.type === "folder" ? "folder made" : before.type === "folder" ? "folder removed" : undefined;
}

class DiffWriter {
  readonly #paths: Record<"cut" | "lost" | "mixed" | "differing" | "beyond" | "secret", string[]> = {
    cut: [],
    lost: [],
    mixed: [],
    differing: [],
    beyond: [],
    secret: [],
  };
  #hidden = 0;
  #outside = 0;
  #room: number;
  #lastHadHunks = true;

  constructor(
    private readonly write: (diff: string) => unknown,
    private readonly isHostFile: (path: string) => boolean,
    private readonly call: Call,
  ) {
    this.#room = call.budget;
  }

  get outcome(): DiffOutcome {
    const { cut, lost, mixed, differing, beyond, secret } = this.#paths;
    const note = (names: string[], text: (names: string) => string): string[] =>
      names.length > 0 ? [text(listed(names, MAX_NAMED))] : [];
    const why = Number.isFinite(this.call.budget) ? "Binary, or over the output budget" : "Binary, or too large";
    const which = this.call.isCommand && secret.length > 0 ? `: ${listed(secret, MAX_NAMED)}` : "";
    const withheld = secret.length + this.#hidden;
    const gaps = [
      ...note(
        cut,
        (names) =>
          `${why}, so not shown whole: ${names}.${this.#room < this.call.budget / 8 ? " Narrow with path." : ""}`,
      ),
      ...(withheld > 0 ? [`This leaves out ${counted(withheld, "protected file")}${which}.`] : []),
      ...(this.#outside > 0
        ? [`This leaves out ${counted(this.#outside, "file")} outside the roots. --allow-read shows those.`]
        : []),
      ...note(lost, (names) => `This leaves out ${names}. Those contents are damaged, or were not kept.`),
    ];
    const notes = [
      ...gaps,
      ...note(beyond, (names) => `Also changed: ${names}.`),
      ...note(
        mixed,
        (names) => `Someone else changed the same lines in between, so this shows their change too: ${names}.`,
      ),
      ...note(differing, (names) => `Now different on disk: ${names}.`),
    ];
    return { diff_truncated: gaps.length > 0, notes };
  }

  /** Compares the file as the steps left it with the same file less their changes. */
  async addNet({ oldPath, path, runs, encoding }: NetChange, hasFiles: boolean, isReplaced: boolean): Promise<void> {
    const { pace, workspace } = this.call;
    const [{ before: first }, { after }] = [runs[0] as Run, runs.at(-1) as Run];
    if (oldPath === path && runs.every((run) => isSame(run.before, run.after))) return;
    if (!runs.every((run) => this.#mayShow({ oldPath, path, ...run }))) return;
    const shown = workspace.roots.show(path);
    try {
      const reverted = await revertRuns(runs, after, pace);
      const change = { oldPath, path, before: reverted ?? first, after };
      if (oldPath === path && isSame(change.before, after)) return;
      if (!reverted) this.#paths.mixed.push(shown);
      const beyond = beyondDiff(change, hasFiles);
      if (beyond) this.#paths.beyond.push(`${shown} (${beyond})`);
      if (!isReplaced && !hasFiles && (await differsOnDisk(path, after, pace))) this.#paths.differing.push(shown);
      const isOtherType =
        change.before.type !== after.type && change.before.type !== "absent" && after.type !== "absent";
      // A diff cannot turn a file into a symlink, so one is deleted and the other is made.
      if (isOtherType) await this.#add({ ...change, after: ABSENT }, encoding);
      await this.#add(isOtherType ? { ...change, oldPath: path, before: ABSENT } : change, encoding);
    } catch (error) {
      if (!isLostContent(error)) throw error;
      this.#paths.lost.push(shown);
    }
  }

  async addMoved(change: FileChange): Promise<void> {
    if (this.#mayShow(change)) await this.#add(change);
  }

  #mayShow(change: FileChange): boolean {
    if (!this.call.workspace.roots.canRead(change.path)) this.#outside++;
    else if (!mayName(change, this.call)) this.#hidden++;
    else if (isSame(change.before, change.after) || !this.#isSecret(change)) return true;
    else this.#paths.secret.push(this.call.workspace.roots.show(change.path));
    return false;
  }

  /** When the project is the home folder, a host's files there are in its root only by chance. */
  #isSecret(change: FileChange): boolean {
    const { path } = change;
    return (
      !!ruleAgainst("read", change, this.call) || (!!this.call.workspace.roots.rootOf(path) && this.isHostFile(path))
    );
  }

  async #add(change: FileChange, encoding?: string): Promise<void> {
    const { roots } = this.call.workspace;
    const sides = [change.before, change.after];
    if (!sides.some(({ type }) => type === "file" || type === "symlink")) return;
    const needsBytes = identityOf(change.before) !== identityOf(change.after);
    if (needsBytes && sides.some((side) => side.type === "file" && !side.bytes && !side.stored))
      return void this.#paths.lost.push(roots.show(change.path));
    const [before = ABSENT, after = ABSENT] = needsBytes && this.#room > 0 ? sides.map(withBytes) : sides;
    const options = { maxBytes: this.#room, roots, symlinks: true, withGitHeader: !this.#lastHadHunks };
    const { diff, diff_truncated } = diffOf(
      { ...change, before, after, codec: codecOf({ before, after }, encoding) },
      options,
    );
    this.#room -= Buffer.byteLength(diff);
    if (diff_truncated) this.#paths.cut.push(roots.show(change.path));
    // After a header with no hunks, git would take the next file's `---` and `+++` for a part of that header.
    if (diff) this.#lastHadHunks = diff.includes("\n@@ ");
    if (diff) await this.write(diff);
  }
}

/** Passes each file's section to `write`, so that a diff of any size needs little memory. */
export async function netDiff(
  project: Project,
  { steps, parts, notes }: Selection,
  within: string | undefined,
  write: (diff: string) => unknown,
  call: Call,
): Promise<DiffOutcome> {
  const stepIds = new Set(steps.map(({ id }) => id));
  const firstNumber = steps[0]?.number ?? Number.POSITIVE_INFINITY;
  const sessions = new Set(steps.map(({ session }) => session));
  // A move of a folder changes the names of the files in it, so one that `within` has left out still counts.
  const isOwnMove = (move: StepPart): boolean => {
    const step = project.steps.withId(move.step);
    return stepIds.has(move.step) || (!!step && step.number > firstNumber && sessions.has(step.session));
  };
  const moves = within ? project.steps.moves().filter((move) => isFolderMove(move) && isOwnMove(move)) : [];
  const changes = new NetChanges();
  for (const part of inOrder(
    parts.filter((each) => !isOnlyNamed(each)),
    moves,
  ))
    changes.add(part);

  const writer = new DiffWriter(write, hostFileTest(project, call), call);
  const isGone = ({ runs }: NetChange): number => Number(runs.at(-1)?.after.type === "absent");
  const holders = new Set(changes.all.map(({ path }) => dirname(path)));
  // Deletions come first, since another file may have taken the name.
  const nets = changes.all.toSorted((a, b) => isGone(b) - isGone(a) || (a.path < b.path ? -1 : 1));
  const present = new Set(nets.filter((net) => !isGone(net)).map(({ path }) => path));
  for (const [index, net] of nets.entries()) {
    await writer.addNet(net, holders.has(net.path), !!isGone(net) && present.has(net.path));
    await call.pace(index, nets.length);
  }
  const folders = new Set(changes.movedFolders);
  const isInMoved = withinAny(folders);
  for (const folder of folders.values().filter((each) => !isInMoved(dirname(each)))) {
    for (const moved of movedAlong(folder, changes, call.workspace.roots)) {
      if (!within || isWithin(within, moved.path) || isWithin(within, moved.oldPath)) await writer.addMoved(moved);
      await call.pace(nets.length, nets.length);
    }
  }
  const [{ diff_truncated, notes: own }, notKept] = [writer.outcome, notesOnNotKept(parts, call)];
  return { diff_truncated: diff_truncated || notKept.length > 0, notes: [...own, ...notKept, ...notes] };
}
