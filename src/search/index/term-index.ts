// The inverted index behind search_local: for each term, the files that hold it and how often. New postings go to a
// small delta, a full delta becomes an immutable segment, and segments are merged as they pile up. A file gets a new
// number each time it is read, so a change never touches a segment: postings under the old number are just skipped.
import { MIB } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import type { MemoryBudget } from "./bloom-filters.ts";
import { Delta, mergeIntoSegment, type PostingReceiver, Segment } from "./segment.ts";
import type { PartWriter, StorePart } from "./store.ts";
import { eachPathTerm, TermStream } from "./terms.ts";

/** Text is added in pieces of this size. A byte gives at most one term, which bounds the room that a piece needs. */
const PIECE_BYTES = 16 * 1024;
/** A segment is merged with all the newer ones once they are this many times its size. */
const MERGE_RATIO = 3;
/** A segment of this size goes to the store and is never merged again, which bounds the memory that a merge takes. */
const FULL_BYTES = 8 * MIB;
/** Stored segments are given up once their numbers are over twice the files, and this many more. */
const SPARE_NUMBERS = 1000;

/** Adds one file. Its postings count only after `finish`, which returns its number. */
export interface FileWriter<Owner> {
  write(bytes: Buffer): Promise<void>;
  finish(owner: Owner): number;
}

export class TermIndex<Owner> {
  /** The file that has each number. It is undefined once the file has changed or gone. */
  owners: (Owner | undefined)[] = [];
  #segments: Segment[] = [];
  /** The part that holds each segment which is in the store. */
  readonly #parts = new Map<Segment, StorePart>();
  #delta: Delta | undefined;

  constructor(
    private readonly memory: MemoryBudget,
    private readonly writePart: PartWriter,
    private readonly pace: Pace,
  ) {}

  get parts(): StorePart[] {
    return [...this.#parts.values()];
  }

  /** Starts a file with the terms of its path. Returns undefined if the memory is used up. One file is open at a time. */
  async open(relativePath: string): Promise<FileWriter<Owner> | undefined> {
    if (this.memory.bytes <= 0) return undefined;
    this.#delta ??= new Delta();
    const delta = this.#delta;
    const number = this.owners.push(undefined) - 1;
    const add = (term: number): void => delta.add(term, number);
    const stream = new TermStream(add);
    // There is room for a piece, and for the run that the last one left unfinished.
    const makeRoom = (): ReturnType<Pace> =>
      delta.hasRoomFor(2 * PIECE_BYTES) ? this.pace(0, 1) : this.#seal(delta, number);
    await makeRoom();
    eachPathTerm(relativePath, add);
    return {
      async write(bytes) {
        for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
          await makeRoom();
          stream.write(bytes.subarray(at, at + PIECE_BYTES));
        }
      },
      finish: (owner) => {
        stream.end();
        this.owners[number] = owner;
        return number;
      },
    };
  }

  remove(number: number): void {
    this.owners[number] = undefined;
  }

  /** A file that spans segments has a posting in each, and the counts add up. Files that are gone are given too. */
  postingsOf(term: number, receive: PostingReceiver): void {
    for (const segment of this.#segments) segment.postingsOf(term, receive);
    this.#delta?.postingsOf(term, receive);
  }

  /** Turns the delta into a segment, and frees it. No file may be open. */
  async flush(): Promise<void> {
    if (this.#delta) await this.#seal(this.#delta);
    this.#delta = undefined;
  }

  /** Puts every posting in the store, and names the parts. It gives undefined if the store takes no more. */
  async store(): Promise<string[] | undefined> {
    await this.flush();
    const names: string[] = [];
    for (const at of this.#segments.keys()) {
      const part = this.#storeSegment(at);
      if (!part) return undefined;
      names.push(part.name);
      await this.pace(0, 1);
    }
    return names;
  }

  /** Takes over stored segments, unless most of their postings are of files that have changed since. */
  restore(parts: StorePart[], numbered: number, files: number): boolean {
    if (numbered > 2 * files + SPARE_NUMBERS) return false;
    this.owners = new Array(numbered).fill(undefined);
    this.#segments = parts.map((part) => this.#segmentIn(part));
    return true;
  }

  #segmentIn(part: StorePart): Segment {
    const segment = new Segment(part.file.bytes);
    this.#parts.set(segment, part);
    return segment;
  }

  #storeSegment(at: number): StorePart | undefined {
    const segment = this.#segments[at] as Segment;
    if (this.#parts.has(segment)) return this.#parts.get(segment);
    const part = this.writePart([segment.bytes]);
    if (!part) return undefined;
    this.#segments[at] = this.#segmentIn(part);
    this.memory.bytes += segment.bytes.length;
    return part;
  }

  async #seal(delta: Delta, openFile?: number): Promise<void> {
    let from = this.#segments.length;
    await this.#merge(from, delta, openFile);
    for (let at = from, newer = 0; at >= 0; at--) {
      const { length } = (this.#segments[at] as Segment).bytes;
      if (length >= FULL_BYTES) break;
      if (newer >= MERGE_RATIO * length || newer + length >= 2 * FULL_BYTES) from = at;
      newer += length;
    }
    if (from < this.#segments.length - 1) await this.#merge(from, undefined, openFile);
    if ((this.#segments[from] as Segment).bytes.length >= FULL_BYTES) this.#storeSegment(from);
  }

  /** Replaces the segments from number `from` on, and the delta if it is given, with one segment. */
  async #merge(from: number, delta?: Delta, openFile?: number): Promise<void> {
    const old = this.#segments.slice(from);
    const isLive = (file: number): boolean => this.owners[file] !== undefined || file === openFile;
    const merged = await mergeIntoSegment(delta ? [...old, delta.sorted()] : old, isLive, this.pace);
    this.#segments = [...this.#segments.slice(0, from), merged];
    delta?.clear();
    this.memory.bytes -= merged.bytes.length;
    for (const segment of old) if (!this.#parts.delete(segment)) this.memory.bytes += segment.bytes.length;
  }
}
