// Follows line numbers through a change.

import { isPaceDue, type Pace, sortPaced } from "../pace.ts";
import { countLf } from "../text/count-lf.ts";
import type { Codec } from "../text/encoding.ts";
import { countNewlines } from "../text/newlines.ts";
import { type LineRange, mergeRanges } from "../text/ranges.ts";
import { changedBlocks, lengthOf } from "./changed-blocks.ts";
import type { TextDocument } from "./document.ts";
import { byPlace, type Replacement } from "./replacement.ts";
import { type Splice, spliceBetween } from "./splice.ts";

/** From the old line `line` on, `removed` lines give way to `added` lines. A line that changes in part is in both. */
export interface LineChange {
  line: number;
  removed: number;
  added: number;
}

/** After this long, the rest of two versions counts as one change, which is coarse but safe. */
const MAX_COMPARING_MS = 100;

/** Up to this many bytes, a loop is quicker than a call into wasm. That counts with a million splices. */
const SHORT_BYTES = 64;

function newlinesIn(bytes: Buffer, start: number, end: number, codec: Codec): number {
  if (end - start > SHORT_BYTES) return countNewlines(bytes.subarray(start, end), codec);
  const { newline } = codec;
  const [first, step] = [newline[0], newline.length];
  let count = 0;
  for (let at = start; at + step <= end; at += step) {
    if (bytes[at] === first && (step === 1 || bytes[at + 1] === newline[1])) count++;
  }
  return count;
}

function startsLine(bytes: Buffer, position: number, { newline }: Codec, start = 0): boolean {
  const { length } = newline;
  return position <= start || (bytes[position - length] === newline[0] && bytes[position - 1] === newline[length - 1]);
}

export function countLines(bytes: Buffer, codec: Codec): number {
  return countNewlines(bytes, codec) + Number(!startsLine(bytes, bytes.length, codec, codec.bomLength));
}

/** The lines that these splices change, in order. */
export async function linesOfSplices(
  splices: readonly Splice[],
  before: Buffer,
  codec: Codec,
  pace: Pace,
): Promise<LineChange[]> {
  const changes: LineChange[] = [];
  let [line, position] = [1, 0];
  /** The last change, while it ends inside a line that more splices may fall in. */
  let open: LineChange | undefined;
  let [oldEndsLine, newEndsLine] = [true, true];
  const close = (change: LineChange, hasRest: boolean): undefined => {
    change.removed += Number(hasRest || !oldEndsLine);
    change.added += Number(hasRest || !newEndsLine);
  };
  for (let index = 0; index < splices.length; index++) {
    if (isPaceDue(index)) await pace(index, splices.length);
    const { start, end, bytes } = splices[index] as Splice;
    const between = newlinesIn(before, position, start, codec);
    if (open && between > 0) open = close(open, true);
    line += between;
    if (bytes.length > 0) newEndsLine = startsLine(bytes, bytes.length, codec);
    else if (start > position) newEndsLine = startsLine(before, start, codec, codec.bomLength);
    oldEndsLine = startsLine(before, end, codec, codec.bomLength);
    const change = open ?? { line, removed: 0, added: 0 };
    if (!open) changes.push(change);
    const removed = newlinesIn(before, start, end, codec);
    change.removed += removed;
    change.added += newlinesIn(bytes, 0, bytes.length, codec);
    line += removed;
    position = end;
    open = oldEndsLine && newEndsLine ? undefined : change;
  }
  if (open) close(open, position < before.length);
  return changes;
}

/** The lines that differ between two versions, in order. */
export function linesBetween(before: Buffer, after: Buffer, codec: Codec): LineChange[] {
  const changes: LineChange[] = [];
  const deadline = performance.now() + MAX_COMPARING_MS;
  let [line, position, shift] = [1, 0, 0];
  for (const block of changedBlocks(before, after, [spliceBetween(before, after, codec.newline.length)], codec)) {
    line += newlinesIn(before, position, block.start, codec);
    const isLate = performance.now() > deadline;
    const removed = isLate ? countLines(before, codec) - line + 1 : block.removed.length;
    const added = isLate ? countLines(after, codec) - line - shift + 1 : block.added.length;
    changes.push({ line, removed, added });
    if (isLate) break;
    [line, position, shift] = [line + removed, block.start + lengthOf(block.removed), shift + added - removed];
  }
  return changes;
}

