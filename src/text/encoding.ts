// How a file's bytes become text, and text becomes bytes.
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

/** Turns text into bytes. Throws `encoding` for text that the encoding cannot represent. */
export type Encoder = (text: string) => Buffer;

const MULTIBYTE = new Set(["big5", "euc-jp", "euc-kr", "gb18030", "gbk", "iso-2022-jp", "shift_jis"]);

/** Rejects a lone surrogate. No encoding can write one, and searching for one would match half a character. */
export function requireWellFormed(text: string, what = "The text"): void {
  if (text.isWellFormed()) return;
  throw new ToolError(
    "encoding",
    `${what} is not well-formed Unicode: it holds half of a surrogate pair. Send whole characters.`,
  );
}

async function legacyEncoder(name: string): Promise<Encoder> {
  const encode = MULTIBYTE.has(name)
    ? (await import("@exodus/bytes/multi-byte.js")).createMultibyteEncoder(name)
    : (await import("@exodus/bytes/single-byte.js")).createSinglebyteEncoder(name);
  const decoder = new TextDecoder(name);
  // Some encoders substitute characters, as Shift_JIS writes a backslash for ¥. So the bytes must decode to the same
  // text.
  const encodeExactly = (text: string): Buffer | undefined => {
    try {
      const bytes = encode(text);
      return decoder.decode(bytes) === text ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length) : undefined;
    } catch {
      return undefined;
    }
  };
  return (text) => {
    const bytes = encodeExactly(text);
    if (bytes) return bytes;
    const unencodable = [...new Set(text)].find((character) => !encodeExactly(character)) ?? text;
    throw new ToolError(
      "encoding",
      `${name} cannot hold ${quoted(unencodable)}. Leave it out or escape it, or rewrite the file as UTF-8 with write_file and encoding "utf-8".`,
    );
  };
}

export async function loadEncoder(name: string): Promise<Encoder> {
  if (name === "utf-8") return (text) => Buffer.from(text);
  if (name === "utf-16le") return (text) => Buffer.from(text, "utf16le");
  if (name === "utf-16be") return (text) => Buffer.from(text, "utf16le").swap16();
  return legacyEncoder(name);
}

export function unknownEncodingError(): ToolError {
  return new ToolError(
    "encoding",
    'The file is not valid UTF-8, so the bytes for text outside ASCII are unknown. Pass its encoding, such as "windows-1252" or "shift_jis", or "utf-8" if that is right all the same.',
  );
}
