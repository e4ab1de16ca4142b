import { commonPrefix } from "../text/common-ends.ts";
import type { Codec } from "../text/encoding.ts";
import { countNewlines, lineEndAt, lineStartAt, splitLines } from "../text/newlines.ts";
import { differences } from "./line-diff.ts";
import { type Splice, spliceBetween } from "./splice.ts";

/** Whole lines that differ, as `byteLines`. `start` is a byte offset in the old file. */
export interface ChangedBlock {
  start: number;
  removed: string[];
  added: string[];
}

/** Text with more lines than this is compared as bytes first, because a string for each line takes too much memory. */
const MAX_SPLIT_LINES = 20_000;
/** After a difference, two versions are back in step where this many bytes of whole lines are equal. */
const PROBE_BYTES = 256;
const FIRST_REACH = 4096;
/** Each probe scans all that is within reach, so past this many bytes there are fewer of them. */
const MANY_PROBES_UP_TO = 1 << 20;
const PART_BYTES = 65_536;

export function lengthOf(lines: string[]): number {
  return lines.reduce((sum, line) => sum + line.length, 0);
}

function* compareLines(from: number, old: Buffer, fresh: Buffer, codec: Codec): Generator<ChangedBlock> {
  const [oldLines, newLines] = [byteLines(old, codec), byteLines(fresh, codec)];
  let start = from;
  let passed = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of differences(oldLines, newLines)) {
    start += lengthOf(oldLines.slice(passed, oldStart));
    passed = oldStart;
    yield { start, removed: oldLines.slice(oldStart, oldEnd), added: newLines.slice(newStart, newEnd) };
  }
}

function canSplit(old: Buffer, fresh: Buffer, codec: Codec): boolean {
  return [old, fresh].every((bytes) => countNewlines(bytes, codec) <= MAX_SPLIT_LINES);
}

/** The lines of `bytes`, a few at a time. */
function* inParts(bytes: Buffer, codec: Codec): Generator<[offset: number, lines: string[]]> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = lineEndAt(bytes, Math.min(start + PART_BYTES, bytes.length), codec);
    yield [start, byteLines(bytes.subarray(start, end), codec)];
  }
}

/** Compares by lines if there are few enough. Otherwise all lines count as changed, which is coarse but correct. */
function* blocksOfGap(start: number, old: Buffer, fresh: Buffer, codec: Codec): Generator<ChangedBlock> {
  if (canSplit(old, fresh, codec)) return yield* compareLines(start, old, fresh, codec);
  for (const [offset, removed] of inParts(old, codec)) yield { start: start + offset, removed, added: [] };
  for (const [, added] of inParts(fresh, codec)) yield { start: start + old.length, removed: [], added };
}

/** Finds a nearby line in each version from which the two are equal again. Gives their ends if there is none. */
function nextCommonLines(old: Buffer, fresh: Buffer, codec: Codec): [oldAt: number, newAt: number] {
  for (let reach = FIRST_REACH, isLast = false; !isLast; reach *= 8) {
    const near = fresh.subarray(0, 2 * reach);
    isLast = near.length === fresh.length;
    const growth = near.length > MANY_PROBES_UP_TO ? 4 : 2;
    for (
      let skipped = 0;
      (isLast || skipped <= reach) && skipped < old.length;
      skipped = growth * skipped + PROBE_BYTES
    ) {
      const oldAt = skipped && lineEndAt(old, skipped, codec);
      if (oldAt + PROBE_BYTES >= old.length) break;
      const newAt = near.indexOf(old.subarray(oldAt, lineEndAt(old, oldAt + PROBE_BYTES, codec)));
      if (newAt >= 0 && oldAt + newAt > 0 && lineStartAt(fresh, newAt, codec) === newAt) return [oldAt, newAt];
    }
  }
  return [old.length, fresh.length];
}

/** The whole lines left of each version once those that both start and end with are cut, and the bytes cut in front. */
function withoutCommonLines(old: Buffer, fresh: Buffer, codec: Codec): [skipped: number, old: Buffer, fresh: Buffer] {
  const splice = spliceBetween(old, fresh, codec.newline.length);
  const start = lineStartAt(old, splice.start, codec);
  const end = lineEndAt(old, splice.end, codec);
  return [start, old.subarray(start, end), fresh.subarray(start, end + fresh.length - old.length)];
}

/** The blocks that differ between two stretches of whole lines. `from` is the offset of `old` in the old file. */
function* blocksBetween(from: number, old: Buffer, fresh: Buffer, codec: Codec): Generator<ChangedBlock> {
  if (canSplit(old, fresh, codec)) return yield* compareLines(from, old, fresh, codec);
  for (let [start, oldRest, newRest] = [from, old, fresh]; !oldRest.equals(newRest); ) {
    const equal = lineStartAt(oldRest, commonPrefix(oldRest, newRest), codec);
    const [oldAt, newAt] = nextCommonLines(oldRest.subarray(equal), newRest.subarray(equal), codec);
    const gap = withoutCommonLines(
      oldRest.subarray(equal, equal + oldAt),
      newRest.subarray(equal, equal + newAt),
      codec,
    );
    yield* blocksOfGap(start + equal + gap[0], gap[1], gap[2], codec);
    [start, oldRest, newRest] = [
      start + equal + oldAt,
      oldRest.subarray(equal + oldAt),
      newRest.subarray(equal + newAt),
    ];
  }
}

/** Looks only at the lines that the splices touch, and only as far as it is asked, so its cost follows the change. */
export function* changedBlocks(
  before: Buffer,
  after: Buffer,
  splices: readonly Splice[],
  codec: Codec,
): Generator<ChangedBlock> {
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
    yield* blocksBetween(start, before.subarray(start, end), after.subarray(newStart, end + shift), codec);
  }
}

/**
 * Splits bytes into lines, keeping their endings. Each byte becomes one character, so two lines are equal only if their
 * bytes are, and a line's length is its size in bytes.
 */
export function byteLines(bytes: Buffer, codec: Codec): string[] {
  if (codec.newline.length === 1) return splitLines(bytes.toString("latin1"));
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = lineEndAt(bytes, start, codec);
    lines.push(bytes.toString("latin1", start, end));
    start = end;
  }
  return lines;
}
