import { diffArrays } from "diff";
import type { Codec } from "../text/encoding.ts";
import { lineEndAt, lineStartAt } from "../text/newlines.ts";
import { byteLines } from "./byte-lines.ts";
import type { Splice } from "./splice.ts";

/** Whole lines that differ, as `byteLines`. `start` is a byte offset in the old file. */
export interface Block {
  start: number;
  removed: string[];
  added: string[];
}

/** Past these, a region is shown as all removed and all added, which is still a correct diff. */
const EFFORT = { maxEditLength: 2000, timeout: 250 };

export function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}

function* refine(from: number, oldLines: string[], newLines: string[]): Generator<Block> {
  const shorter = Math.min(oldLines.length, newLines.length);
  let head = 0;
  while (head < shorter && oldLines[head] === newLines[head]) head++;
  let tail = 0;
  while (tail < shorter - head && oldLines.at(-1 - tail) === newLines.at(-1 - tail)) tail++;
  const removed = oldLines.slice(head, oldLines.length - tail);
  const added = newLines.slice(head, newLines.length - tail);
  let start = from + lengthOf(oldLines.slice(0, head));
  const parts = removed.length * added.length > 1 ? diffArrays(removed, added, EFFORT) : undefined;
  if (!parts) {
    if (removed.length + added.length > 0) yield { start, removed, added };
    return;
  }
  for (const part of parts) {
    if (part.removed) yield { start, removed: part.value, added: [] };
    if (part.added) yield { start, removed: [], added: part.value };
    else start += lengthOf(part.value);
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
