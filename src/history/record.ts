// Records a tool's change as a step. The step and its contents are stored before the write begins, and it is numbered after.
import { ToolError } from "../errors.ts";
import { type Entry, type FileEntry, isTooLargeToEdit, modeOf, sizeOf, withHash } from "../files/entry.ts";
import { orNothing, tryStat } from "../files/lookup.ts";
import type { Pace } from "../pace.ts";
import { sizeInWords } from "../text/wording.ts";
import { changesContent, type FileChange, isMove } from "./change.ts";
import { DENIED } from "./copy.ts";
import { ROW_BYTES } from "./database.ts";
import { copyMadeFolders, copyPart, enclosingRun, lastCommand, settle } from "./open-steps.ts";
import { recordOthers } from "./others-changes.ts";
import type { Project, Waiting } from "./project.ts";
import { makeRoom } from "./retention.ts";
import type { Head, PartDetails, Step, UndoRecord } from "./steps.ts";
import { pack, totalSize } from "./stored-contents.ts";

export interface RecordedChange extends FileChange {
  /** The caller has passed the file's revision, and so accepts that what is replaced may not be kept. */
  readonly isVouchedFor?: boolean;
}

export interface StepRequest {
  tool: string;
  session: string;
  undo?: UndoRecord;
  head?: Head;
  files: RecordedChange[];
  show(path: string): string;
}

/** What writing a change did besides. */
export interface SideEffects extends Pick<PartDetails, "madeFolders" | "movedFiles"> {
  /** Whether each side's content is a secret, where its path tells. See `FileEntry.wasSecret`. */
  isSecret?: Partial<Record<"before" | "after", boolean>>;
}

/** One part of a change. Its files have their modes, and a hash if they are to be kept. */
interface Part extends Pick<FileChange, "oldPath" | "path" | "before" | "after"> {
  change: RecordedChange;
  id: number;
}

/** The share of the database that is taken to go on rows, and not on contents. */
const ROWS_SHARE = 1 / 8;

function filesAmong(entries: Entry[]): FileEntry[] {
  return entries.filter((entry) => entry.type === "file");
}

/** Whether these contents fit once every older step has made room. One that is not in memory is not read to find out. */
function fit({ database, contents, copy }: Project, files: FileEntry[]): boolean {
  if (files.reduce((sum, file) => sum + sizeOf(file), 0) <= database.room) return true;
  const missing = files.filter((file) => !contents.idIfStored(file));
  const size = missing.reduce((sum, file) => sum + (file.bytes ? totalSize(pack(file)) : sizeOf(file)), 0);
  return size === 0 || size <= database.limit * (1 - ROWS_SHARE) - copy.storedBytes;
}

function tooLargeToKeep({ database }: Project, changes: RecordedChange[], show: StepRequest["show"]): ToolError {
  const { oldPath: path, before } = changes.reduce((a, b) => (sizeOf(b.before) > sizeOf(a.before) ? b : a));
  const { revision } = before as FileEntry;
  const [what, instead] =
    changes.length === 1
      ? [show(path), `To change it for good, pass its revision, "${revision}".`]
      : [`What this replaces or deletes, such as ${show(path)},`, "Change fewer files at once."];
  const message = `${what} is more than the history can keep (${sizeInWords(database.quota)}, FILEWRIGHT_HISTORY_MIB), so this could not be undone. Nothing was changed. ${instead}`;
  return new ToolError("too_large", message, { path, revision });
}

/** The changes whose older contents cannot be kept. It refuses unless the caller has vouched for them. */
export function changesNotKept(
  project: Project,
  { files, show }: Pick<StepRequest, "files" | "show">,
): Set<FileChange> {
  const isForgotten = project.forgottenTest();
  const replacing = files.filter(
    (file) => file.before.type === "file" && changesContent(file) && !isForgotten(file.path),
  );
  const canKeep = (changes: FileChange[]): boolean => fit(project, filesAmong(changes.map(({ before }) => before)));
  if (canKeep(replacing)) return new Set();
  const needed = replacing.filter(({ isVouchedFor }) => !isVouchedFor);
  if (!canKeep(needed)) throw tooLargeToKeep(project, needed, show);
  return new Set(replacing.filter(({ isVouchedFor }) => isVouchedFor));
}

