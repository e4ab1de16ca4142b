import { ToolError } from "../errors.ts";
import { quoted } from "./wording.ts";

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
