// Which line numbers may mean another line after a change. The range is open if the number of lines differs.
import type { Codec } from "../text/encoding.ts";
import { countNewlines, lineStartAt } from "../text/newlines.ts";
import type { LineRange } from "../text/ranges.ts";
import { type Splice, spliceBetween } from "./splice.ts";

function lineAt(bytes: Buffer, position: number, codec: Codec): number {
  return 1 + countNewlines(bytes.subarray(0, position), codec);
}

/** The first number that a splice which adds or removes lines takes from its line. */
function firstShifted(before: Buffer, { start, end, bytes }: Splice, keptLines: number, codec: Codec): number {
  const startsLine = (position: number): boolean =>
    position <= codec.bomLength || lineStartAt(before, position, codec) === position;
  const newEndsLine = bytes.length > 0 ? lineStartAt(bytes, bytes.length, codec) === bytes.length : startsLine(start);
  // A splice that ends inside a line leaves that line the caller's own.
  return lineAt(before, start, codec) + keptLines + (startsLine(end) && newEndsLine ? 0 : 1);
}

/** For the caller's own edit, whose splices are known. */
export function linesShiftedBy(splices: readonly Splice[], before: Buffer, codec: Codec): LineRange | undefined {
  let start: number | undefined;
  let lastEnd = 0;
  let shift = 0;
  for (const splice of splices) {
    const removed = countNewlines(before.subarray(splice.start, splice.end), codec);
    const added = countNewlines(splice.bytes, codec);
    if (removed === added) continue;
    start ??= firstShifted(before, splice, Math.min(removed, added), codec);
    shift += added - removed;
    lastEnd = splice.end;
  }
  if (start === undefined) return undefined;
  return { start, end: shift === 0 ? Math.max(start, lineAt(before, lastEnd, codec)) : Number.POSITIVE_INFINITY };
}

/** For two versions with no word of how one became the other: any line from the first difference to the last. */
export function linesThatMayDiffer(
  before: Buffer | undefined,
  after: Buffer | undefined,
  codec: Codec,
): LineRange | undefined {
  if (!before || !after) return { start: 1, end: Number.POSITIVE_INFINITY };
  const splice = spliceBetween(before, after, codec.newline.length);
  const removed = countNewlines(before.subarray(splice.start, splice.end), codec);
  const added = countNewlines(splice.bytes, codec);
  if (removed + added === 0) return undefined;
  const start = lineAt(before, splice.start, codec);
  return { start, end: removed === added ? start + removed : Number.POSITIVE_INFINITY };
}
