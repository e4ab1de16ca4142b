import { listed } from "./wording.ts";

/** Inclusive line numbers. `end` may be infinite. A negative number counts from the end, where -1 is the last line. */
export interface LineRange {
  start: number;
  end: number;
}

export function mergeRanges(ranges: readonly LineRange[]): LineRange[] {
  const merged: LineRange[] = [];
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && range.start <= last.end + 1) last.end = Math.max(last.end, range.end);
    else merged.push({ ...range });
  }
  return merged;
}

/** `ranges` must be in order, and must not overlap. */
export function subtractRanges(ranges: readonly LineRange[], removed: readonly LineRange[]): LineRange[] {
  const holes = ranges.length > 0 ? mergeRanges(removed) : [];
  const left: LineRange[] = [];
  let next = 0;
  for (let { start, end } of ranges) {
    for (let hole = holes[next]; hole && hole.start <= end; hole = holes[++next]) {
      if (start < hole.start) left.push({ start, end: hole.start - 1 });
      start = Math.max(start, hole.end + 1);
      if (hole.end > end) break;
    }
    if (start <= end && Number.isFinite(start)) left.push({ start, end });
  }
  return left;
}

/** The lines of `ranges` that are among `others` too. */
export function overlapOf(ranges: readonly LineRange[], others: readonly LineRange[]): LineRange[] {
  return subtractRanges(ranges, subtractRanges(ranges, others));
}

export function singleLines(rows: readonly { line: number }[]): LineRange[] {
  return mergeRanges(rows.map(({ line }) => ({ start: line, end: line })));
}

export function rangesInclude(ranges: readonly LineRange[], line: number): boolean {
  return ranges.some(({ start, end }) => start <= line && line <= end);
}

/** How many items come before a read's `offset`. A list is counted only if that is negative, and so from its end. */
export async function skippedBy(offset = 1, count: () => number | Promise<number>): Promise<number> {
  return Math.max(0, offset < 0 ? (await count()) + offset : offset - 1);
}

/** Writes ranges in selector syntax, without the colon: `5-16,960-`. */
export function formatRanges(ranges: readonly LineRange[]): string {
  return ranges.map(({ start, end }) => `${start}-${Number.isFinite(end) ? end : ""}`).join(",");
}

/** Names the first few ranges, for a message: `lines 5-16, 20`. */
export function linesInWords(ranges: readonly LineRange[]): string {
  const names = ranges.map(({ start, end }) => (start === end ? `${start}` : formatRanges([{ start, end }])));
  return `${names.length === 1 && ranges[0]?.start === ranges[0]?.end ? "line" : "lines"} ${listed(names, 6)}`;
}
