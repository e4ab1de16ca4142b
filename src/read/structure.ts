// Reads a text by its structure: one symbol's declaration, its outline, or its merge conflicts.
import type { NamedSource } from "../code/languages.ts";
import { findOutline, locateSymbol } from "../code/queries.ts";
import type { OutlineRow } from "../code/structure/outline.ts";
import { describeUnparsed } from "../code/structure/structure.ts";
import { ToolError } from "../errors.ts";
import { detectFormat } from "../formats/registry.ts";
import { LIMITS } from "../limits.ts";
import { firstBytes } from "../text/characters.ts";
import { ConflictParser, countConflicts, describeConflict } from "../text/conflict-markers.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { readLines } from "../text/line-reader.ts";
import { lineCost, Page } from "../text/page.ts";
import {
  formatRanges,
  type LineRange,
  mergeRanges,
  rangesInclude,
  singleLines,
  subtractRanges,
} from "../text/ranges.ts";
import { TextSource } from "../text/text-source.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadRequest } from "./read.ts";
import type { Elided, Reading } from "./result.ts";
import { rememberRead, showLines, windowOptions } from "./show.ts";

function sourceToParse({ kind, resource, text: { bytes, codec } }: Content): NamedSource {
  if (bytes.size > LIMITS.edit_bytes) {
    const message = `${resource.name} is over ${sizeInWords(LIMITS.edit_bytes)}, too large to parse. Use grep and line ranges.`;
    throw new ToolError("too_large", message, { limit: LIMITS.edit_bytes });
  }
  // Documents and articles have been converted to Markdown.
  const name = kind === "document" || kind === "web" ? `${resource.name}.md` : resource.name;
  return { name, text: codec.decode(bytes.read(codec.bomLength, bytes.size - codec.bomLength)) };
}

/** `offset` and `limit` page through a declaration that is longer than the budget. */
export async function readSymbol(content: Content, symbol: string, request: ReadRequest, call: Call): Promise<Reading> {
  const { start, end, excerpt, isLongType, notes } = await locateSymbol(
    sourceToParse(content),
    { symbol, withComment: request.with_comment },
    call,
  );
  const { offset = 0, limit } = request;
  if (isLongType && request.brief && !offset && !limit && windowOptions(content, request, call).style !== "raw") {
    const selector = { ...content.selector, ranges: [{ start, end }] };
    const outline = await readOutline({ ...content, selector }, request, call);
    outline.notes.push(
      `It is long, so this is its outline. Read a member by name, or all as :${start}-${end}.`,
      ...notes,
    );
    return outline;
  }
  if (offset > end) {
    throw new ToolError(
      "invalid_arguments",
      `The declaration ends at line ${end}. To read on from there, omit symbol.`,
    );
  }
  const first = Math.max(start, offset);
  const range = { start: first, end: limit ? Math.min(end, first + limit - 1) : end };
  // The excerpt keeps its line numbers.
  const shown = excerpt ? TextSource.of("\n".repeat(start - 1) + excerpt) : undefined;
  const result = await showLines(content, [range], request, call, shown);
  if (excerpt) notes.push("The rest of the line is not shown, and replace_symbol keeps it.");
  if (result.end_line < end) notes.push(`The declaration goes on to line ${end}.`);
  return { ...result, notes: [...result.notes, ...notes] };
}

/** Describes one line of the file. */
interface LineRow {
  line: number;
  text: string;
  /** False if `text` is all of that line. */
  partial?: boolean;
}

interface RowList<Item extends LineRow> {
  kind: Elided["kind"];
  rows: Item[];
  totalLines: number;
  budget: number;
  /** What a row adds to the result besides its own line. */
  extraCost(row: Item): number;
}

/** A page of rows, which is chosen by the numbers of the lines that they describe. `limit` counts rows. */
function showRows<Item extends LineRow>(
  { kind, rows: all, totalLines, budget, extraCost }: RowList<Item>,
  content: Content,
  { offset = 1, limit, isRange }: ReadRequest,
  call: Call,
): [Reading, rows: Item[]] {
  call.ignore(["column", "style"], `not used by mode ${kind}`);
  const fromStart = (line: number): number => (line < 0 ? Math.max(1, totalLines + line + 1) : line);
  const last = isRange && limit ? offset + limit - 1 : Number.POSITIVE_INFINITY;
  const asked = content.selector.ranges ?? [{ start: offset, end: last }];
  const ranges = mergeRanges(asked.map(({ start, end }) => ({ start: fromStart(start), end: fromStart(end) })));
  const wanted = all.filter(({ line }) => rangesInclude(ranges, line));
  const numbered = ({ line, text }: LineRow): string => `${line}\t${text}`;
  const page = new Page<Item>({ limit, budget, cost: (row) => lineCost(numbered(row)) + extraCost(row) }).fill(wanted);
  const rows = page.items;

  const lines = singleLines(rows.filter(({ partial }) => partial === false));
  rememberRead(content, { by: "outline", lines, numbered: singleLines(rows) }, call);
  const next = wanted[rows.length]?.line;
  const start = ranges[0]?.start ?? 1;
  const end = next ? next - 1 : Math.min(totalLines, ranges.at(-1)?.end ?? totalLines);
  const rest = next ? subtractRanges(ranges, [{ start: 1, end }]) : [];
  const reading = {
    path: content.origin + content.inner,
    kind,
    revision: content.resource.revision,
    start_line: end < start ? 0 : start,
    end_line: end < start ? 0 : end,
    total_lines: totalLines,
    next_offset: rest[0]?.start ?? null,
    next_ranges: rest.length > 0 ? `${formatRanges(rest)}:${kind}` : undefined,
    truncated: (page.truncated && page.room < 0) || undefined,
    content: firstBytes(rows.map(numbered).join("\n"), call.budget),
    notes: [...content.notes],
  };
  return [reading, rows];
}

