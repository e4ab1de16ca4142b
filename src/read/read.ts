// The one read path: locate, convert, choose lines, show.
import { ToolError } from "../errors.ts";
import { type LineRange, mergeRanges } from "../text/ranges.ts";
import type { Style } from "../text/styles.ts";
import { tailRange } from "../text/window.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { isRevisionOf, parseRevision } from "../workspace/revision.ts";
import { readByStructure, withOutlineHint } from "./by-structure.ts";
import { type Content, type ContentOptions, contentOf } from "./convert.ts";
import { readFolder } from "./folder.ts";
import { followMatch } from "./follow-match.ts";
import { type LocatedFolder, withLocation } from "./locate.ts";
import { NO_LINES, type ReadResult } from "./result.ts";
import { rememberRead, show, windowOptions } from "./show.ts";

export interface ReadRequest extends ContentOptions {
  file_path?: string;
  offset?: number;
  limit?: number;
  column?: number;
  style?: Style;
  symbol?: string;
  match_id?: string;
  context_before: number;
  context_after: number;
  if_changed?: string;
}

/** Picks the lines to show, for a caller that knows better than `offset` and `limit`. */
export type ChooseLines = (content: Content) => Promise<LineRange> | LineRange;

export function around(lines: LineRange, { context_before, context_after }: ReadRequest): LineRange {
  return { start: Math.max(1, lines.start - context_before), end: lines.end + context_after };
}

function askedRanges({ selector }: Content, { offset, limit }: ReadRequest, call: Call): LineRange[] {
  const most = limit || call.workspace.settings.lineLimit;
  const ranges = selector.ranges ?? [{ start: offset || 1, end: Number.POSITIVE_INFINITY }];
  return mergeRanges(ranges.map(({ start, end }) => ({ start, end: Number.isFinite(end) ? end : start + most - 1 })));
}

async function unchanged(content: Content, revision: string, call: Call): Promise<ReadResult | undefined> {
  const { resource, origin, inner, kind, text, notes } = content;
  const current = resource.file ?? { revision: resource.revision, fullRevision: resource.revision };
  // A commit that is still in a database's WAL leaves its revision as it was.
  if (!isRevisionOf(parseRevision(revision), current) || kind === "sqlite") return undefined;
  rememberRead(content, { shown: [], whole: false }, call);
  const total_lines = await text.totalLines(call.pace);
  return { path: origin + inner, kind, revision: resource.revision, ...NO_LINES, total_lines, unchanged: true, notes };
}

export function read(request: ReadRequest, call: Call, choose?: ChooseLines): Promise<ReadResult> {
  const { file_path, match_id } = request;
  const match = file_path === undefined && match_id !== undefined ? call.workspace.matches.get(match_id) : undefined;
  return withLocation(file_path ?? match?.path, call, async (located) => {
    if ("folder" in located) {
      if (request.symbol !== undefined) throw folderIsNoFile(located, call);
      return readFolder(located, request, call);
    }
    const content = await contentOf(located, { ...request, encoding: request.encoding ?? match?.encoding }, call);
    const same = request.if_changed && (await unchanged(content, request.if_changed, call));
    if (same) return same;
    const structured = choose ? undefined : await readByStructure(content, request, call);
    if (structured) return structured;
    let ranges = askedRanges(content, request, call);
    if (choose) ranges = [await choose(content)];
    else if (match) {
      const line = await followMatch(match, content, call);
      ranges = [around({ start: line, end: line }, request)];
    }
    const result = await show(content, ranges, windowOptions(content, request, call), call);
    return withOutlineHint(result, content, request, call);
  });
}

export function folderIsNoFile({ folder }: LocatedFolder, call: Call): ToolError {
  return new ToolError(
    "unsupported",
    `${call.workspace.roots.show(folder)} is a folder. Name a file; list_files shows them.`,
  );
}

export interface TailRequest {
  file_path?: string;
  lines: number;
  style?: Style;
  encoding?: string;
}

export function tail(request: TailRequest, call: Call): Promise<ReadResult> {
  return withLocation(request.file_path, call, async (located) => {
    if ("folder" in located) throw folderIsNoFile(located, call);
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
