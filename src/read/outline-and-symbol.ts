// Reads a file's outline, or the declaration of one symbol.
import type { OutlineRow } from "../code/outline.ts";
import { describeUnparsed } from "../code/structure.ts";
import { findOutline, findSymbol } from "../code/symbols.ts";
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { formatRanges, type LineRange, mergeRanges } from "../text/ranges.ts";
import { TextSource } from "../text/text-source.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";
import { pageResult, paginate, type RowPage, requestedRanges } from "./row-page.ts";
import { show, windowOptions } from "./show.ts";

function sourceOf({ kind, resource, text: { bytes, codec } }: Content): [name: string, text: string] {
  if (bytes.size > LIMITS.edit_bytes) {
    const message = `${resource.name} is over ${sizeInWords(LIMITS.edit_bytes)}, too large to parse. Use grep and line ranges.`;
    throw new ToolError("too_large", message, { limit: LIMITS.edit_bytes });
  }
  // Documents and articles have been converted to Markdown.
  const name = kind === "document" || kind === "web" ? `${resource.name}.md` : resource.name;
  return [name, codec.decode(bytes.read(codec.bomLength, bytes.size - codec.bomLength))];
}

/** `offset` and `limit` page through a declaration that is longer than the budget. */
export async function readSymbol(
  content: Content,
  symbol: string,
  request: ReadRequest,
  call: Call,
): Promise<ReadResult> {
  const { start, end, excerpt, notes } = await findSymbol(
    ...sourceOf(content),
    { symbol, withComment: request.with_comment },
    call,
  );
  const { offset = 0, limit } = request;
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
  const result = await show(content, [range], windowOptions(content, request, call), call, shown);
  if (excerpt) notes.push("The rest of the line is not shown, and replace_symbol keeps it.");
  if (result.end_line < end) notes.push(`The declaration goes on to line ${end}.`);
  return { ...result, notes: [...result.notes, ...notes] };
}

/** The lines of a page that its rows leave out, wholly or in part. */
function foldedRanges({ rows, covers }: RowPage<OutlineRow>): LineRange[] {
  const folded: LineRange[] = [];
  let start = covers.start;
  for (const { line, partial, afterFold } of rows) {
    if (afterFold) folded.push({ start, end: line - 1 });
    if (partial) folded.push({ start: line, end: line });
    start = line + 1;
  }
  folded.push({ start, end: covers.end });
  return mergeRanges(folded.filter((range) => range.start <= range.end));
}

export async function readOutline(content: Content, request: ReadRequest, call: Call): Promise<ReadResult> {
  const { rows, unparsed } = await findOutline(...sourceOf(content), call);
  const footer = `${call.forModel ? "Read folded lines as in" : "Read the folded lines with"} ${call.workspace.roots.show(content.origin)}${content.inner}:`;
  const total = (await content.text.totalLines(call.pace)) ?? Number.POSITIVE_INFINITY;
  // A row may add one range to the footer's selector, and the page's end adds another.
  const rangeBytes = formatRanges([{ start: total, end: total }]).length + 1;
  const budget = call.budget - Buffer.byteLength(footer) - rangeBytes;
  const extraBytes = (row: OutlineRow): number => (!call.forModel && (row.afterFold || row.partial) ? rangeBytes : 0);
  const page = paginate(rows, requestedRanges(content, request, total), {
    total,
    limit: request.limit,
    budget,
    extraBytes,
  });
  const result = await pageResult("outline", content, page, call);
  const folded = foldedRanges(page);
  if (rows.length === 0) result.notes.push("No declarations were found. Read the file without mode.");
  else if (page.rows.length === 0) result.notes.push("No declaration starts in those lines.");
  else if (folded.length > 0 && budget > Buffer.byteLength(result.content)) {
    // A model needs only one example of a selector, and the longest fold is the likeliest to be wanted.
    const longest = folded.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
    result.content += `\n${footer}${formatRanges(call.forModel ? [longest] : folded)}`;
  }
  if (unparsed) result.notes.push(`${describeUnparsed(unparsed)}, so declarations may be missing from there on.`);
  return result;
}
