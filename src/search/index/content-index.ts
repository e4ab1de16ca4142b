// Reads the indexed files a little at a time, first for the Bloom filters of grep, and then for the terms of
// search_local, which take longer. A file that one of them lacks is scanned by every search, so falling behind never
// loses a match.

import pLimit from "p-limit";
import { pathFrom } from "../../files/paths.ts";
import type { FileListener, KnownFile } from "../../files/tree/file-table.ts";
import type { Pace } from "../../pace.ts";
import { collectGarbage } from "../../platform/runtime.ts";
import { isDocument } from "../file-kinds.ts";
import { BloomFilters, type FilterGroup, type MemoryBudget } from "./bloom-filters.ts";
import { CONTENTS, type ContentKind, FileReader, MAX_FILE_BYTES } from "./file-reader.ts";
import type { Requirement } from "./required-text.ts";
import type { PartWriter, StorePart } from "./store.ts";
import { TermIndex } from "./term-index.ts";

export interface IndexedFile extends KnownFile {
  /** Undefined until the file is read, and for one that is too large, unreadable or in UTF-16. */
  content: ContentKind | undefined;
  /** Its number in the term index. */
  number: number | undefined;
  group: FilterGroup<IndexedFile> | undefined;
}

/** Whether the file is known to have no NUL. ripgrep then treats it the same whether it is named or walked to. */
export function isPlainText({ content }: Partial<IndexedFile>): boolean {
  return content === "ascii" || content === "utf-8" || content === "not UTF-8";
}

/** With more files than this to read, a search walks the folder instead. */
export const MANY_FILES = 1000;
/** Roughly the memory that one file takes, not counting its Bloom filter. */
const RECORD_BYTES = 300;
/** Merged segments leave large buffers behind, which would otherwise pile up during a long build. */
const READS_PER_COLLECTION = 4000;
/** A file's stored state is its place in `CONTENTS`, or this. */
const UNREAD = -1;

/** The files that wait for a filter, or those that wait for their terms. */
export type Backlog = "unread" | "uncounted";

export class ContentIndex implements FileListener<IndexedFile> {
  readonly filters: BloomFilters<IndexedFile>;
  readonly terms: TermIndex<IndexedFile>;
  /** How many times a file has been read, for its filter or for its terms. */
  reads = 0;
  /** Files that wait for a filter. They are in none of the other sets, so a build has one large set at a time. */
  readonly #unread = new Set<IndexedFile>();
  /** Files that wait for their terms. */
  readonly #uncounted = new Set<IndexedFile>();
  /** Files that get no filter, so any pattern may match them. */
  readonly #unfiltered = new Set<IndexedFile>();
  /** Files that get no terms. */
  readonly #uncountable = new Set<IndexedFile>();
  readonly #unusual = new Set<IndexedFile>();
  /** Files whose filter did not fit in memory. A later process tries them again. */
  readonly #leftOut = new Set<IndexedFile>();
  /** Runs one piece of work at a time. Files are read only in here, so none is read during any other such work. */
  readonly exclusively = pLimit(1);
  readonly #reader: FileReader;
  /** The file that is being read, unless it has changed since. */
  #reading: IndexedFile | undefined;
  #records = 0;
  #collectedAt = 0;

  constructor(
    private readonly root: string,
    private readonly memory: MemoryBudget,
    writePart: PartWriter,
    private readonly pace: Pace,
    /** Nothing of such a file is read or stored. A search that may open it scans it. */
    private readonly isSecret: (path: string) => boolean,
  ) {
    this.terms = new TermIndex(memory, writePart, pace);
    this.#reader = new FileReader(pace);
    this.filters = new BloomFilters(memory, writePart);
  }

  /** How many files wait for a filter. */
  get unread(): number {
    return this.#unread.size;
  }

  /** How many files wait for their terms to be counted. */
  get uncounted(): number {
    return this.#unread.size + this.#uncounted.size;
  }

