// The other ways that models name a range of lines, said as a read's `offset` and `limit`.
import { ToolError } from "../../errors.ts";
import type { ReadRequest } from "../../read/read.ts";
import type { Call } from "../../workspace/call.ts";

export interface RangeArguments {
  view_range?: number[];
  start_line?: number;
  /** -1 is the end of the file. */
  end_line?: number;
  offset?: number;
  limit?: number;
  as_text_editor?: boolean;
}

type Page = Pick<ReadRequest, "offset" | "limit" | "isRange">;

function boundsOf({ view_range, start_line, end_line }: RangeArguments): [start?: number, end?: number] {
  if (!view_range) return [start_line, end_line];
  const [start = 0, end = 0] = view_range;
  if (view_range.length === 2 && start >= 0 && (end <= 0 || end >= start)) return [Math.max(1, start), end || -1];
  const message = "view_range is [start, end], with end at or after start, or -1 for the end of the file.";
  throw new ToolError("invalid_arguments", message, { argument: "view_range" });
}

/** `offset` and `limit` supply a bound that the range leaves out. Where they disagree with it, the range decides. */
export function pageOfRange(args: RangeArguments, ignore: Call["ignore"] = () => {}): Page {
  const [start, end] = boundsOf(args);
  if (start === undefined && end === undefined) return { offset: args.offset, limit: args.limit };
  const hasEnd = end !== undefined && end !== -1;
  // An offset from the end cannot be set against a last line.
  const offset = start ?? (hasEnd ? Math.max(1, args.offset ?? 1) : args.offset);
  const limit = hasEnd ? end - (offset ?? 1) + 1 : args.limit;
  if (limit !== undefined && limit < 1) {
    const message = `end_line ${end} is before the first line, ${offset}. Pass -1 for the end of the file.`;
    throw new ToolError("invalid_arguments", message, { argument: "end_line" });
  }
  const used = { offset, limit, start_line: start, end_line: end };
  const overruled = (Object.keys(used) as (keyof typeof used)[]).filter((name) => args[name] !== used[name]);
  ignore(overruled, args.view_range ? "view_range decides" : "start_line and end_line decide");
  return { offset, limit, isRange: true };
}

/** A caller who names lines by a range is told how to read on in the same terms. */
export function continuationFor(args: RangeArguments): ReadRequest["continueFrom"] {
  const [start, end] = boundsOf(args);
  const endAfter = (line: number): number => (end !== undefined && end >= line ? end : -1);
  if (args.view_range || args.as_text_editor) return (line) => `view_range=[${line}, ${endAfter(line)}]`;
  if (end !== undefined) return (line) => `start_line=${line} end_line=${endAfter(line)}`;
  return start === undefined ? undefined : (line) => `start_line=${line}`;
}
