// The steps of a workspace. A step is a plain record that never changes, and names its contents by revision. An undo
// is one more record, which names what it takes back.
import { bytesOf, type Entry, isTooLargeToEdit } from "../files/entry.ts";
import { LIMITS } from "../limits.ts";
import { changesContent, type FileChange, isMove } from "./change.ts";
import { Contents } from "./contents.ts";

/** Names one part of a step. */
export interface PartId {
  readonly step: number;
  readonly index: number;
}

/** What writing a change did besides. */
export interface SideEffects {
  /** The folders that had to be made for it, outermost first. */
  readonly madeFolders: string[];
  /** For a folder that was moved: the files that were in it, relative to it. Missing if there were too many. */
  readonly movedFiles?: string[];
}

/** One move, or one change of content, and never both. Its entries have no bytes until `History.load` adds them. */
export interface StepPart extends PartId, SideEffects, Omit<FileChange, "codec" | "splices"> {
  /** The `encoding` that the caller gave. */
  readonly encoding?: string;
}

export interface UndoRecord {
  readonly undoes: PartId[];
  /** What is in force again, because an undo of it has been taken back. */
  readonly redoes: PartId[];
}

export interface Step {
  readonly id: number;
  readonly tool: string;
  /** The name of the session that made it. */
  readonly session: string;
  /** Empty for an undo that found nothing left to write. */
  readonly parts: StepPart[];
  readonly undo?: UndoRecord;
}

/** Older steps are forgotten, so that a long session does not grow. */
const MAX_STEPS = 3000;
const MAX_PATHS = 100_000;

/** A name in a moved folder takes about an eighth of the memory of a part. */
function pathCountOf({ parts }: Step): number {
  return parts.reduce((sum, { movedFiles }) => sum + 1 + ((movedFiles?.length ?? 0) >> 3), 0);
}

/** A staged file has no mode if it keeps the old one, or gets the default. A record always has one. */
function withoutBytes(entry: Entry, before: Entry): Entry {
  if (entry.type !== "file") return entry;
  const mode = entry.mode ?? (before.type === "file" ? before.mode : undefined) ?? 0o666 & ~process.umask();
  return { ...entry, mode, bytes: undefined };
}

function partsOfChange(file: FileChange & SideEffects): Omit<StepPart, keyof PartId>[] {
  const { oldPath, path, codec, madeFolders, movedFiles } = file;
  const [before, after] = [withoutBytes(file.before, file.before), withoutBytes(file.after, file.before)];
  const edit = { oldPath: path, path, before, after, madeFolders, encoding: codec?.declared ? codec.name : undefined };
  if (!isMove(file)) return [edit];
  const move = { oldPath, path, before, after: before, madeFolders, movedFiles };
  return changesContent(file) ? [move, { ...edit, madeFolders: [] }] : [move];
}

export class History {
  readonly contents = new Contents();
  readonly #steps: Step[] = [];
  /** Follows from the undo records. */
  readonly #undone = new WeakSet<StepPart>();
  /** The latest step's contents, which stay whatever their size, so that every change can be taken back at once. */
  #latest = new Map<string, Buffer>();
  #lastId = 0;
  #paths = 0;

  /** Oldest first, as far as they are remembered. */
  get steps(): readonly Step[] {
    return this.#steps;
  }

  /** To a session, another one is like another program. */
  stepsOf(session: { name: string }): Step[] {
    return this.#steps.filter((step) => step.session === session.name);
  }

  add({ tool, session, undo }: Omit<Step, "id" | "parts">, files: (FileChange & SideEffects)[]): Step {
    const id = ++this.#lastId;
    const parts = files.flatMap(partsOfChange).map((part, index) => ({ step: id, index, ...part }));
    const step = { id, tool, session, parts, undo };
    this.#steps.push(step);
    for (const part of undo?.undoes.flatMap((each) => this.part(each) ?? []) ?? []) this.#undone.add(part);
    for (const part of undo?.redoes.flatMap((each) => this.part(each) ?? []) ?? []) this.#undone.delete(part);
    if (files.length > 0) this.#hold(step, files.filter(changesContent));
    this.#paths += pathCountOf(step);
    while (this.#steps.length > MAX_STEPS || (this.#paths > MAX_PATHS && this.#steps.length > 1)) {
      const oldest = this.#steps.shift() as Step;
      this.#paths -= pathCountOf(oldest);
      this.contents.release(oldest.id);
    }
    return step;
  }

  part({ step, index }: PartId): StepPart | undefined {
    return this.#steps[step - (this.#steps[0]?.id ?? 0)]?.parts[index];
  }

  isUndone(id: PartId): boolean {
    const part = this.part(id);
    return !!part && this.#undone.has(part);
  }

  /** The part with the bytes of its entries, as far as they are held. */
  load(part: StepPart): StepPart {
    const withBytes = (entry: Entry): Entry =>
      entry.type === "file"
        ? { ...entry, bytes: this.#latest.get(entry.revision) ?? this.contents.get(entry.revision) }
        : entry;
    return { ...part, before: withBytes(part.before), after: withBytes(part.after) };
  }

  /** Whether what this part replaced can be put back. */
  isHeld(part: StepPart): boolean {
    return !changesContent(part) || !isTooLargeToEdit(this.load(part).before);
  }

  #hold({ id, undo }: Step, files: FileChange[]): void {
    this.#latest = new Map();
    for (const { path, before, after } of files) {
      // What an undo replaces is needed only to redo, which must not push out the steps that are yet to be undone.
      const uses = [
        [before, undo ? "after" : "before"],
        [after, "after"],
      ] as const;
      for (const [entry, use] of uses) {
        const bytes = bytesOf(entry);
        if (entry.type !== "file" || !bytes || bytes.length > LIMITS.edit_bytes) continue;
        this.#latest.set(entry.revision, bytes);
        this.contents.hold(path, entry.revision, bytes, use, id);
      }
    }
  }
}
