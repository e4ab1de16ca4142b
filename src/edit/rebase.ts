import type { Codec } from "../text/encoding.ts";
import { byteLines } from "./byte-lines.ts";
import { Relocator } from "./relocate.ts";
import type { Splice } from "./splice.ts";

/** Stands before the first line and after the last, so that the file's edges are neighbours like any other. */
const EDGE = "";

function startsOf(lines: string[], first: number): number[] {
  let position = first;
  return lines.map((line) => {
    position += line.length;
    return position - line.length;
  });
}

/**
 * Moves splices of `older` to the same lines in `current`. Gives undefined unless each one's lines, and one either
 * side, are there untouched and beyond doubt.
 */
export function rebase(splices: readonly Splice[], older: Buffer, current: Buffer, codec: Codec): Splice[] | undefined {
  const linesOf = (bytes: Buffer): string[] => [EDGE, ...byteLines(bytes.subarray(codec.bomLength), codec), EDGE];
  const [oldLines, newLines] = [linesOf(older), linesOf(current)];
  const [oldStarts, newStarts] = [startsOf(oldLines, codec.bomLength), startsOf(newLines, codec.bomLength)];
  const relocator = new Relocator(oldLines, newLines);
  const newline = codec.newline.toString("latin1");
  const moved: Splice[] = [];
  let first = 1;
  for (const { start, end, bytes } of splices) {
    // The line that holds `start`. The end of an unterminated last line is still in that line.
    while (oldLines[first]?.endsWith(newline) && (oldStarts[first + 1] ?? 0) <= start) first++;
    let past = first;
    while (past < oldLines.length - 1 && (oldStarts[past] ?? 0) < end) past++;
    const staysALineEnd = bytes.length > 0 ? bytes.toString("latin1").endsWith(newline) : start === oldStarts[first];
    // New text that does not end a line runs into the next one, and so changes it.
    if (oldStarts[past] === end && !staysALineEnd && past < oldLines.length - 1) past++;
    const found = relocator.find(first - 1, past + 1);
    if (found === undefined) return undefined;
    const shift = (newStarts[found] ?? 0) - (oldStarts[first - 1] ?? 0);
    if (start + shift < (moved.at(-1)?.end ?? 0)) return undefined;
    moved.push({ start: start + shift, end: end + shift, bytes });
  }
  return moved;
}
