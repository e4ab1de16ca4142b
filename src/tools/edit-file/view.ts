import { linesOfAnchor } from "../../edit/commands.ts";
import { TextDocument } from "../../edit/document.ts";
import { ToolError } from "../../errors.ts";
import type { Pace } from "../../pace.ts";
import type { Content } from "../../read/convert.ts";
import { type ReadRequest, read } from "../../read/read.ts";
import type { Reading } from "../../read/result.ts";
import type { LineRange } from "../../text/ranges.ts";
import { continuationFor, pageOfRange } from "../core/line-range.ts";
import { showOptionsFor } from "../core/read-tools.ts";
import type { ToolCall } from "../core/tool.ts";
import { invalid } from "./edits.ts";

interface ViewRequest extends ReadRequest {
  view_range?: number[];
  anchor?: string;
}

async function findAnchor(anchor: string, { text: { bytes, codec } }: Content, pace: Pace): Promise<LineRange> {
  if (bytes.whole) return linesOfAnchor(await TextDocument.of(bytes.whole, codec, pace), anchor, "anchor");
  throw new ToolError("too_large", "The file is too large to find an anchor in. Find its line with grep.");
}

/** Says `view_range` or `anchor` in the terms of a read. */
function linesToView({ view_range, anchor, symbol }: ViewRequest, pace: Pace): ReadRequest {
  if ([view_range, anchor, symbol].filter(Boolean).length > 1) {
    throw invalid("view takes one of view_range, anchor and symbol.");
  }
  if (anchor) return { findCenter: (content) => findAnchor(anchor, content, pace) };
  // It is this command's only way to page, so it pages a symbol, matches and an outline too.
  return { ...pageOfRange({ view_range }), isRange: false, continueFrom: continuationFor({ view_range }) };
}

export function view(request: ViewRequest, call: ToolCall): Promise<Reading> {
  return read({ ...request, ...linesToView(request, call.pace), ...showOptionsFor(call.reader) }, call);
}
