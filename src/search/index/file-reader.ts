// Reads one file for the index, a chunk at a time.
import { isAscii } from "node:buffer";
import { blocksOf } from "../../files/open-file.ts";
import type { KnownFile } from "../../files/tree/file-table.ts";
import { MIB } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import { codecFor, HEAD_BYTES, UTF8 } from "../../text/encoding.ts";
import { isBinaryToRipgrep, kindOf } from "../file-kinds.ts";
import { GRAM_OVERLAP, NgramSet } from "./bloom-filters.ts";
import type { FileWriter } from "./term-index.ts";

/**
 * The first three have no NUL. A file "with NUL" is text apart from its NULs, and a "wide" one is UTF-16 without a BOM. A
 * "skipped" one is a binary file that a walk is sure to skip, so no search needs it.
 */
export const CONTENTS = [undefined, "ascii", "utf-8", "not UTF-8", "with NUL", "wide", "binary", "skipped"] as const;
export type ContentKind = NonNullable<(typeof CONTENTS)[number]>;
export const MAX_FILE_BYTES: number = 64 * MIB;

interface Classified {
  /** Absent for a file that is too large, unreadable or in UTF-16. */
  content?: ContentKind;
  /** Absent if no filter can stand for the file. They last until the next file is read. */
  grams?: Int32Array;
}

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

  constructor(private readonly pace: Pace) {}

  async classify(file: KnownFile): Promise<Classified> {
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
          if (kind === "binary" && isBinaryToRipgrep(head)) return { content: "skipped" };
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
        if (chunk.length === CHUNK_BYTES) await this.pace(0, 1);
      }
    } catch {
      return {};
    }
    const grams = filterable ? this.#grams.grams : undefined;
    if (hasNul) return { content: kind === "text" ? "with NUL" : kind === "wide" ? kind : "binary", grams };
    return { content: !decoder ? "ascii" : isUtf8 && goesOnAsUtf8(decoder) ? "utf-8" : "not UTF-8", grams };
  }

  /** Gives the file's text to the term index. Returns false if it could not be read to its end. */
  async copyTo(writer: FileWriter<never>, file: KnownFile): Promise<boolean> {
    try {
      for (const chunk of this.#chunksOf(file, 0)) await writer.write(chunk);
      return true;
    } catch {
      return false;
    }
  }

  *#chunksOf(file: KnownFile, overlap: number): Generator<Buffer> {
    let size = overlap;
    for (const chunk of blocksOf(file, this.#buffer, overlap)) {
      size += chunk.length - overlap;
      if (size > MAX_FILE_BYTES) throw new Error("It has grown too large");
      yield chunk;
    }
  }
}
