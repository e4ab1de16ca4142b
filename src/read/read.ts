// The one read path: locate, convert, choose lines, show.
import { ToolError } from "../errors.ts";
import { isRevisionOf, parseRevision } from "../files/revision.ts";
import { type LineRange, mergeRanges } from "../text/ranges.ts";
import type { Style } from "../text/styles.ts";
import { tailRange } from "../text/window.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { Match } from "../workspace/session/matches.ts";
import { NO_LINES } from "../workspace/session/seen.ts";
import { readByStructure, readFolderByStructure, withOutlineHint } from "./by-structure.ts";
import { type Content, type ContentOptions, contentOf } from "./convert.ts";
import { readFolder } from "./folder.ts";
import { followMatch } from "./follow-match.ts";
import { notAFileError, withLocation } from "./location.ts";
import { LAYOUT, type ReadResult } from "./result.ts";
import { rememberRead, show, windowOptions } from "./show.ts";

export interface ReadRequest extends ContentOptions {
  file_path?: string;
  offset?: number;
  limit?: number;
  column?: number;
  style?: Style;
  symbol?: string;
  with_comment?: boolean;
  match_id?: string;
  context_before: number;
  context_after: number;
  if_changed?: string;
}

const SELECTOR_DECIDES = "the path's selector decides";
const CONTEXT = ["context_before", "context_after"];

/** Chooses the lines to show in place of `offset` and `limit`, as a view around an anchor does. */
export type ChooseLines = (content: Content) => Promise<LineRange> | LineRange;

/** Widens a range by the request's lines of context. */
export function around(lines: LineRange, { context_before, context_after }: ReadRequest): LineRange {
  return { start: Math.max(1, lines.start - context_before), end: lines.end + context_after };
}

function requestedRanges({ selector }: Content, { offset, limit }: ReadRequest, call: Call): LineRange[] {
  const maxLines = limit || call.workspace.settings.lineLimit;
  if (selector.ranges?.every(({ end }) => Number.isFinite(end))) call.ignore(["limit"], SELECTOR_DECIDES);
  const ranges = selector.ranges ?? [{ start: offset || 1, end: Number.POSITIVE_INFINITY }];
  return mergeRanges(
    ranges.map(({ start, end }) => ({ start, end: Number.isFinite(end) ? end : start + maxLines - 1 })),
  );
}

/** The short reply for `if_changed`, or undefined if the content may have changed. */
async function unchangedResult(content: Content, revision: string, call: Call): Promise<ReadResult | undefined> {
  const { resource, origin, inner, kind, text, notes } = content;
  const current = resource.file ?? { revision: resource.revision, fullRevision: resource.revision };
  // A commit that is still in a database's WAL does not change the file's revision, so databases are always read.
  if (!isRevisionOf(parseRevision(revision), current) || kind === "sqlite") return undefined;
  rememberRead(content, NO_LINES, call);
  const total_lines = await text.totalLines(call.pace);
  return {
    path: origin + inner,
    kind,
    revision: resource.revision,
    start_line: 0,
    end_line: 0,
    next_offset: null,
    content: "",
    total_lines,
    unchanged: true,
    notes,
  };
}

/** A search hit is read as it was found, unless the request says otherwise. */
function optionsForMatch(request: ReadRequest, match: Match): ContentOptions {
  const { encoding = match.encoding, pages = match.page?.toString(), mode = match.mode } = request;
  return { ...request, file_path: match.path, encoding, pages, mode };
}

export function read(request: ReadRequest, call: Call, choose?: ChooseLines): Promise<ReadResult> {
  const { file_path, match_id } = request;
  const match = file_path === undefined && match_id !== undefined ? call.workspace.matches.get(match_id) : undefined;
  if (!match) call.ignore(["match_id"], "file_path was given too");
  if (!match && !choose) call.ignore(CONTEXT, "only for a read around a match_id or an anchor");
  return withLocation(file_path ?? match?.path, call, async (located) => {
    if ("folder" in located) {
      if (request.symbol !== undefined) throw notAFileError(located, call);
      return (await readFolderByStructure(located, request, call)) ?? readFolder(located, request, call);
    }
    const content = await contentOf(located, match ? optionsForMatch(request, match) : request, call);
    const { ranges: selected, mode } = content.selector;
    if (selected) call.ignore(["offset", "view_range"], SELECTOR_DECIDES);
    if (mode && mode !== request.mode) call.ignore(["mode"], SELECTOR_DECIDES);
    if (content.selector.raw && request.style !== "raw") call.ignore(["style"], SELECTOR_DECIDES);
    if (content.kind === "sqlite") call.ignore(["if_changed"], "a database is always read");
    const same = request.if_changed && (await unchangedResult(content, request.if_changed, call));
    if (same) return same;
    const structured = choose ? undefined : await readByStructure(content, request, call);
    if (structured) {
      if (match) call.ignore(CONTEXT, "symbol or mode chooses the lines");
      return structured;
    }
    let ranges = requestedRanges(content, request, call);
    if (choose) ranges = [await choose(content)];
    else if (match) {
      call.ignore(["offset", "limit"], "match_id chooses the lines, with context_before and context_after");
      const line = await followMatch(match, content, call);
      ranges = [around({ start: line, end: line }, request)];
    }
    const result = await show(content, ranges, windowOptions(content, request, call), call);
    // With no end given, the whole rest was asked for, so the default line limit leaves the read incomplete.
    const hasNoEnd = !choose && !match && !request.limit && !selected?.every(({ end }) => Number.isFinite(end));
    if (hasNoEnd && result[LAYOUT]) result[LAYOUT].isComplete = false;
    return withOutlineHint(result, content, request, call);
  });
}

export interface TailRequest {
  file_path?: string;
  lines: number;
  style?: Style;
  encoding?: string;
}

export function tail(request: TailRequest, call: Call): Promise<ReadResult> {
  return withLocation(request.file_path, call, async (located) => {
    if ("folder" in located) throw notAFileError(located, call);
    const content = await contentOf(located, request, call);
    if (content.selector.ranges || content.selector.mode) {
      throw new ToolError("invalid_arguments", "tail_file takes no selector but :raw. Pass lines, or use read_file.");
    }
    const options = windowOptions(content, request, call);
    const range = await tailRange(content.text, request.lines, options);
    const result = await show(content, [range], options, call);
    if (-range.start < request.lines && result.start_line !== 1 && result.start_line !== 0) {
      result.notes.push(`The output budget holds only the last ${counted(-range.start, "line")}.`);
    }
    return result;
  });
}
