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

export function subtractRanges(ranges: readonly LineRange[], removed: readonly LineRange[]): LineRange[] {
  return removed.reduce(
    (left: LineRange[], hole) =>
      left
        .flatMap(({ start, end }) => [
          { start, end: Math.min(end, hole.start - 1) },
          { start: Math.max(start, hole.end + 1), end },
        ])
        .filter(({ start, end }) => start <= end && Number.isFinite(start)),
    [...ranges],
  );
}

export function rangesInclude(ranges: readonly LineRange[], line: number): boolean {
  return ranges.some(({ start, end }) => start <= line && line <= end);
}

/** Writes ranges in selector syntax, without the colon: `5-16,960-`. */
export function formatRanges(ranges: readonly LineRange[]): string {
  return ranges.map(({ start, end }) => `${start}-${Number.isFinite(end) ? end : ""}`).join(",");
}
