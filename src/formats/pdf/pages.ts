import { ToolError } from "../../errors.ts";
import { mergeRanges } from "../../text/ranges.ts";
import { counted, quoted } from "../../text/wording.ts";

/** A longer PDF needs `pages`. */
export const MOST_PAGES_UNASKED = 10;
const MOST_PAGES = 20;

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
  if (total > MOST_PAGES) {
    throw pagesError(shown, count, `pages ${quoted(asked)} names ${total}; ask for at most ${MOST_PAGES} a call.`);
  }
  return merged.flatMap(({ start, end }) => Array.from({ length: end - start + 1 }, (_, index) => start + index));
}
