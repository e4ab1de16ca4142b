// The one way to carry a change over another: it moves splices of an older revision to the current one.
//
//  1. Each splice is widened to the whole lines that it changes, plus one line on each side. The start and the end of
//     the file count as lines, so an edit of the first line does not fit if a line has been added above it.
//  2. An undo goes where a diff of the two revisions puts it, as in a three-way merge. That may be right beside someone's
//     change, since it puts back lines that were there, and its caller cannot read again and retry.
//  3. An edit, or an undo whose lines are all gone from their place, goes where `relocate.ts` finds those lines byte for
//     byte. Among lines that someone has added, they count only if they were moved there, and are no mere copy.
//  4. The moved splices must still be in order, and must not overlap.
//
// If any splice has no place, none is carried over. Nothing is ever merged within a line.

import { isPaceDue, type Pace } from "../pace.ts";
import { type Codec, codecFor } from "../text/encoding.ts";
import { partitionPoint, type Span } from "../text/line-map.ts";
import { changedBlocks, lengthOf } from "./changed-blocks.ts";
import { LineTable, Relocator } from "./relocate.ts";
import { applySplices, type Splice, spliceBetween } from "./splice.ts";

/** `shift` is how far the bytes after it move, by this splice and those before it. */
type LineSplice = Splice & { shift: number };

/** The runs of whole lines that differ, as splices of `older`. No two of them touch. */
async function lineSplices(older: Buffer, newer: Buffer, codec: Codec, pace: Pace): Promise<LineSplice[]> {
  const splices: LineSplice[] = [];
  let shift = 0;
  const blocks = changedBlocks(older, newer, [spliceBetween(older, newer, codec.newline.length)], codec);
  for (const { start, removed, added } of blocks) {
    const touching = splices.at(-1)?.end === start ? splices.pop() : undefined;
    const newStart = start + shift - (touching?.bytes.length ?? 0);
    const end = start + lengthOf(removed);
    shift += lengthOf(added) - lengthOf(removed);
    splices.push({ start: touching?.start ?? start, end, bytes: newer.subarray(newStart, end + shift), shift });
    await pace(end, older.length);
  }
  return splices;
}

function endsLine(bytes: Buffer, { newline }: Codec): boolean {
  return bytes.subarray(-newline.length).equals(newline);
}

/** Rule 2: how far `theirs` move a splice of whole lines, unless they clash with it or have made it already. */
function shiftAmong(theirs: LineSplice[], ours: Splice, codec: Codec): number | "made" | undefined {
  const index = partitionPoint(
    theirs,
    ({ start, end }) => start < ours.start || (start === ours.start && end < ours.end),
  );
  const [above, below] = [theirs[index - 1], theirs[index]];
  if (below?.start === ours.start && below.end === ours.end && below.bytes.equals(ours.bytes)) return "made";
  // Lines that both add at one place have no known order. If one drops the final newline, two lines would be joined.
  const clash = (first?: Splice, second?: Splice): boolean =>
    !!first &&
    !!second &&
    (first.end > second.start ||
      first.start === second.end ||
      (first.bytes.length > 0 && !endsLine(first.bytes, codec)));
  return clash(above, ours) || clash(ours, below) ? undefined : (above?.shift ?? 0);
}

/** Whether one of these sorted spans holds all of another. */
function isWithinOne(spans: Span[], { start, end }: Span): boolean {
  return (spans[partitionPoint(spans, (span) => span.start <= start) - 1]?.end ?? -1) >= end;
}

/** Returns undefined if the splices cannot be moved safely. With `isUndo`, they must be of whole lines. */
export async function carry(
  splices: readonly Splice[],
  older: Buffer,
  current: Buffer,
  codec: Codec,
  pace: Pace,
  { isUndo = false } = {},
): Promise<Splice[] | undefined> {
  if (codecFor(older).name !== codecFor(current).name) return undefined;
  const hasSameBom = codecFor(older).bomLength === codecFor(current).bomLength;
  // `codec` would skip a BOM that one revision lacks.
  if (!hasSameBom && !isUndo) return undefined;
  const oldLines = await LineTable.of(older, codec, pace);
  const newLines = await LineTable.of(current, codec, pace);
  const relocator = new Relocator(oldLines, newLines, pace);
  const startOf = (line: number): number => oldLines.starts[line] ?? 0;
  const sentinel = oldLines.length - 1;
  // The end of an unterminated last line is still in that line.
  const lastPossible = sentinel > 1 && !endsLine(older, codec) ? sentinel - 1 : sentinel;
  const theirs = await lineSplices(older, current, codec, pace);
  const added = theirs.map(({ end, bytes, shift }) => ({ start: end + shift - bytes.length, end: end + shift }));
  const moved: Splice[] = [];
  let first = 1;
  for (const [index, splice] of splices.entries()) {
    if (isPaceDue(index)) await pace(index, splices.length);
    const { start, end, bytes } = splice;
    while (first < lastPossible && startOf(first + 1) <= start) first++;
    let afterLast = first;
    while (afterLast < sentinel && startOf(afterLast) < end) afterLast++;
    const endsAtLineBreak = bytes.length > 0 ? endsLine(bytes, codec) : start === startOf(first);
    // New text that does not end a line runs into the next one, and so changes it.
    if (startOf(afterLast) === end && !endsAtLineBreak && afterLast < sentinel) afterLast++;
    const widened = { start: startOf(first - 1), end: startOf(afterLast + 1) };
    const isGone = isWithinOne(theirs, widened);
    let shift = isUndo ? shiftAmong(theirs, splice, codec) : undefined;
    if (shift === undefined && hasSameBom && (isGone || !isUndo)) {
      const at = newLines.starts[(await relocator.find(first - 1, afterLast + 1)) ?? -1];
      const isCopy =
        at !== undefined && !isGone && isWithinOne(added, { start: at, end: at + widened.end - widened.start });
      if (at !== undefined && !isCopy) shift = at - widened.start;
    }
    if (shift === "made") continue;
    if (shift === undefined || start + shift < (moved.at(-1)?.end ?? 0)) return undefined;
    // Nothing may come before a BOM.
    const displacesBom =
      start + shift === 0
        ? end === start && codecFor(current).bomLength > 0
        : start === 0 && codecFor(bytes).bomLength > 0;
    if (displacesBom) return undefined;
    moved.push({ start: start + shift, end: end + shift, bytes });
  }
  return moved;
}

/** `current` without the change from `before` to `after`. Undefined if someone has changed the same lines since. */
export async function carryBack(
  before: Buffer,
  after: Buffer,
  current: Buffer,
  pace: Pace,
): Promise<Buffer | undefined> {
  const codec = codecFor(after);
  if (codecFor(before).name !== codec.name) return undefined;
  const splices = await carry(await lineSplices(after, before, codec, pace), after, current, codec, pace, {
    isUndo: true,
  });
  return splices && (await applySplices(current, splices, pace));
}
