// Paging for outlines and lists of merge conflicts. Each row describes one line of the file, and a page is chosen by
// the numbers of those lines.
import { firstBytes } from "../text/characters.ts";
import {
  formatRanges,
  type LineRange,
  mergeRanges,
  rangesInclude,
  singleLines,
  subtractRanges,
} from "../text/ranges.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadResult } from "./result.ts";
import { rememberRead } from "./show.ts";

export interface LineRow {
  line: number;
  text: string;
  /** False if `text` is all of that line. */
  partial?: boolean;
}

export interface RowPage<Row> {
  rows: Row[];
  content: string;
  /** The range of the file that this page describes. */
  covers: LineRange;
  /** The requested ranges that are left for later pages. */
  rest: LineRange[];
  overBudget: boolean;
}

interface PageOptions<Row> {
  total: number;
  /** The maximum number of rows. */
  limit: number | undefined;
  budget: number;
  extraBytes?: (row: Row) => number;
}

export function requestedRanges({ selector }: Content, { offset }: { offset?: number }, total: number): LineRange[] {
  const ranges = selector.ranges ?? [{ start: offset || 1, end: Number.POSITIVE_INFINITY }];
  const absolute = (line: number): number => (line < 0 ? Math.max(1, total + line + 1) : line);
  return mergeRanges(ranges.map(({ start, end }) => ({ start: absolute(start), end: absolute(end) })));
}

/** The rows in `ranges`, as far as the limit and the budget go. The first row is kept even if it is too long. */
export function paginate<Row extends LineRow>(
  all: Row[],
  ranges: LineRange[],
  options: PageOptions<Row>,
): RowPage<Row> {
  const { total, limit, budget, extraBytes } = options;
  const requested = all.filter(({ line }) => rangesInclude(ranges, line));
  const texts: string[] = [];
  let bytes = 0;
  for (const row of requested.slice(0, limit || undefined)) {
    const text = `${row.line}\t${row.text}`;
    bytes += Buffer.byteLength(text) + 1 + (extraBytes?.(row) ?? 0);
    if (bytes > budget && texts.length > 0) break;
    texts.push(text);
  }
  const next = requested[texts.length]?.line;
  const end = next ? next - 1 : Math.min(total, ranges.at(-1)?.end ?? total);
  return {
    rows: requested.slice(0, texts.length),
    content: texts.join("\n"),
    covers: { start: ranges[0]?.start ?? 1, end },
    rest: next ? subtractRanges(ranges, [{ start: 1, end }]) : [],
    overBudget: next !== undefined && bytes > budget,
  };
}

export async function pageResult(
  kind: "outline" | "conflicts",
  content: Content,
  { rows, covers, rest, overBudget, content: text }: RowPage<LineRow>,
  call: Call,
): Promise<ReadResult> {
  call.ignore(["column", "style"], `not used by mode ${kind}`);
  const lines = singleLines(rows.filter(({ partial }) => partial === false));
  rememberRead(content, { by: "outline", lines, numbered: singleLines(rows) }, call);
  const isEmpty = covers.end < covers.start;
  return {
    path: content.origin + content.inner,
    kind,
    revision: content.resource.revision,
    start_line: isEmpty ? 0 : covers.start,
    end_line: isEmpty ? 0 : covers.end,
    total_lines: await content.text.totalLines(call.pace),
    next_offset: rest[0]?.start ?? null,
    next_ranges: rest.length > 0 ? `${formatRanges(rest)}:${kind}` : undefined,
    truncated: overBudget || undefined,
    content: firstBytes(text, call.budget),
    notes: [...content.notes],
  };
}
