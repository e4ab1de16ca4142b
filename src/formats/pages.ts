// The `pages` and `region` arguments, which PDFs and images share.
import { ToolError } from "../errors.ts";
import { mergeRanges } from "../text/ranges.ts";
import { counted, quoted } from "../text/wording.ts";
import type { Region, Size } from "./format.ts";

const MAX_PAGES = 20;

export function pagesError(shown: string, count: number, problem: string): ToolError {
  return new ToolError("invalid_arguments", `${shown} has ${counted(count, "page")}. ${problem}`, {
    total_pages: count,
  });
}

/** The pages that `asked` names, in order. A range may run past the last page, but not start there. */
export function choosePages(asked: string, count: number, shown: string): number[] {
  const ranges = asked.split(",").map((part) => {
    const [, first, dash, last] = /^\s*(\d+)\s*(?:([-–])\s*(\d*)\s*)?$/.exec(part) ?? [];
    const start = Number(first);
    const end = dash ? Number(last || Number.POSITIVE_INFINITY) : start;
    if (!(start >= 1 && end >= start)) {
      throw pagesError(shown, count, `pages ${quoted(asked)} is not valid. Write it as "3", "1-5" or "1-3,7", from 1.`);
    }
    if (start > count) throw pagesError(shown, count, `There is no page ${start}; ask for pages up to ${count}.`);
    return { start, end: Math.min(end, count) };
  });
  const merged = mergeRanges(ranges);
  const total = merged.reduce((sum, { start, end }) => sum + end - start + 1, 0);
  if (total > MAX_PAGES) {
    throw pagesError(shown, count, `pages ${quoted(asked)} names ${total}; ask for at most ${MAX_PAGES} a call.`);
  }
  return merged.flatMap(({ start, end }) => Array.from({ length: end - start + 1 }, (_, index) => start + index));
}

export function requireOnePage(chosen: number[], count: number, shown: string): void {
  if (chosen.length !== 1) throw pagesError(shown, count, 'region is a part of one page. Name it, as in pages "1".');
}

/** Cuts a region to the picture's edges, and widens it to whole units. */
export function clipRegion([left, top, width, height]: Region, size: Size, unit: string, shown: string): Region {
  const [x, y] = [Math.max(0, Math.floor(left)), Math.max(0, Math.floor(top))];
  const right = Math.min(size.width, Math.ceil(left + width));
  const bottom = Math.min(size.height, Math.ceil(top + height));
  if (width > 0 && height > 0 && right > x && bottom > y) return [x, y, right - x, bottom - y];
  const message = `region holds no part of ${shown}, which is ${size.width}x${size.height} ${unit}. Write it as [left, top, width, height].`;
  throw new ToolError("invalid_arguments", message, { width: size.width, height: size.height });
}

/** Whether so much detail was lost that the caller should hear of `region`. */
export function isUnderHalf(shown: Size, originalSide: number): boolean {
  return Math.max(shown.width, shown.height) < originalSide / 2;
}