/** The line numbers that may name other lines after these changes than before. */
export function renumberedBy(changes: LineChange[]): LineRange[] {
  const shifts = ({ removed, added }: LineChange): boolean => removed !== added;
  const [first, last] = [changes.find(shifts), changes.findLast(shifts)];
  if (!first || !last) return [];
  const start = first.line + Math.min(first.removed, first.added);
  const shift = changes.reduce((sum, { removed, added }) => sum + added - removed, 0);
  return [{ start, end: shift === 0 ? Math.max(start, last.line + last.removed - 1) : Number.POSITIVE_INFINITY }];
}

export function oldLinesOf(changes: LineChange[]): LineRange[] {
  return changes.flatMap(({ line, removed }) => (removed > 0 ? { start: line, end: line + removed - 1 } : []));
}

/** The lines of which these replacements leave nothing but the ending. */
export async function linesReplacedWhole(
  replacements: Replacement[],
  document: TextDocument,
  pace: Pace,
): Promise<LineRange[]> {
  const { text } = document;
  const lines: LineRange[] = [];
  for (let index = 0; index < replacements.length; index++) {
    if (isPaceDue(index)) await pace(index, replacements.length);
    const { start, end } = replacements[index] as Replacement;
    if (start === end) continue;
    const startsLine = start <= document.start || text[start - 1] === "\n";
    const endsLine =
      end === text.length || text[end - 1] === "\n" || text[end] === "\n" || text.startsWith("\r\n", end);
    if (!(startsLine && endsLine) && !text.slice(start, end).includes("\n")) continue;
    const whole = {
      start: document.lineAt(start) + Number(!startsLine),
      end: document.lineAt(end - 1) - Number(!endsLine),
    };
    if (whole.start <= whole.end) lines.push(whole);
  }
  return lines;
}

/** Where the new lines of these changes are. With `gaps`, a deletion counts as the line on each side of it. */
export function newLinesOf(changes: LineChange[], { gaps = false } = {}): LineRange[] {
  let shift = 0;
  const ranges = changes.map(({ line, removed, added }) => {
    const start = line + shift;
    shift += added - removed;
    return added === 0 && gaps ? { start: Math.max(1, start - 1), end: start } : { start, end: start + added - 1 };
  });
  return mergeRanges(ranges.filter(({ start, end }) => start <= end));
}

/** Where the lines of `ranges` are after these changes. Lines that take the place of one of them are among them. */
export function followLines(ranges: readonly LineRange[], changes: LineChange[]): LineRange[] {
  const followed: LineRange[] = [];
  const add = (start: number, end: number): void => {
    const last = followed.at(-1);
    if (start > end) return;
    if (last && start <= last.end + 1) last.end = Math.max(last.end, end);
    else followed.push({ start, end });
  };
  let [next, shift] = [0, 0];
  for (const { start, end } of ranges) {
    let from = start;
    for (let change = changes[next]; change && change.line <= end; change = changes[++next]) {
      const { line, removed, added } = change;
      add(from + shift, line - 1 + shift);
      if (removed > 0 && line + removed > start) add(line + shift, line + shift + added - 1);
      from = Math.max(from, line + removed);
      // It reaches into the next range too.
      if (from > end + 1) break;
      shift += added - removed;
    }
    add(from + shift, end + shift);
  }
  return followed;
}

/**
 * The lines that each of the first `count` replacements covers once all are made. For one that only removes lines, `end`
 * is before `start`.
 */
export async function linesAfter(
  replacements: Replacement[],
  document: TextDocument,
  count: number,
  pace: Pace,
): Promise<LineRange[]> {
  let shift = 0;
  return (await sortPaced(replacements, byPlace, pace)).slice(0, count).map(({ start, end, text, wholeLines }) => {
    const appends = wholeLines && start === document.text.length;
    const first = (appends ? document.lineCount + 1 : document.lineAt(start)) + shift;
    const added = countLf(Buffer.from(text));
    shift += added - (document.lineAt(end) - document.lineAt(start));
    return { start: first, end: first + added - Number(!!wholeLines || text.endsWith("\n")) };
  });
}
