// Finds the line numbers that a change makes stale, meaning that they may now name a different line. If the change
// alters the number of lines, the range runs to the end of the file.

import { countLf } from "../text/count-lf.ts";
import type { Codec } from "../text/encoding.ts";
import { countNewlines, lineStartAt } from "../text/newlines.ts";
import type { LineRange } from "../text/ranges.ts";
import type { TextDocument } from "./document.ts";
import { type Paced, shouldYield, sortPaced } from "./paced.ts";
import { byPlace, type Replacement } from "./replacement.ts";
import { SHORT_BYTES, type Splice, spliceBetween } from "./splice.ts";

function lineAt(bytes: Buffer, position: number, codec: Codec): number {
  return 1 + countNewlines(bytes.subarray(0, position), codec);
}

function newlinesIn(bytes: Buffer, start: number, end: number, codec: Codec): number {
  if (end - start > SHORT_BYTES) return countNewlines(bytes.subarray(start, end), codec);
  const { newline } = codec;
  let count = 0;
  for (let at = start; at + newline.length <= end; at += newline.length) {
    if (bytes[at] === newline[0] && (newline.length === 1 || bytes[at + 1] === newline[1])) count++;
  }
  return count;
}

/** The first line number that becomes stale when this splice adds or removes lines. */
function firstShifted(before: Buffer, { start, end, bytes }: Splice, keptLines: number, codec: Codec): number {
  const startsLine = (position: number): boolean =>
    position <= codec.bomLength || lineStartAt(before, position, codec) === position;
  const newEndsLine = bytes.length > 0 ? lineStartAt(bytes, bytes.length, codec) === bytes.length : startsLine(start);
  // If the splice ends inside a line, that number still names the line that the caller edited.
  return lineAt(before, start, codec) + keptLines + (startsLine(end) && newEndsLine ? 0 : 1);
}

/** The stale line numbers after the caller's own edit, whose splices are known. */
export function* linesShiftedBy(
  splices: readonly Splice[],
  before: Buffer,
  codec: Codec,
): Paced<LineRange | undefined> {
  let start: number | undefined;
  let lastEnd = 0;
  let shift = 0;
  for (let index = 0; index < splices.length; index++) {
    if (shouldYield(index)) yield [index, splices.length];
    const splice = splices[index] as Splice;
    const removed = newlinesIn(before, splice.start, splice.end, codec);
    const added = newlinesIn(splice.bytes, 0, splice.bytes.length, codec);
    if (removed === added) continue;
    start ??= firstShifted(before, splice, Math.min(removed, added), codec);
    shift += added - removed;
    lastEnd = splice.end;
  }
  if (start === undefined) return undefined;
  return { start, end: shift === 0 ? Math.max(start, lineAt(before, lastEnd, codec)) : Number.POSITIVE_INFINITY };
}

/** The stale line numbers when only the two versions are known: every line from the first difference to the last. */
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

/**
 * The lines that each of the first `count` replacements covers once all are made. For one that only removes lines, `end`
 * is before `start`.
 */
export function* linesAfter(replacements: Replacement[], document: TextDocument, count: number): Paced<LineRange[]> {
  let shift = 0;
  return (yield* sortPaced(replacements, byPlace)).slice(0, count).map(({ start, end, text, wholeLines }) => {
    const appends = wholeLines && start === document.text.length;
    const first = (appends ? document.lineCount + 1 : document.lineAt(start)) + shift;
    const added = countLf(Buffer.from(text));
    shift += added - (document.lineAt(end) - document.lineAt(start));
    return { start: first, end: first + added - Number(!!wholeLines || text.endsWith("\n")) };
  });
}
