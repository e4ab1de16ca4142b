// What the index knows of the text in its files.
import { isAscii } from "node:buffer";
import { closeSync, constants, openSync, readSync } from "node:fs";
import { MIB } from "../../limits.ts";
import { codecFor, HEAD_BYTES, UTF8 } from "../../text/encoding.ts";
import type { Stamp } from "../stamp.ts";
import { type Allowance, type Block, Filters } from "./filters.ts";
import { GRAM_OVERLAP, GramSet } from "./grams.ts";
import type { Requirement } from "./requirement.ts";

export interface IndexedFile extends Stamp {
  readonly path: string;
  /** Whether it is known to hold no NUL, so that ripgrep treats it alike in a walk and when it is named. */
  plain: boolean;
  block: Block<IndexedFile> | undefined;
}

/** Undefined for a binary file, in which a walk finds nothing. */
type Reading = { plain: boolean; filterable: boolean } | undefined;

const UNKNOWN: Reading = { plain: false, filterable: false };
const LARGEST_FILE_BYTES = 64 * MIB;
const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
/** The Kelvin sign and the long s, which match `k` and `s` when case is ignored. */
const FOLD_TO_ASCII = [Buffer.from("\u212a"), Buffer.from("\u017f")];

/** ripgrep reads three bytes first, in search of a BOM, and searches a line that ends within them before it sees more. */
function isBinaryToRipgrep(head: Buffer): boolean {
  return head.subarray(0, HEAD_BYTES).includes(0) && !head.subarray(0, 3).includes(0x0a) && codecFor(head) === UTF8;
}

export class Contents {
  readonly #filters: Filters<IndexedFile>;
  /** Files that any pattern may match: they are not read yet, or have no filter. */
  readonly #unfiltered = new Set<IndexedFile>();
  readonly #unread = new Set<IndexedFile>();
  readonly #grams = new GramSet();
  readonly #buffer = Buffer.alloc(256 * 1024);
  #steps: Generator<void> | undefined;
  /** The file that `#steps` is part-way through, unless it has changed since. */
  #reading: IndexedFile | undefined;

  constructor(allowance: Allowance) {
    this.#filters = new Filters(allowance);
  }

  get unread(): number {
    return this.#unread.size;
  }

  forget(file: IndexedFile): void {
    if (file.block) this.#filters.remove(file, file.block);
    file.block = undefined;
    file.plain = false;
    this.#unfiltered.delete(file);
    this.#unread.delete(file);
    if (this.#reading === file) this.#reading = undefined;
  }

  changed(file: IndexedFile): void {
    this.forget(file);
    this.#unfiltered.add(file);
    if (file.size <= LARGEST_FILE_BYTES) this.#unread.add(file);
  }

  mayMeet(requirement: Requirement): IndexedFile[] {
    return [...this.#filters.select(requirement), ...this.#unfiltered];
  }

  /** Reads changed files for about this long. */
  catchUp(ms: number): void {
    for (const end = performance.now() + ms; this.#unread.size > 0 && performance.now() < end; ) {
      this.#steps ??= this.#readAll();
      if (this.#steps.next().done) this.#steps = undefined;
    }
  }

  *#readAll(): Generator<void> {
    for (const file of this.#unread) {
      this.#reading = file;
      const reading = yield* this.#read(file.path);
      if (this.#reading !== file) continue;
      this.#unread.delete(file);
      file.plain = reading?.plain ?? false;
      file.block = reading?.filterable ? this.#filters.add(file, this.#grams.grams) : undefined;
      if (file.block || !reading) this.#unfiltered.delete(file);
      yield;
    }
  }

  *#read(path: string): Generator<void, Reading> {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(path, READ_FLAGS);
      return yield* this.#gather(descriptor);
    } catch {
      return UNKNOWN;
    } finally {
      if (descriptor !== undefined) closeSync(descriptor);
    }
  }

  *#gather(descriptor: number): Generator<void, Reading> {
    const reading = { plain: true, filterable: true };
    this.#grams.clear();
    for (let position = 0; position <= LARGEST_FILE_BYTES; ) {
      const chunk = this.#buffer.subarray(0, readSync(descriptor, this.#buffer, 0, this.#buffer.length, position));
      if (position === 0 && codecFor(chunk).name !== UTF8.name) return UNKNOWN;
      if (chunk.includes(0)) {
        if (position === 0 && isBinaryToRipgrep(chunk)) return undefined;
        reading.plain = false;
      }
      reading.filterable &&= isAscii(chunk) || !FOLD_TO_ASCII.some((letter) => chunk.includes(letter));
      this.#grams.add(chunk);
      if (chunk.length <= GRAM_OVERLAP) return reading;
      position += chunk.length - GRAM_OVERLAP;
      if (chunk.length === this.#buffer.length) yield;
    }
    return UNKNOWN;
  }
}
