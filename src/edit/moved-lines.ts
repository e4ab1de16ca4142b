import type { Codec } from "../text/encoding.ts";
import { countNewlines, lineStartAt } from "../text/newlines.ts";
import { type Splice, spliceBetween } from "./splice.ts";

/** The first line number that means another line after these splices, if they add or remove any. */
export function firstMovedLine(before: Buffer, splices: readonly Splice[], codec: Codec): number | undefined {
  for (const { start, end, bytes } of splices) {
    const removed = countNewlines(before.subarray(start, end), codec);
    const added = countNewlines(bytes, codec);
    if (removed === added) continue;
    const startsLine = (position: number): boolean =>
      position <= codec.bomLength || lineStartAt(before, position, codec) === position;
    const newEndsLine = bytes.length > 0 ? lineStartAt(bytes, bytes.length, codec) === bytes.length : startsLine(start);
    // A splice that ends inside a line leaves that line the caller's own.
    const keepsItsLastLine = startsLine(end) && newEndsLine ? 0 : 1;
    return 1 + countNewlines(before.subarray(0, start), codec) + Math.min(removed, added) + keepsItsLastLine;
  }
  return undefined;
}

/** As `firstMovedLine`, for a change that someone else made: lines within it may have moved even if their count holds. */
export function firstMovedBetween(before: Buffer, after: Buffer, codec: Codec): number | undefined {
  const { start, end, bytes } = spliceBetween(before, after, codec.newline.length);
  if (countNewlines(before.subarray(start, end), codec) + countNewlines(bytes, codec) === 0) return undefined;
  return 1 + countNewlines(before.subarray(0, start), codec);
}