/** Stores the contents that rows name already, and returns those for which there was no room. */
async function storeAll({ database, contents }: Project, files: FileEntry[], pace: Pace): Promise<Set<FileEntry>> {
  const batch = new Map<FileEntry, Buffer[]>();
  let size = 0;
  const flush = (): void => {
    if (makeRoom(database, size))
      database.transaction(() => batch.forEach((data, file) => void contents.put(file, data)));
    batch.clear();
    size = 0;
  };
  for (const [index, file] of files.entries()) {
    if (contents.idIfStored(file)) continue;
    if (file.bytes) size += totalSize(batch.getOrInsert(file, pack(file)));
    else {
      for (const needed of contents.stream(file)) {
        if (!makeRoom(database, needed)) break;
        await pace(index, files.length);
      }
    }
    if (size > database.batchBytes) flush();
    await pace(index, files.length);
  }
  flush();
  return new Set(files.filter((file) => !contents.idIfStored(file)));
}

const UNKNOWN_CONTENT = { bytes: undefined, stored: undefined, revision: "", fullRevision: "" };

/** A step whose write is under way. Declare it with `using`: unless it is finished, it never was. */
export class PendingStep implements Disposable {
  /** The changes that cannot be undone. */
  notKept = new Set<FileChange>();
  #parts: Part[] = [];
  #step: Step | undefined;
  readonly #isForgotten: (path: string) => boolean;

  private constructor(
    private readonly project: Project,
    private readonly lock: Disposable,
  ) {
    this.#isForgotten = project.forgottenTest();
  }

