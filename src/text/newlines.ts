// Finds line endings, in bytes and in decoded text. Bytes need no decoding first, because UTF-16 is the only WHATWG
// encoding that uses the byte 0x0A inside another character.
import { countLf } from "./count-lf.ts";
import type { Codec } from "./encoding.ts";

const LF = 0x0a;

/** Where the first newline at or after `from` starts, or -1. `bytes` starts on a code unit. */
export function nextNewline(bytes: Buffer, from: number, { newline }: Codec): number {
  if (newline.length === 1) return bytes.indexOf(LF, from);
  let at = bytes.indexOf(newline, from);
  while (at % 2 === 1) at = bytes.indexOf(newline, at + 1);
  return at;
}

/** Where the last newline that ends at or before `end` starts, or -1. */
export function previousNewline(bytes: Buffer, end: number, { newline }: Codec): number {
  if (end < newline.length) return -1;
  if (newline.length === 1) return bytes.lastIndexOf(LF, end - 1);
  let at = bytes.lastIndexOf(newline, end - 2);
  while (at % 2 === 1) at = bytes.lastIndexOf(newline, at - 1);
  return at;
}

export function countNewlines(bytes: Buffer, codec: Codec): number {
  if (codec.newline.length === 1) return countLf(bytes);
  let count = 0;
  for (let at = nextNewline(bytes, 0, codec); at >= 0; at = nextNewline(bytes, at + 2, codec)) count++;
  return count;
}

/** The start of the line that holds `position`. */
export function lineStartAt(bytes: Buffer, position: number, codec: Codec): number {
  const at = previousNewline(bytes, position, codec);
  return at < 0 ? 0 : at + codec.newline.length;
}

/** The end of the line that holds `position`, after its newline. */
export function lineEndAt(bytes: Buffer, position: number, codec: Codec): number {
  const at = nextNewline(bytes, position - (position % codec.newline.length), codec);
  return at < 0 ? bytes.length : at + codec.newline.length;
}

/** The lines of decoded text, each with its ending. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

export function endingOf(line: string): "" | "\n" | "\r\n" {
  if (!line.endsWith("\n")) return "";
  return line.endsWith("\r\n") ? "\r\n" : "\n";
}

export function withoutEnding(line: string): string {
  return line.slice(0, line.length - endingOf(line).length);
}
