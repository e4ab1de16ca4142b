import type { Codec } from "../text/encoding.ts";
import { lineEndAt, lineStartAt } from "../text/newlines.ts";
import { byteLines } from "./byte-lines.ts";
import { differences } from "./line-diff.ts";
import type { Splice } from "./splice.ts";

/** Whole lines that differ, as `byteLines`. `start` is a byte offset in the old file. */
export interface Block {
  start: number;
  removed: string[];
  added: string[];
}

export function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}

function* refine(from: number, oldLines: string[], newLines: string[]): Generator<Block> {
  let start = from;
  let passed = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(oldLines, newLines)) {
    start += lengthOf(oldLines.slice(passed, oldStart));
    passed = oldStart;
    yield { start, removed: oldLines.slice(oldStart, oldEnd), added: newLines.slice(newStart, newEnd) };
  }
}

/** Looks only at the lines that the splices touch, and only as far as it is asked, so its cost follows the change. */
export function* changedBlocks(
  before: Buffer,
  after: Buffer,
  splices: readonly Splice[],
  codec: Codec,
): Generator<Block> {
  let shift = 0;
  for (let index = 0; index < splices.length; ) {
    const start = lineStartAt(before, splices[index]?.start ?? 0, codec);
    const newStart = start + shift;
    let end = -1;
    for (let splice = splices[index]; splice; splice = splices[++index]) {
      if (end >= 0 && splice.start >= end && end < before.length) break;
      if (splice.end >= end) end = lineEndAt(before, splice.end, codec);
      shift += splice.bytes.length - (splice.end - splice.start);
    }
    yield* refine(
      start,
      byteLines(before.subarray(start, end), codec),
      byteLines(after.subarray(newStart, end + shift), codec),
    );
  }
}
