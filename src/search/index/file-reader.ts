// Reads one file for the index, a chunk at a time.
import { isAscii } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { MIB } from "../../limits.ts";
import { codecFor, HEAD_BYTES, UTF8 } from "../../text/encoding.ts";
import { isBinaryToRipgrep, kindOf } from "../file-kinds.ts";
import { GRAM_OVERLAP, NgramSet } from "./ngrams.ts";
import type { FileWriter } from "./term-index.ts";

/** A file "with NUL" is text apart from its NULs, and a "wide" one is UTF-16 without a BOM. The first three have no NUL. */
export const CONTENTS = [undefined, "ascii", "utf-8", "not UTF-8", "with NUL", "wide", "binary"] as const;
export type Content = NonNullable<(typeof CONTENTS)[number]>;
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

/** Whether the next bytes of a file are valid UTF-8. With none, it checks that no character is left unfinished. */
function goesOnAsUtf8(decoder: TextDecoder, bytes?: Buffer): boolean {
  try {
    decoder.decode(bytes, { stream: bytes !== undefined });
    return true;
  } catch {
    return false;
  }
}

export class FileReader {
  readonly #grams = new NgramSet();
  readonly #buffer = Buffer.alloc(CHUNK_BYTES);

  *classify(file: ListedFile): Generator<void, Classified> {
    let kind: ReturnType<typeof kindOf> | undefined;
    let decoder: TextDecoder | undefined;
    let [isFirst, hasNul, isUtf8, filterable] = [true, false, true, true];
    let narrowed = Buffer.alloc(0);
    this.#grams.clear();
    try {
      for (const chunk of this.#chunksOf(file, GRAM_OVERLAP)) {
        hasNul ||= chunk.includes(0);
        if (isFirst && codecFor(chunk).name !== UTF8.name) return {};
        if (isFirst && (hasNul || chunk.length === CHUNK_BYTES)) {
          const head = chunk.subarray(0, HEAD_BYTES);
          kind = kindOf(head, file.path);
          if (kind === "binary" && isBinaryToRipgrep(head)) return { content: "binary", skipped: true };
        }
        const fresh = isFirst ? chunk : chunk.subarray(GRAM_OVERLAP);
        isFirst = false;
        const ascii = isAscii(chunk);
        if (!ascii) decoder ??= new TextDecoder("utf-8", { fatal: true });
        isUtf8 &&= !decoder || goesOnAsUtf8(decoder, fresh);
        filterable &&= ascii || !FOLD_TO_ASCII.some((letter) => chunk.includes(letter));
        this.#grams.add(chunk);
        // Its text is not searched, but a search must know if that could matter.
        if (kind === "wide") {
          narrowed = Buffer.concat([narrowed.subarray(-GRAM_OVERLAP), fresh.filter((byte) => byte !== 0)]);
          this.#grams.add(narrowed);
        }
        if (chunk.length === CHUNK_BYTES) yield;
      }
    } catch {
      return {};
    }
    const grams = filterable ? this.#grams.grams : undefined;
    if (hasNul) return { content: kind === "text" ? "with NUL" : kind === "wide" ? kind : "binary", grams };
    return { content: !decoder ? "ascii" : isUtf8 && goesOnAsUtf8(decoder) ? "utf-8" : "not UTF-8", grams };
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
