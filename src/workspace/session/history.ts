import { bytesOf, type Entry, revisionOf } from "../../files/entry.ts";
import { afterMove, isWithin } from "../../files/paths.ts";
import { LIMITS } from "../../limits.ts";
import type { StepFile } from "./steps.ts";

export interface UndoStep {
  before: Entry;
  /** The `identityOf` what the change left. */
  after: string;
  /** Whether the change set the mode, so that undoing it must set it back. */
  changedMode: boolean;
  /** The folders that the change made, outermost first. */
  madeFolders: string[];
  /** The name of the session that made the change. */
  session: string;
  /** The same change as the `changes` tool knows it. An undo by either tool marks `file` as undone. */
  stepId: number;
  file: StepFile;
}

/** The content that a file had at some time. */
interface Version {
  revision: string | null;
  bytes: Buffer | undefined;
  file: FileVersions;
  /** Missing for a version that was only read. */
  step?: UndoStep;
}

interface FileVersions {
  path: string;
  /** Oldest first. */
  versions: Version[];
}

/** A file that keeps changing outside must not push every other file out. */
const MAX_READS_PER_FILE = 16;
/** What an item takes besides its bytes. It is charged, so that many empty files are bounded too. */
const OVERHEAD_BYTES = 1024;

const isRead = (version: Version): boolean => !version.step;
const isStep = (version: Version): boolean => !!version.step;

/** Older contents, for stale diffs, rebase and undo. Past the limit, the oldest reads are dropped, then the oldest steps. */
export class History {
  readonly #files = new Map<string, FileVersions>();
  readonly #reads = new Set<Version>();
  readonly #steps = new Set<Version>();
  #bytes = 0;

  hold(path: string, revision: string, bytes: Buffer): void {
    // Each version of a growing log is charged in full, so a few would push every other file out.
    const fitting = Math.max(2, Math.floor(LIMITS.held_bytes / 2 / bytes.length));
    this.#add(path, revision, bytes, undefined, Math.min(fitting, MAX_READS_PER_FILE));
  }

  /** The bytes of a revision, given with any number of digits. */
  contentOf(path: string, revision: string): Buffer | undefined {
    const matches = (version: string | null): boolean =>
      !!version && (version.startsWith(revision) || revision.startsWith(version));
    return this.#versionsOf(path).find((version) => matches(version.revision))?.bytes;
  }

  pushStep(path: string, step: UndoStep): void {
    this.#add(path, revisionOf(step.before), bytesOf(step.before), step, LIMITS.undo_steps);
  }

  /** The session's latest change to the file that has not been undone. */
  lastStep(path: string, session: string): UndoStep | undefined {
    return this.#versionsOf(path).findLast(({ step }) => step?.session === session && !step.file.undone)?.step;
  }

  dropStep(path: string, step: UndoStep): void {
    this.#drop(this.#versionsOf(path).find((version) => version.step === step));
  }

  forgetSteps(path: string): void {
    for (const version of this.#versionsOf(path).filter(isStep)) this.#drop(version);
  }

  move(from: string, to: string, isFolder: boolean): void {
    const paths = isFolder ? [...this.#files.keys()].filter((path) => isWithin(from, path)) : [from];
    for (const path of paths) this.#moveFile(path, afterMove(path, from, to));
  }

  /** Whatever was held for the new name is dropped. */
  #moveFile(from: string, to: string): void {
    for (const version of this.#versionsOf(to)) this.#drop(version);
    const file = this.#files.get(from);
    this.#files.delete(from);
    if (file) this.#files.set(to, Object.assign(file, { path: to }));
  }

  #versionsOf(path: string): Version[] {
    return this.#files.get(path)?.versions ?? [];
  }

  #add(
    path: string,
    revision: string | null,
    bytes: Buffer | undefined,
    step: UndoStep | undefined,
    max: number,
  ): void {
    this.#drop(this.#versionsOf(path).find((version) => isRead(version) && version.revision === revision));
    const file = this.#files.get(path) ?? { path, versions: [] };
    const version = { revision, bytes, file, step };
    this.#files.set(path, file);
    file.versions = [...file.versions, version];
    (step ? this.#steps : this.#reads).add(version);
    this.#bytes += OVERHEAD_BYTES + (bytes?.length ?? 0);
    const ofItsKind = file.versions.filter((each) => each.step?.session === step?.session);
    if (ofItsKind.length > max) this.#drop(ofItsKind.find((each) => each.step?.file.undone) ?? ofItsKind[0]);
    while (this.#bytes > LIMITS.held_bytes) {
      const [oldest] = this.#reads.size > 0 ? this.#reads : this.#steps;
      this.#drop(oldest);
    }
  }

  #drop(version: Version | undefined): void {
    if (!version) return;
    const { file, step, bytes } = version;
    file.versions = file.versions.filter((each) => each !== version);
    if (file.versions.length === 0) this.#files.delete(file.path);
    (step ? this.#steps : this.#reads).delete(version);
    this.#bytes -= OVERHEAD_BYTES + (bytes?.length ?? 0);
  }
}
