import { diffArrays } from "diff";
import type { Pace } from "../pace.ts";
import { commonEnds } from "../text/common-ends.ts";
import { splitLines } from "../text/newlines.ts";
import { hasMoreLinesThan } from "./line-endings.ts";

/** Old lines from `oldStart` up to `oldEnd`, and the new lines that take their place. */
interface Difference {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** Past these limits, everything from the first difference to the last counts as one, which is coarse but correct. */
const DIFF_LIMITS = { maxEditLength: 2000, timeout: 100 };

/** The runs of lines that differ between two versions, in order. */
export function differences(oldLines: string[], newLines: string[]): Difference[] {
  const { prefix, suffix } = commonEnds(oldLines, newLines);
  const all = {
    oldStart: prefix,
    oldEnd: oldLines.length - suffix,
    newStart: prefix,
    newEnd: newLines.length - suffix,
  };
  const [removed, added] = [oldLines.slice(prefix, all.oldEnd), newLines.slice(prefix, all.newEnd)];
  const parts = removed.length * added.length > 2 ? diffArrays(removed, added, DIFF_LIMITS) : undefined;
  if (!parts) return removed.length + added.length > 0 ? [all] : [];

  const found: Difference[] = [];
  let current: Difference | undefined;
  let [oldAt, newAt] = [prefix, prefix];
  for (const part of parts) {
    if (!part.added && !part.removed) current = undefined;
    else if (!current) {
      current = { oldStart: oldAt, oldEnd: oldAt, newStart: newAt, newEnd: newAt };
      found.push(current);
    }
    if (!part.added) oldAt += part.count;
    if (!part.removed) newAt += part.count;
    if (current) Object.assign(current, { oldEnd: oldAt, newEnd: newAt });
  }
  return found;
}

/** With more lines than this between the first difference and the last, a string for each takes too long to make. */
const MAX_COMPARED_LINES = 100_000;

const withLf = (line: string): string => (line.endsWith("\r\n") ? `${line.slice(0, -2)}\n` : line);

/** What is left of two texts without the whole lines that both start and end with. */
function betweenCommonLines(old: string, fresh: string): Difference {
  const { prefix, suffix } = commonEnds(old, fresh);
  const start = prefix > 0 ? old.lastIndexOf("\n", prefix - 1) + 1 : 0;
  const kept = old.length - (old.indexOf("\n", old.length - suffix) + 1 || old.length);
  return { oldStart: start, oldEnd: old.length - kept, newStart: start, newEnd: fresh.length - kept };
}

function startsOf(lines: string[], first: number): number[] {
  const starts = [first];
  for (const line of lines) starts.push((starts.at(-1) as number) + line.length);
  return starts;
}

/** As `differences`, for two texts, and with indices in them in place of line numbers. Lines are paired with CRLF as LF. */
export async function textDifferences(old: string, fresh: string, pace: Pace): Promise<Difference[]> {
  const rest = betweenCommonLines(old, fresh);
  const sides = [old.slice(rest.oldStart, rest.oldEnd), fresh.slice(rest.newStart, rest.newEnd)];
  // `replace_all` may change one line in each of a million places.
  if (!sides.some((side) => hasMoreLinesThan(side, 1))) return [rest];
  if (sides.some((side) => side === "" || hasMoreLinesThan(side, MAX_COMPARED_LINES))) return [rest];
  const [oldLines = [], newLines = []] = sides.map(splitLines);
  const [oldStarts, newStarts] = [startsOf(oldLines, rest.oldStart), startsOf(newLines, rest.newStart)];
  const compared = [oldLines.map(withLf), newLines.map(withLf)] as const;
  if (oldLines.length + newLines.length > DIFF_LIMITS.maxEditLength) await pace(rest.oldStart, old.length);
  return differences(...compared).map(({ oldStart, oldEnd, newStart, newEnd }) => ({
    oldStart: oldStarts[oldStart] as number,
    oldEnd: oldStarts[oldEnd] as number,
    newStart: newStarts[newStart] as number,
    newEnd: newStarts[newEnd] as number,
  }));
}
