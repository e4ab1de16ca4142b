import { linesOfAnchor } from "../../edit/commands.ts";
import { TextDocument } from "../../edit/document.ts";
import { ToolError } from "../../errors.ts";
import { around, type ReadRequest, read } from "../../read/read.ts";
import type { ReadResult } from "../../read/result.ts";
import type { Call } from "../../workspace/call.ts";
import { invalid } from "./edits.ts";

export interface ViewRequest extends ReadRequest {
  view_range?: number[];
  anchor?: string;
}

export function view({ view_range, anchor, ...request }: ViewRequest, call: Call): Promise<ReadResult> {
  if ([view_range?.length, anchor, request.symbol].filter(Boolean).length > 1) {
    throw invalid("view takes one of view_range, anchor and symbol.");
  }
  if (anchor) {
    return read(request, call, ({ text: { bytes, codec } }) => {
      if (!bytes.whole)
        throw new ToolError("too_large", "The file is too large to find an anchor in. Find its line with grep.");
      return around(linesOfAnchor(new TextDocument(bytes.whole, codec), anchor, "anchor"), request);
    });
  }
  if (!view_range?.length) return read(request, call);
  const [start = 0, end = 0] = view_range;
  if (view_range.length !== 2 || start < 0 || (end !== -1 && end < Math.max(1, start))) {
    throw invalid("view_range is [start, end], with end at or after start, or -1 for the end of the file.");
  }
  return read({ ...request, offset: start, limit: end === -1 ? undefined : end - Math.max(1, start) + 1 }, call);
}
