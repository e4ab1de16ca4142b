import { linesOfAnchor } from "../../edit/commands.ts";
import { TextDocument } from "../../edit/document.ts";
import { ToolError } from "../../errors.ts";
import type { Content } from "../../read/convert.ts";
import { type ReadRequest, read } from "../../read/read.ts";
import type { Reading } from "../../read/result.ts";
import type { LineRange } from "../../text/ranges.ts";
import { reportRead, showOptionsFor } from "../core/read-tools.ts";
import type { ToolCall } from "../core/tool.ts";
import { invalid } from "./edits.ts";

interface ViewRequest extends ReadRequest {
  view_range?: number[];
  anchor?: string;
}

function findAnchor(anchor: string, { text: { bytes, codec } }: Content): LineRange {
  if (bytes.whole) return linesOfAnchor(new TextDocument(bytes.whole, codec), anchor, "anchor");
  throw new ToolError("too_large", "The file is too large to find an anchor in. Find its line with grep.");
}

/** Says `view_range` or `anchor` in the terms of a read. */
function linesToView({ view_range, anchor, symbol }: ViewRequest): ReadRequest {
  if ([view_range?.length, anchor, symbol].filter(Boolean).length > 1) {
    throw invalid("view takes one of view_range, anchor and symbol.");
  }
  if (anchor) return { findCenter: (content) => findAnchor(anchor, content) };
  if (!view_range?.length) return {};
  const [start = 0, end = 0] = view_range;
  if (view_range.length !== 2 || start < 0 || (end !== -1 && end < Math.max(1, start))) {
    throw invalid("view_range is [start, end], with end at or after start, or -1 for the end of the file.");
  }
  return { offset: start, limit: end === -1 ? undefined : end - Math.max(1, start) + 1 };
}

export async function view(request: ViewRequest, call: ToolCall): Promise<Reading> {
  const reading = await read({ ...request, ...linesToView(request), ...showOptionsFor(call.reader) }, call);
  // TEMPORARY: use reportRead as the `report` of edit-file.ts
  return call.reader === "program" ? reportRead(reading) : reading;
}
