// Finds and converts the line endings of a text that may have millions of lines.

import { isPaceDue, type Pace } from "../pace.ts";

export type Ending = "\n" | "\r\n";

const PART_LENGTH = 1 << 17;

/** Cuts the text anywhere but inside a CRLF. */
function* chunksOfText(text: string): Generator<[start: number, part: string]> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PART_LENGTH + Number(text.startsWith("\r\n", start + PART_LENGTH - 1));
    yield [start, text.slice(start, end)];
  }
}

/** A text with no line break counts as LF. */
export async function endingsIn(text: string, pace: Pace): Promise<Ending | "mixed"> {
  if (!text.includes("\r\n")) return "\n";
  for (const [start, part] of chunksOfText(text)) {
    if (start > 0) await pace(start, text.length);
    if (/(?<!\r)\n/.test(part)) return "mixed";
  }
  return "\r\n";
}

export async function withEndings(text: string, ending: Ending, pace: Pace): Promise<string> {
  let converted = "";
  for (const [start, part] of chunksOfText(text)) {
    if (start > 0) await pace(start, text.length);
    const withLf = part.replaceAll("\r\n", "\n");
    converted += ending === "\n" ? withLf : withLf.replaceAll("\n", ending);
  }
  return converted;
}

/** The index at which each such ending starts. */
export async function indicesOfEndings(text: string, ending: Ending, pace: Pace): Promise<Uint32Array> {
  let indices = new Uint32Array(256);
  let count = 0;
  for (let at = text.indexOf(ending); at >= 0; at = text.indexOf(ending, at + 1)) {
    if (count === indices.length) indices = new Uint32Array(indices.buffer.transfer(2 * indices.byteLength));
    indices[count] = at;
    if (isPaceDue(count++)) await pace(at, text.length);
  }
  return indices.subarray(0, count);
}

/** Looks at no more than `max` lines. */
export function hasMoreLinesThan(text: string, max: number): boolean {
  let start = 0;
  for (let line = 0; line < max && start < text.length; line++) start = text.indexOf("\n", start) + 1 || text.length;
  return start < text.length;
}