  /** Files that the term index does not have. */
  get withoutTerms(): IndexedFile[] {
    return [...this.#unread, ...this.#uncounted, ...this.#uncountable];
  }

  /** Documents, and files that are not known to be plain UTF-8. An empty result looks only at these. */
  get unusual(): IndexedFile[] {
    return [...this.#unread, ...this.#unusual];
  }

  /** The parts of the store that are in use. */
  get parts(): StorePart[] {
    return [...this.filters.parts, ...this.terms.parts];
  }

  created({ path, ino, size, mtimeMs, ctimeMs }: KnownFile): IndexedFile {
    this.#records++;
    this.memory.bytes -= RECORD_BYTES;
    return { path, ino, size, mtimeMs, ctimeMs, content: undefined, number: undefined, group: undefined };
  }

  removed(file: IndexedFile): void {
    this.#records--;
    this.memory.bytes += RECORD_BYTES;
    this.#forget(file);
  }

  changed(file: IndexedFile): void {
    this.#forget(file);
    if (file.size <= MAX_FILE_BYTES && !this.isSecret(file.path)) this.#unread.add(file);
    else this.#sortIn(file);
  }

  /** What `restore` needs to know of a file, besides where its filter and terms are. */
  stateOf(file: IndexedFile): number {
    return this.#unread.has(file) || this.#leftOut.has(file) ? UNREAD : CONTENTS.indexOf(file.content);
  }

  restore(file: IndexedFile, state: number, slot: number | undefined, number: number | undefined): void {
    if (state === UNREAD) return this.changed(file);
    file.content = CONTENTS[state];
    if (slot !== undefined) file.group = this.filters.claim(slot, file);
    file.number = number;
    if (number !== undefined) this.terms.owners[number] = file;
    this.#sortIn(file);
  }

  candidatesFor(requirement: Requirement): IndexedFile[] {
    return [...this.filters.select(requirement), ...this.#unread, ...this.#unfiltered];
  }

  /** Reads files until the backlog is empty, or `performance.now()` passes `until`. Several callers may take turns. */
  async catchUp(backlog: Backlog, until = Number.POSITIVE_INFINITY): Promise<void> {
    const isDone = (): boolean => this[backlog] === 0 || performance.now() > until;
    while (!isDone()) {
      await this.exclusively(async () => {
        if (!isDone()) await (this.#unread.size > 0 ? this.#filterAll(until) : this.#countAll(until));
      });
    }
  }

  /** Puts a file that waits for no filter in the sets that it belongs to. */
  #sortIn(file: IndexedFile): void {
    const { path, content, group, number } = file;
    if ((content !== "ascii" && content !== "utf-8") || isDocument(path)) this.#unusual.add(file);
    if (!group && content !== "skipped") this.#unfiltered.add(file);
    if (number === undefined) (content ? this.#uncounted : this.#uncountable).add(file);
  }

  #forget(file: IndexedFile): void {
    if (file.group) this.filters.remove(file, file.group);
    if (file.number !== undefined) this.terms.remove(file.number);
    file.number = undefined;
    file.group = undefined;
    file.content = undefined;
    const sets = [this.#unread, this.#uncounted, this.#unfiltered, this.#uncountable, this.#unusual, this.#leftOut];
    for (const set of sets) set.delete(file);
    if (this.#reading === file) this.#reading = undefined;
  }

  #startReading(file: IndexedFile): void {
    this.#reading = file;
    // A collection takes longer the more files there are.
    if (++this.reads - this.#collectedAt < READS_PER_COLLECTION + this.#records / 50) return;
    this.#collectedAt = this.reads;
    collectGarbage();
  }

  async #filterAll(until: number): Promise<void> {
    for (const file of this.#unread) {
      this.#startReading(file);
      const { content, grams } = await this.#reader.classify(file);
      if (this.#reading !== file) continue;
      this.#unread.delete(file);
      file.content = content;
      file.group = grams && this.filters.add(file, grams);
      this.#sortIn(file);
      if (!file.group && grams) this.#leftOut.add(file);
      if (performance.now() > until) return;
      await this.pace(0, 1);
    }
  }

  /** Gives way as soon as a file waits for its filter. */
  async #countAll(until: number): Promise<void> {
    const many = this.#uncounted.size > MANY_FILES;
    for (const file of this.#uncounted) {
      this.#startReading(file);
      const writer = await this.terms.open(pathFrom(this.root, file.path));
      // Of any other file, only the path counts.
      const isWhole = writer && (!isPlainText(file) || (await this.#reader.copyTo(writer, file)));
      if (this.#reading !== file) continue;
      this.#uncounted.delete(file);
      if (isWhole) file.number = writer.finish(file);
      else this.#uncountable.add(file);
      if (this.#unread.size > 0 || performance.now() > until) return;
      await this.pace(0, 1);
    }
    if (many) await this.terms.flush();
  }
}
