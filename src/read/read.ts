// The one read path: parse the address, locate it, convert it to text, choose the lines, and show them.
import { isCode, languageOf } from "../code/languages.ts";
import { ToolError, toToolError } from "../errors.ts";
import { isRevisionOf, parseRevision } from "../files/revision.ts";
import { LIMITS } from "../limits.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import { type LineRange, mergeRanges } from "../text/ranges.ts";
import { tailRange } from "../text/window.ts";
import { counted } from "../text/wording.ts";
import type { Address } from "../workspace/address.ts";
import type { Call } from "../workspace/call.ts";
import type { Match } from "../workspace/session/matches.ts";
import { NO_LINES } from "../workspace/session/seen.ts";
import { type Content, type ContentOptions, contentOf, SELECTOR_DECIDES } from "./convert.ts";
import { followMatch } from "./follow-match.ts";
import { addressToRead, requireFile, standsForSearch, withLocation } from "./location.ts";
import type { Part, Reading } from "./result.ts";
import { rememberRead, type ShowOptions, showLines, windowOptions } from "./show.ts";

export interface ReadRequest extends ContentOptions, ShowOptions {
  /** `file_path`, if it has been parsed already. */
  address?: Address;
  offset?: number;
  limit?: number;
  /** Whether `offset` and `limit` stand for a range of lines, so that they cannot page anything else. */
  isRange?: boolean;
  continueFrom?: Reading["continueFrom"];
  symbol?: string;
  with_comment?: boolean;
  match_id?: string;
  /** Finds the lines to read around, in place of `offset` and `limit`. */
  findCenter?: (content: Content) => Promise<LineRange> | LineRange;
  context_before?: number;
  context_after?: number;
  if_changed?: string;
  /** What the earlier reads of the same call have shown. */
  earlier?: Part[];
}

const CONTEXT = ["context_before", "context_after"];
const RANGE = ["view_range", "start_line", "end_line"];

function withoutRange(request: ReadRequest, reason: string, call: Call): ReadRequest {
  if (!request.isRange) return request;
  call.ignore([...RANGE, "offset", "limit"], reason);
  return { ...request, offset: undefined, limit: undefined, isRange: false };
}

export async function read(asked: ReadRequest, call: Call): Promise<Reading> {
  const { file_path, match_id } = asked;
  if (file_path !== undefined) call.ignore(["match_id"], "file_path was given too");
  const match = file_path === undefined && match_id !== undefined ? call.workspace.matches.get(match_id) : undefined;
  const request = match ? aroundMatch(match, asked, call) : asked;
  if (!request.findCenter) call.ignore(CONTEXT, "only for a read around a match_id or an anchor");

  const address = request.address ?? addressToRead(request.file_path, call);
  if (standsForSearch(address, call))
    return (await import("./matches.ts")).readMatches(
      address,
      withoutRange(request, "not used for a search", call),
      call,
    );
  if (address.symbol !== undefined) {
    call.ignore(["symbol"], SELECTOR_DECIDES);
    return read({ ...request, address: { ...address, symbol: undefined }, symbol: address.symbol }, call);
  }

  return withLocation(address, call, async (located) => {
    if ("folder" in located && request.symbol === undefined)
      return (await import("./folder.ts")).readFolder(located, request, call);
    const content = await contentOf(requireFile(located, call), request, call);
    return readContent(content, request, call);
  });
}

/** Chooses what to show of a text: nothing if it is unchanged, or else its structure, or else a range of its lines. */
export async function readContent(content: Content, asked: ReadRequest, call: Call): Promise<Reading> {
  const { selector, kind } = content;
  const decider = selector.ranges ? SELECTOR_DECIDES : asked.symbol !== undefined && "the symbol chooses the lines";
  const request = decider ? withoutRange(asked, decider, call) : asked;
  if (selector.ranges) call.ignore(["offset"], SELECTOR_DECIDES);
  if (selector.mode && selector.mode !== request.mode) call.ignore(["mode"], SELECTOR_DECIDES);
  if (selector.raw && request.style !== "raw") call.ignore(["style"], SELECTOR_DECIDES);
  if (kind === "sqlite") call.ignore(["if_changed"], "a database is always read");
  const reading =
    (await readIfUnchanged(content, request, call)) ??
    (await readStructure(content, request, call)) ??
    (await readDefaultOutline(content, request, call)) ??
    (await readRanges(content, request, call));
  reading.selector = selector;
  if (!decider && !request.findCenter) reading.continueFrom = request.continueFrom;
  return reading;
}

/** A search hit is read as it was found, unless the request says otherwise. */
function aroundMatch(match: Match, request: ReadRequest, call: Call): ReadRequest {
  const { encoding = match.encoding, pages = match.page?.toString(), mode = match.mode } = request;
  const findCenter = async (content: Content): Promise<LineRange> => {
    call.ignore(["offset", "limit", ...RANGE], "match_id chooses the lines, with context_before and context_after");
    const line = await followMatch(match, content, call);
    return { start: line, end: line };
  };
  return { ...request, file_path: match.path, encoding, pages, mode, findCenter };
}

