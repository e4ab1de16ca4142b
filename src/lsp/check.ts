// Compares the errors after a change with those before it, in the changed files and then in those that depend on them.
import { wholeWords } from "../code/names.ts";
import { bytesOf } from "../files/entry.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { afterMove, moveKeys } from "../files/paths.ts";
import type { Change } from "../history/change.ts";
import { addedErrors } from "./added-errors.ts";
import { changesOnlyBodies, dependentsOf, importersElsewhere } from "./dependents.ts";
import { Document, filesUnder, MAX_DOCUMENT_BYTES, readDocuments } from "./document.ts";
import type { Finding } from "./findings.ts";
import { moduleNames } from "./imports.ts";
import type { LanguageServer } from "./server.ts";
import type { Turn } from "./turn.ts";

/** How many errors a note names. */
export const MAX_LISTED = 10;
/** A check of no more files than this never stops early. */
const SHORT_CHECK_FILES = 50;
const ABOUT_IMPORT = /import|module|not found/i;
/** The code with which clangd says that it has stopped listing a file's errors. */
const LIST_WAS_CUT = "fatal_too_many_errors";

interface OldFile {
  /** Where the file was. */
  path: string;
  /** Undefined for a new file. Null if it has only moved with its folder, so that the disk still has its bytes. */
  bytes: Buffer | undefined | null;
}

/**
 * The files as they were before a change, by where each is now, or was when it was deleted. A change is written before any
 * server hears of it, so a server is shown these texts in place of the disk's to learn which errors were there already.
 */
type Baseline = Map<string, OldFile>;

/** Adds a change to a baseline. What that already has of a file is older, and stays. */
export function extendBaseline(baseline: Baseline, { files }: Change): Baseline {
  for (const { oldPath, path, before } of files) {
    if (oldPath !== path) moveKeys(baseline, oldPath, path);
    if (before.type === "folder") {
      for (const file of oldPath === path ? [] : filesUnder(path))
        if (!baseline.has(file)) baseline.set(file, { path: afterMove(file, path, oldPath), bytes: null });
      continue;
    }
    const known = baseline.get(path);
    if (!known || known.bytes === null) baseline.set(path, { path: known?.path ?? oldPath, bytes: bytesOf(before) });
  }
  return baseline;
}

/** The old texts. A file that was not there yet is empty, since the protocol has no way to hide one. */
function documentsBefore(baseline: Baseline): Map<string, Document> {
  const documents = new Map([...baseline.keys()].map((path) => [path, new Document(path, Buffer.alloc(0))]));
  for (const [now, { path, bytes }] of baseline) {
    const old = bytes === null ? Document.read(now)?.bytes : bytes;
    if (old) documents.set(path, new Document(path, old));
  }
  return documents;
}

function isError({ severity }: Finding): boolean {
  return severity === "error";
}

export class Check {
  added: Finding[] = [];
  readonly checked = new Set<string>();
  /** Files that are too large, that the server refused, or that had too many errors to tell the new ones. */
  unchecked: string[] = [];
  endedBySilence = false;
  /** The files of this project that import another one that has changed. */
  readonly importers = new Set<string>();
  /** Likewise, those that other servers must go on to check. */
  elsewhere = new Map<LanguageServer, string[]>();
  #diskVersion: number | undefined;

  constructor(
    readonly baseline: Baseline,
    /** The first of the steps that it covers. */
    readonly since: number,
  ) {}

  /** Takes on the `importers` of another project's change. What the baseline has already is older, and stays. */
  include(baseline: Baseline, importers: string[]): void {
    for (const [path, file] of baseline) if (!this.baseline.has(path)) this.baseline.set(path, file);
    for (const path of importers) this.importers.add(path);
  }

  /**
   * After `reportAt`, a long check stops if it has errors to report, and returns false. Among the direct importers it
   * stops only once the note is full.
   */
  async run(turn: Turn, reportAt: number): Promise<boolean> {
    const { server } = turn;
    const changed = [...this.baseline.keys()].filter((path) => server.reads(path));
    const now = readDocuments(changed);
    const before = documentsBefore(this.baseline);
    for (const path of before.keys()) if (!server.reads(path)) before.delete(path);
    const tooLarge = changed.filter((path) => (lstatIfPresent(path)?.size ?? 0) > MAX_DOCUMENT_BYTES);
    for (const path of tooLarge) before.delete(path);
    // While nothing has changed, a check that ran out of time goes on from where it was.
    if (this.#diskVersion !== server.disk.version) {
      this.added = [];
      this.checked.clear();
      this.unchecked = tooLarge.filter((path) => server.handles(path));
    }
    this.#diskVersion = server.disk.version;
    const remaining = (paths: string[]): string[] => paths.filter((path) => !this.checked.has(path));

    const first = [...new Set([...changed, ...this.importers])].filter((path) => server.handles(path));
    for (const batch of turn.inBatches(remaining(first))) await this.#compare(batch, now, before, turn);
    this.endedBySilence = turn.endsBySilence;
    if (await changesOnlyBodies(now, before, turn)) return true;
    this.elsewhere = await importersElsewhere(
      [...before.keys()].filter((path) => server.handles(path)),
      turn,
    );
    let enoughErrors = MAX_LISTED;
    for await (const level of dependentsOf([...now, ...before.values(), ...readDocuments(this.importers)], turn)) {
      const isLong = this.checked.size + level.length > SHORT_CHECK_FILES;
      for (const batch of turn.inBatches(remaining(level))) {
        if (isLong && this.added.length >= enoughErrors && performance.now() > reportAt) return false;
        await this.#compare(batch, now, before, turn);
      }
      enoughErrors = 1;
    }
    return true;
  }

  /** Only files that have errors now are checked as they were, so a clean change costs one pass. */
  async #compare(documents: Document[], now: Document[], before: Map<string, Document>, turn: Turn): Promise<void> {
    const after = await turn.diagnose(documents, now);
    const pathBefore = (path: string): string => this.baseline.get(path)?.path ?? path;
    const earlier = documents.flatMap((document) => {
      const was = this.baseline.get(document.path);
      if (!after.get(document.path)?.some(isError) || (was && was.bytes === undefined)) return [];
      return was ? (before.get(was.path) ?? []) : document;
    });
    const found = earlier.length > 0 ? await turn.diagnose(earlier, [...before.values()]) : undefined;

    // Some servers look for imports on the disk alone. To them, a file that has gone was missing before the change too.
    const gone = [...before.keys()].filter((path) => !lstatIfPresent(path)).flatMap(moduleNames);
    const missesGoneFile = ({ message }: Finding): boolean =>
      ABOUT_IMPORT.test(message) && gone.some((name) => wholeWords(message, name).length > 0);
    for (const { path } of documents) {
      const errors = after.get(path)?.filter(isError);
      const old = found?.get(pathBefore(path))?.filter((error) => isError(error) && !missesGoneFile(error)) ?? [];
      const isRefused = earlier.some((each) => each.path === pathBefore(path) && !found?.has(each.path));
      if (errors && !isRefused && !old.some(({ code }) => code === LIST_WAS_CUT))
        this.added.push(...addedErrors(old, errors));
      else this.unchecked.push(path);
    }
    for (const { path } of documents) this.checked.add(path);
  }
}
