// Reads one file for the index, a chunk at a time.
import { isAscii } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { MIB } from "../../limits.ts";
import { isTextWithNuls } from "../../text/binary.ts";
import { codecFor, HEAD_BYTES, UTF8 } from "../../text/encoding.ts";
import { GRAM_OVERLAP, NgramSet } from "./ngrams.ts";
import type { FileWriter } from "./term-index.ts";

/** A file "with NUL" is text apart from its NULs. "utf-8" is any other file that has none, valid or not. */
export type Content = "ascii" | "utf-8" | "with NUL" | "binary";
export const CONTENTS: (Content | undefined)[] = [undefined, "ascii", "utf-8", "with NUL", "binary"];
export const MAX_FILE_BYTES: number = 64 * MIB;

interface ListedFile {
  path: string;
  ino: number;
}

interface Classified {
  /** Absent for a file that is too large, unreadable or in UTF-16. */
  content?: Content;
  /** Absent if no filter can stand for the file. They last until the next file is read. */
  grams?: Int32Array;
  /** A walk is sure to skip the file, so no search needs it. */
  skipped?: boolean;
}

const READ_FLAGS = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
/** The Kelvin sign and the long s, which match `k` and `s` when case is ignored. */
const FOLD_TO_ASCII = [Buffer.from("\u212a"), Buffer.from("\u017f")];
const CHUNK_BYTES = 256 * 1024;

/**
 * Whether a walk is sure to skip the file. ripgrep first reads three bytes to look for a BOM, and searches a line that
 * ends within them before it sees any NUL.
 */
function isBinaryToRipgrep(head: Buffer): boolean {
  return head.subarray(0, HEAD_BYTES).includes(0) && !head.subarray(0, 3).includes(0x0a) && codecFor(head) === UTF8;
}

export class FileReader {
  readonly #grams = new NgramSet();
  readonly #buffer = Buffer.alloc(CHUNK_BYTES);

  *classify(file: ListedFile): Generator<void, Classified> {
    let content: Content | undefined;
    let [filterable, startsAsText] = [true, true];
    this.#grams.clear();
    try {
      for (const chunk of this.#chunksOf(file, GRAM_OVERLAP)) {
        const hasNul = chunk.includes(0);
        if (!content && codecFor(chunk).name !== UTF8.name) return {};
        if (!content && (hasNul || chunk.length === CHUNK_BYTES)) {
          startsAsText = isTextWithNuls([chunk.subarray(0, HEAD_BYTES)], { isCut: true });
          if (!startsAsText && isBinaryToRipgrep(chunk)) return { content: "binary", skipped: true };
        }
        const ascii = isAscii(chunk);
        if (hasNul) content = startsAsText ? "with NUL" : "binary";
        else if (!content || content === "ascii") content = ascii ? "ascii" : "utf-8";
        filterable &&= ascii || !FOLD_TO_ASCII.some((letter) => chunk.includes(letter));
        this.#grams.add(chunk);
        if (chunk.length === CHUNK_BYTES) yield;
      }
    } catch {
      return {};
    }
    return { content, grams: filterable ? this.#grams.grams : undefined };
  }

  /** Gives the file's text to the term index. Returns false if it could not be read to its end. */
  *copyTo(writer: FileWriter<never>, file: ListedFile): Generator<void, boolean> {
    try {
      for (const chunk of this.#chunksOf(file, 0)) {
        yield* writer.write(chunk);
        if (chunk.length === CHUNK_BYTES) yield;
      }
      return true;
    } catch {
      return false;
    }
  }

  /** Each chunk starts with the last `overlap` bytes of the one before. There is always at least one. */
  *#chunksOf({ path, ino }: ListedFile, overlap: number): Generator<Buffer> {
    const descriptor = openSync(path, READ_FLAGS);
    try {
      // A folder may be swapped for another and back, which leaves no trace in the signatures of its files.
      if (fstatSync(descriptor).ino !== ino) throw new Error("Another file has its name");
      for (let position = 0; position <= MAX_FILE_BYTES; ) {
        const length = readSync(descriptor, this.#buffer, 0, CHUNK_BYTES, position);
        yield this.#buffer.subarray(0, length);
        if (length <= overlap) return;
        position += length - overlap;
      }
      throw new Error("It has grown too large");
    } finally {
      closeSync(descriptor);
    }
  }
}
