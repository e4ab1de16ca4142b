// What outlines and conflict lists share: they are rows about some of a file's lines, paged by those lines' numbers.
import { firstBytes } from "../text/characters.ts";
import { formatRanges, type LineRange, mergeRanges, rangesInclude, subtractRanges } from "../text/ranges.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadResult } from "./result.ts";
import { rememberRead } from "./show.ts";

export interface DigestRow {
  line: number;
  text: string;
}

export interface Page<Row> {
  rows: Row[];
  content: string;
  /** The lines that the rows stand for. */
  covers: LineRange;
  /** What was asked for and is left for another page. */
  rest: LineRange[];
  overBudget: boolean;
}

interface PageOptions<Row> {
  total: number;
  /** The most rows. */
  limit: number | undefined;
  budget: number;
  extraBytes?: (row: Row) => number;
}

export function rangesOf({ selector }: Content, { offset }: { offset?: number }, total: number): LineRange[] {
  const ranges = selector.ranges ?? [{ start: offset || 1, end: Number.POSITIVE_INFINITY }];
  const counted = (line: number): number => (line < 0 ? Math.max(1, total + line + 1) : line);
  return mergeRanges(ranges.map(({ start, end }) => ({ start: counted(start), end: counted(end) })));
}

/** The rows in `ranges`, as far as the limit and the budget go. There is always room for some of one. */
export function pageOf<Row extends DigestRow>(all: Row[], ranges: LineRange[], options: PageOptions<Row>): Page<Row> {
  const { total, limit, budget, extraBytes } = options;
  const asked = all.filter(({ line }) => rangesInclude(ranges, line));
  const texts: string[] = [];
  let bytes = 0;
  for (const row of asked.slice(0, limit || undefined)) {
    const text = `${row.line}\t${row.text}`;
    bytes += Buffer.byteLength(text) + 1 + (extraBytes?.(row) ?? 0);
    if (bytes > budget && texts.length > 0) break;
    texts.push(text);
  }
  const next = asked[texts.length]?.line;
  const end = next ? next - 1 : Math.min(total, ranges.at(-1)?.end ?? total);
  return {
    rows: asked.slice(0, texts.length),
    content: texts.join("\n"),
    covers: { start: ranges[0]?.start ?? 1, end },
    rest: next ? subtractRanges(ranges, [{ start: 1, end }]) : [],
    overBudget: next !== undefined && bytes > budget,
  };
}

export async function pageResult(
  kind: "outline" | "conflicts",
  content: Content,
  { rows, covers, rest, overBudget, content: text }: Page<DigestRow>,
  call: Call,
): Promise<ReadResult> {
  rememberRead(
    content,
    { shown: mergeRanges(rows.map(({ line }) => ({ start: line, end: line }))), whole: false },
    call,
  );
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
