import { isUtf8 } from "node:buffer";
import { ToolError } from "../errors.ts";
import { isTextWithNuls } from "./binary.ts";
import { type ByteSource, memorySource } from "./source.ts";
import { quoted } from "./wording.ts";

export const BOM = "\ufeff";
/** How many bytes at the start of a file are examined to detect its type. */
export const HEAD_BYTES = 8192;

const NEWLINES: Record<string, Buffer> = { "utf-16le": Buffer.of(0x0a, 0), "utf-16be": Buffer.of(0, 0x0a) };
const LF = Buffer.of(0x0a);
const BOMS: [name: string, bytes: number[]][] = [
  ["utf-8", [0xef, 0xbb, 0xbf]],
  ["utf-16le", [0xff, 0xfe]],
  ["utf-16be", [0xfe, 0xff]],
];

/** How one file's bytes become text. */
export class Codec {
  readonly newline: Buffer;
  #decoder: TextDecoder | undefined;

  constructor(
    /** The WHATWG name. */
    readonly name: string,
    readonly bomLength = 0,
    /** Whether the caller gave `encoding`. */
    readonly declared = false,
  ) {
    this.newline = NEWLINES[name] ?? LF;
  }

  /** Makes a decoder that keeps a BOM as an ordinary character. Callers skip `bomLength` bytes to hide it. */
  decoder(fatal = false): TextDecoder {
    return new TextDecoder(this.name, { ignoreBOM: true, fatal });
  }

  decode(bytes: Uint8Array): string {
    this.#decoder ??= this.decoder();
    return this.#decoder.decode(bytes);
  }

  isValid(bytes: Uint8Array): boolean {
    if (this.name === "utf-8") return isUtf8(bytes);
    try {
      this.decoder(true).decode(bytes);
      return true;
    } catch {
      return false;
    }
  }

  invalidBytesNote(): string {
    return `Bytes that are not valid ${this.name} show as \ufffd. If the file has another encoding, pass encoding, such as "windows-1252" or "shift_jis".`;
  }

  /** Whether UTF-8 was only assumed, and these bytes show that to be wrong. */
  isAssumedWrongly(bytes: Uint8Array): boolean {
    return !this.declared && this.name === "utf-8" && !isUtf8(bytes);
  }

  /** Whether a BOM chose another encoding than the caller's `label`. */
  overrides(label: string | undefined): boolean {
    return label !== undefined && encodingName(label) !== this.name;
  }

  /** Binary data has a NUL character near its start, and something else that text does not have. */
  isBinary(content: Buffer | ByteSource): boolean {
    const source = Buffer.isBuffer(content) ? memorySource(content) : content;
    const head = source.read(0, HEAD_BYTES);
    if (!this.hasEarlyNul(head)) return false;
    const tail = source.read(Math.max(HEAD_BYTES, source.size - HEAD_BYTES), HEAD_BYTES);
    const options = { isCut: tail.length > 0, mustBeUtf8: this.name === "utf-8" };
    return this.newline !== LF || !isTextWithNuls([head, tail], options);
  }

  /** Whether there is a NUL character near the start. */
  hasEarlyNul(bytes: Buffer): boolean {
    const head = bytes.subarray(0, HEAD_BYTES);
    return this.newline === LF ? head.includes(0) : this.decode(head).includes("\0");
  }
}

export const BOM_DECIDES = "the file's BOM names another";

export const UTF8: Codec = new Codec("utf-8");

/** The WHATWG name for an `encoding` argument. */
export function encodingName(label: string): string {
  try {
    return new TextDecoder(label).encoding;
  } catch {
    const examples = "utf-8, utf-16le, windows-1252, shift_jis, gbk or euc-kr";
    throw new ToolError(
      "invalid_arguments",
      `encoding ${quoted(label)} is no WHATWG label. Use one such as ${examples}.`,
    );
  }
}

/**
 * Chooses the encoding from the BOM if there is one, then from the caller's label, and otherwise UTF-8. It never
 * guesses.
 */
export function codecFor(head: Uint8Array, label?: string): Codec {
  const declared = label === undefined ? undefined : encodingName(label);
  const bom = BOMS.find(([, bytes]) => bytes.every((byte, index) => head[index] === byte));
  if (bom) return new Codec(bom[0], bom[1].length, declared !== undefined);
  return declared ? new Codec(declared, 0, true) : UTF8;
}

export function binaryFileError(name: string): ToolError {
  return new ToolError(
    "unsupported",
    `${name} is binary: it has NULs, and is not otherwise text. md5_file gives its size and revision. If it is UTF-16 without a BOM, pass encoding "utf-16le" or "utf-16be".`,
  );
}