  static async begin(project: Project, request: StepRequest, waiting: Waiting, pace: Pace): Promise<PendingStep> {
    using held = new DisposableStack();
    const lock = held.use(await project.lock(waiting));
    await settle(project, pace);
    const pending = new PendingStep(project, lock);
    held.defer(() => pending.#discard());
    await pending.#store(request, pace);
    held.move();
    return pending;
  }

  /** Returns the step's number. If the history fails now, there is none, and a later call settles the step. */
  finish(effects: Map<FileChange, SideEffects>): number | undefined {
    const { project } = this;
    const step = this.#step as Step;
    this.#step = undefined;
    const finish = (): number => {
      const scan = (project.copy.state?.scans ?? 0) + 1;
      for (const [index, part] of this.#parts.entries()) {
        const isFirst = this.#parts[index - 1]?.change !== part.change;
        const { madeFolders: made = [], movedFiles } = (isFirst && effects.get(part.change)) || {};
        const madeFolders = copyMadeFolders(project, step, made, scan);
        const after = part.change.before.type === "absent" ? withModeOnDisk(part) : part.after;
        if (madeFolders.length > 0 || movedFiles || after !== part.after)
          project.steps.completePart(part.id, { ...detailsOf(part), madeFolders, movedFiles }, modeOf(after) ?? null);
        copyPart(project, { ...part, after }, scan);
        for (const side of ["before", "after"] as const) {
          const [entry, isSecret] = [part[side], effects.get(part.change)?.isSecret?.[side]];
          if (!step.undo && entry.type === "file" && isSecret !== undefined)
            project.contents.setSecret(entry, isSecret);
        }
        if (this.#isForgotten(part.path)) project.copy.set(part.path, DENIED, scan);
      }
      return project.steps.finish(step);
    };
    return orNothing(() => project.database.transaction(finish));
  }

  /** For a write that failed and could not be rolled back. The step then keeps what reached the disk. */
  abandon(): void {
    this.#step = undefined;
  }

  [Symbol.dispose](): void {
    this.#discard();
    this.lock[Symbol.dispose]();
  }

  #discard(): void {
    const step = this.#step;
    if (step) orNothing(() => this.project.steps.discard(step));
  }

  async #store(request: StepRequest, pace: Pace): Promise<void> {
    const { project } = this;
    const { database, steps, contents } = project;
    const { tool, session, undo, head, files } = request;
    // Most changes are so small that they need no reckoning, and fit in the transaction that records them.
    const entries = files.flatMap(({ before, after }) => [before, after]);
    const size = entries.reduce((sum, entry) => sum + sizeOf(entry) + ROW_BYTES, 0);
    const isSmall = size <= Math.min(database.batchBytes, database.room) && !entries.some(isTooLargeToEdit);
    if (!isSmall) this.notKept = changesNotKept(project, request);
    for (const [index, change] of files.entries()) {
      this.#parts.push(...(await this.#partsOf(change, pace)));
      await pace(index, files.length);
    }
    const keepable = (side: "before" | "after"): FileEntry[] =>
      filesAmong(this.#parts.map((part) => part[side])).filter(({ revision }) => revision.startsWith("sha256:"));
    const [older, newer] = [keepable("before"), keepable("after")];
    // An undo can do without the newer contents, unless someone else has changed those files too.
    const wanted = isSmall || fit(project, [...older, ...newer]) ? [...older, ...newer] : older;
    this.#step = database.transaction(() => {
      if (isSmall) for (const file of wanted) if (!contents.idIfStored(file)) contents.put(file, pack(file));
      const { open } = steps;
      recordOthers(project, this.#parts, lastCommand(open), request);
      const step = steps.begin({ tool, session, undo, headAfter: head, run: enclosingRun(open)?.id });
      for (const part of this.#parts) {
        const { oldPath, path, before, after } = part;
        const rows = { before: project.rowOf(before), after: project.rowOf(after) };
        part.id = steps.addPart(step, { oldPath, path, ...rows, ...detailsOf(part) });
      }
      return step;
    });
    const missing = isSmall ? undefined : await storeAll(project, wanted, pace);
    const lost = this.#parts.filter((part) => !isMove(part) && missing?.has(part.before as FileEntry));
    if (lost.length > 0)
      throw tooLargeToKeep(
        project,
        lost.map(({ change }) => change),
        request.show,
      );
  }

  /** A staged file has no mode if it keeps the old one, or gets the default. A record always has one. */
  async #partsOf(change: RecordedChange, pace: Pace): Promise<Part[]> {
    const { oldPath, path } = change;
    const isForgotten = this.#isForgotten(oldPath) || this.#isForgotten(path);
    const recorded = async (entry: Entry, isKept: boolean): Promise<Entry> => {
      if (entry.type !== "file") return entry;
      const mode = entry.mode ?? (change.before.type === "file" ? change.before.mode : 0o666 & ~process.umask());
      if (!isKept) return { ...entry, ...UNKNOWN_CONTENT, mode };
      // A large file that is only moved is not read.
      return changesContent(change) ? withHash({ ...entry, mode }, pace) : { ...entry, mode };
    };
    if (isForgotten && change.before.type === "file" && changesContent(change)) this.notKept.add(change);
    const before = await recorded(change.before, !isForgotten && !this.notKept.has(change));
    const moves = isMove(change) ? [{ change, id: 0, oldPath, path, before, after: before }] : [];
    if (!changesContent(change)) return moves;
    return [
      ...moves,
      { change, id: 0, oldPath: path, path, before, after: await recorded(change.after, !isForgotten) },
    ];
  }
}

function detailsOf({ change: { codec } }: Part): PartDetails {
  return { encoding: codec?.declared ? codec.name : undefined };
}

/** A folder's default access list can give a new file another mode than the umask does. */
function withModeOnDisk({ path, after, change }: Part): Entry {
  const stats = after.type === "file" && modeOf(change.after) === undefined ? tryStat(path) : undefined;
  const mode = stats && stats.mode & 0o7777;
  return mode === undefined || mode === modeOf(after) ? after : ({ ...after, mode } as Entry);
}