function nameToRead({ origin, inner }: Content, { workspace }: Call): string {
  return workspace.roots.show(origin) + inner;
}

/** The lines of a page that its rows leave out, wholly or in part. */
function foldedRanges(rows: OutlineRow[], { start_line, end_line }: Reading): LineRange[] {
  const folded: LineRange[] = [];
  let start = start_line;
  for (const { line, partial, afterFold } of rows) {
    if (afterFold) folded.push({ start, end: line - 1 });
    if (partial) folded.push({ start: line, end: line });
    start = line + 1;
  }
  folded.push({ start, end: end_line });
  return mergeRanges(folded.filter((range) => range.start <= range.end));
}

/** Puts each list of parameters on one row, which saves the number and the indentation of each. */
function withParametersJoined(rows: OutlineRow[]): OutlineRow[] {
  const joined: OutlineRow[] = [];
  let open = 0;
  for (const row of rows) {
    const last = joined.at(-1);
    if (last && open > 0 && !row.afterFold && !last.text.endsWith("…") && last.text.length < LIMITS.line_characters) {
      const text = row.text.trimStart();
      const gap = last.text.endsWith("(") || text.startsWith(")") ? "" : " ";
      Object.assign(last, { text: last.text + gap + text, partial: true });
    } else {
      joined.push({ ...row });
      open = 0;
    }
    const code = row.text.replace(/"[^"]*"|'[^']*'/g, "");
    open += code.split("(").length - code.split(")").length;
  }
  return joined;
}

export async function readOutline(content: Content, request: ReadRequest, call: Call): Promise<Reading> {
  const { rows: found, unparsed } = await findOutline(sourceToParse(content), call);
  const rows = request.brief ? withParametersJoined(found) : found;
  const totalLines = (await content.text.totalLines(call.pace)) ?? Number.POSITIVE_INFINITY;
  const source = { kind: "outline", name: nameToRead(content, call) } as const;
  // The page's end elides one range, and a row may add another. None takes more digits than the last line.
  const last = { start: totalLines, end: totalLines };
  const costOf = (...ranges: LineRange[]): number => request.overhead?.of({ ...source, ranges }) ?? 0;
  const budget = call.budget - costOf(last);
  const foldCost = costOf(last, last) - costOf(last);
  const extraCost = (row: OutlineRow): number => (row.afterFold || row.partial ? foldCost : 0);
  const [reading, shown] = showRows({ kind: "outline", rows, totalLines, budget, extraCost }, content, request, call);
  const ranges = foldedRanges(shown, reading);
  if (rows.length === 0) reading.notes.push("No declarations were found. Read the file without mode.");
  else if (shown.length === 0) reading.notes.push("No declaration starts in those lines.");
  else if (ranges.length > 0 && budget > Buffer.byteLength(reading.content)) reading.elided = { ...source, ranges };
  if (unparsed) reading.notes.push(`${describeUnparsed(unparsed)}, so declarations may be missing from there on.`);
  return reading;
}

export async function readConflicts(content: Content, request: ReadRequest, call: Call): Promise<Reading> {
  const { bytes, codec } = content.text;
  const parser = new ConflictParser(content.resource.name);
  const options = { skip: 0, keep: 1000, measure: true, pace: call.pace };
  for await (const lines of readLines(bytes, codec, codec.bomLength, options)) {
    for (const { text } of lines) parser.add(text);
  }
  const { conflicts, lineCount: totalLines } = parser;
  // A notebook's conflicts are in its own lines, which only `:raw` shows.
  const raw = detectFormat(bytes.read(0, HEAD_BYTES), content.resource.name) !== undefined;
  const source = { kind: "conflicts", name: nameToRead(content, call), raw } as const;
  const rows = conflicts.map((conflict) => ({ ...conflict, line: conflict.start, text: describeConflict(conflict) }));
  const budget = call.budget - (request.overhead?.of({ ...source, ranges: [] }) ?? 0);
  const extraCost = (row: LineRow & LineRange): number => lineCost(formatRanges([row]));
  const [reading, shown] = showRows({ kind: "conflicts", rows, totalLines, budget, extraCost }, content, request, call);
  if (shown.length > 0) reading.elided = { ...source, ranges: shown };
  const strays = parser.describeStrays();
  if (conflicts.length > 0 || !strays) reading.notes.push(`The file has ${countConflicts(conflicts.length)}.`);
  if (strays) reading.notes.push(strays);
  return reading;
}