/** The short reply for `if_changed`, or undefined if the content may have changed. */
async function readIfUnchanged(
  content: Content,
  { if_changed }: ReadRequest,
  call: Call,
): Promise<Reading | undefined> {
  if (!if_changed) return undefined;
  const { resource, origin, inner, kind, text, notes } = content;
  const current = resource.file ?? { revision: resource.revision, fullRevision: resource.revision };
  // A commit that is still in a database's WAL does not change the file's revision, so databases are always read.
  if (!isRevisionOf(parseRevision(if_changed), current) || kind === "sqlite") return undefined;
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

/** A symbol, an outline or the merge conflicts, or undefined if the request is for none of these. */
async function readStructure(content: Content, request: ReadRequest, call: Call): Promise<Reading | undefined> {
  const { symbol } = request;
  const mode = content.selector.mode ?? request.mode;
  if (symbol === undefined) call.ignore(["with_comment"], "only for a symbol");
  else if (content.selector.ranges || (mode && !content.asDocument))
    throw new ToolError("invalid_arguments", "symbol chooses the lines itself. Pass it with no mode or line selector.");
  // A PDF has already been converted to its outline.
  const asRows = (mode === "outline" || mode === "conflicts") && content.kind !== "outline";
  if (symbol === undefined && !asRows) return undefined;
  call.ignore([...CONTEXT, "anchor"], "symbol or mode chooses the lines");
  const { readSymbol, readOutline, readConflicts } = await import("./structure.ts");
  if (symbol !== undefined) return readSymbol(content, symbol, request, call);
  return (mode === "outline" ? readOutline : readConflicts)(content, request, call);
}

function canOutline({ kind, resource, text: { bytes, codec } }: Content): boolean {
  if (kind !== "text" || bytes.size > LIMITS.edit_bytes) return false;
  return isCode(languageOf(resource.name, codec.decode(bytes.read(codec.bomLength, HEAD_BYTES))));
}

/** The outline that `--outline-over` puts in place of a long file, unless that outline is empty. */
async function readDefaultOutline(content: Content, request: ReadRequest, call: Call): Promise<Reading | undefined> {
  const { outlineOver } = call.workspace.settings;
  const { offset, limit, column, findCenter } = request;
  if (outlineOver === undefined || content.selector.ranges || offset !== undefined || limit || column || findCenter)
    return;
  if (windowOptions(content, request, call).style === "raw" || !canOutline(content)) return;
  if (((await content.text.totalLines(call.pace)) ?? 0) <= outlineOver) return;
  try {
    const outline = await (await import("./structure.ts")).readOutline(content, request, call);
    outline.notes.push(
      `A file of over ${outlineOver} lines comes as its outline. For its text, pass symbol or ${request.continueFrom?.(1) ?? "offset 1"}.`,
    );
    return outline.content ? outline : undefined;
  } catch (error) {
    // Nobody asked for an outline, so a parse that fails must not fail the read.
    if (toToolError(error).code === "cancelled") throw error;
    return undefined;
  }
}

async function chooseRanges(content: Content, request: ReadRequest, call: Call): Promise<LineRange[]> {
  const { offset, limit, findCenter, context_before = 0, context_after = 0 } = request;
  if (findCenter) {
    const { start, end } = await findCenter(content);
    return [{ start: Math.max(1, start - context_before), end: end + context_after }];
  }
  const ranges = content.selector.ranges ?? [{ start: offset || 1, end: Number.POSITIVE_INFINITY }];
  const maxLines = limit || call.workspace.settings.lineLimit;
  return mergeRanges(
    ranges.map(({ start, end }) => ({ start, end: Number.isFinite(end) ? end : start + maxLines - 1 })),
  );
}

async function readRanges(content: Content, request: ReadRequest, call: Call): Promise<Reading> {
  const { limit, findCenter } = request;
  const selectsEnd = content.selector.ranges?.every(({ end }) => Number.isFinite(end));
  if (selectsEnd) call.ignore(["limit"], SELECTOR_DECIDES);
  const reading = await showLines(content, await chooseRanges(content, request, call), request, call);
  const { layout, start_line, end_line, next_offset, truncated } = reading;
  // With no end given, the whole rest was asked for, so the default line limit leaves the read incomplete.
  if (layout && !selectsEnd && !limit && !findCenter) layout.isComplete = false;
  const atDefaultLimit = !limit && end_line - start_line + 1 === call.workspace.settings.lineLimit;
  if (next_offset !== null && (truncated || atDefaultLimit) && canOutline(content))
    reading.notes.push('mode "outline" shows all the declarations in far less text, and symbol reads one of them.');
  return reading;
}

interface TailRequest extends ContentOptions, ShowOptions {
  lines: number;
}

export async function tail(request: TailRequest, call: Call): Promise<Reading> {
  return withLocation(addressToRead(request.file_path, call), call, async (located) => {
    const content = await contentOf(requireFile(located, call), request, call);
    const { selector, text } = content;
    if (selector.ranges || selector.mode) {
      throw new ToolError("invalid_arguments", "tail_file takes no selector but :raw. Pass lines, or use read_file.");
    }
    const range = await tailRange(text, request.lines, windowOptions(content, request, call));
    const reading = await showLines(content, [range], request, call);
    if (-range.start < request.lines && reading.start_line !== 1 && reading.start_line !== 0) {
      reading.notes.push(`The output budget holds only the last ${counted(-range.start, "line")}.`);
    }
    return { ...reading, selector };
  });
}
