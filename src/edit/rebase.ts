// Moves an edit that was planned on an older revision of a file to the current one, for `rebase: true`.
//
//  1. Each splice is widened to the whole lines that it changes, plus one line of context on each side. The start and
//     the end of the file count as lines, so an edit of the first line is refused if a line has been added above it.
//  2. Those lines must be in the current file byte for byte, at a place that `relocate.ts` can identify.
//  3. The moved splices must still be in order, and must not overlap.
//
// If any splice fails, the whole rebase fails. Nothing is ever merged within a line.

import { isPaceDue } from "../pace.ts";
import type { Codec } from "../text/encoding.ts";
import { LineTable } from "./line-table.ts";
import type { Paced } from "./paced.ts";
import { Relocator } from "./relocate.ts";
import type { Splice } from "./splice.ts";

/** Moves splices of `older` to the same lines in `current`. Returns undefined if that cannot be done safely. */
export function* rebase(
  splices: readonly Splice[],
  older: Buffer,
  current: Buffer,
  codec: Codec,
): Paced<Splice[] | undefined> {
  const oldLines = yield* LineTable.of(older, codec);
  const newLines = yield* LineTable.of(current, codec);
  const relocator = new Relocator(oldLines, newLines);
  const startOf = (line: number): number => oldLines.starts[line] ?? 0;
  const endsLine = (bytes: Buffer): boolean => bytes.subarray(-codec.newline.length).equals(codec.newline);
  const sentinel = oldLines.length - 1;
  // The end of an unterminated last line is still in that line.
  const lastPossible = sentinel > 1 && !endsLine(older) ? sentinel - 1 : sentinel;
  const moved: Splice[] = [];
  let first = 1;
  for (const { start, end, bytes } of splices) {
    if (isPaceDue(moved.length)) yield [moved.length, splices.length];
    while (first < lastPossible && startOf(first + 1) <= start) first++;
    let afterLast = first;
    while (afterLast < sentinel && startOf(afterLast) < end) afterLast++;
    const endsAtLineBreak = bytes.length > 0 ? endsLine(bytes) : start === startOf(first);
    // New text that does not end a line runs into the next one, and so changes it.
    if (startOf(afterLast) === end && !endsAtLineBreak && afterLast < sentinel) afterLast++;
    const found = yield* relocator.find(first - 1, afterLast + 1);
    if (found === undefined) return undefined;
    const shift = (newLines.starts[found] ?? 0) - startOf(first - 1);
    if (start + shift < (moved.at(-1)?.end ?? 0)) return undefined;
    moved.push({ start: start + shift, end: end + shift, bytes });
  }
  return moved;
}
