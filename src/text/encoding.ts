import { isUtf8 } from "node:buffer";
import { ToolError } from "../errors.ts";
import { quoted } from "./wording.ts";

export const BOM = "\ufeff";
/** How much of a file decides its type. */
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

  /** A decoder that passes a BOM on like any character: callers skip `bomLength` bytes to hide it. */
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

  /** Whether UTF-8 was only assumed, and these bytes show that to be wrong. */
  isAssumedWrongly(bytes: Uint8Array): boolean {
    return !this.declared && this.name === "utf-8" && !isUtf8(bytes);
  }

  /** Binary data has a NUL character near its start; text has none. */
  isBinary(bytes: Buffer): boolean {
    const head = bytes.subarray(0, HEAD_BYTES);
    return this.newline === LF ? head.includes(0) : this.decode(head).includes("\0");
  }
}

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

/** A BOM decides, then the caller's label, then UTF-8. Nothing is guessed. */
export function codecFor(head: Uint8Array, label?: string): Codec {
  const declared = label === undefined ? undefined : encodingName(label);
  const bom = BOMS.find(([, bytes]) => bytes.every((byte, index) => head[index] === byte));
  if (bom) return new Codec(bom[0], bom[1].length, declared !== undefined);
  return declared ? new Codec(declared, 0, true) : UTF8;
}

export function binaryFileError(name: string): ToolError {
  return new ToolError(
    "unsupported",
    `${name} is binary: it has a NUL near its start. md5_file gives its size and revision. If it is UTF-16 without a BOM, pass encoding "utf-16le" or "utf-16be".`,
  );
}
