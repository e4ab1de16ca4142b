import type { Codec } from "../text/encoding.ts";
import { lineEndAt, splitLines } from "../text/newlines.ts";

/**
 * Splits bytes into lines, keeping their endings. Each byte becomes one character, so two lines are equal only if their
 * bytes are, and a line's length is its size in bytes.
 */
export function byteLines(bytes: Buffer, codec: Codec): string[] {
  if (codec.newline.length === 1) return splitLines(bytes.toString("latin1"));
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = lineEndAt(bytes, start, codec);
    lines.push(bytes.toString("latin1", start, end));
    start = end;
  }
  return lines;
}
