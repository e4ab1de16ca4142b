// Decides when a read is of an outline, a symbol or conflicts, and not of lines.
import { isCode, languageOf } from "../code/languages.ts";
import { ToolError, toToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";
import { windowOptions } from "./show.ts";

function canOutline({ kind, resource, text: { bytes, codec } }: Content): boolean {
  if (kind !== "text" || bytes.size > LIMITS.edit_bytes) return false;
  return isCode(languageOf(resource.name, codec.decode(bytes.read(codec.bomLength, HEAD_BYTES))));
}

/** The outline that `--outline-over` puts in place of a long file, unless it would say nothing. */
async function defaultOutline(content: Content, request: ReadRequest, call: Call): Promise<ReadResult | undefined> {
  const { outlineOver } = call.workspace.settings;
  const { offset, limit, column } = request;
  if (outlineOver === undefined || content.selector.ranges || offset !== undefined || limit || column) return;
  if (windowOptions(content, request, call).style === "raw" || !canOutline(content)) return;
  if (((await content.text.totalLines(call.pace)) ?? 0) <= outlineOver) return;
  try {
    const outline = await (await import("./code.ts")).readOutline(content, request, call);
    outline.notes.push(
      `A file of over ${outlineOver} lines comes as its outline. For its text, pass symbol or offset.`,
    );
    return outline.content ? outline : undefined;
  } catch (error) {
    // Nobody asked for an outline, so a parse that fails must not fail the read.
    if (toToolError(error).code === "cancelled") throw error;
    return undefined;
  }
}

/** Undefined if the read is one of lines after all. */
export async function readByStructure(
  content: Content,
  request: ReadRequest,
  call: Call,
): Promise<ReadResult | undefined> {
  const mode = content.selector.mode ?? request.mode;
  if (request.symbol !== undefined) {
    if (mode || content.selector.ranges) {
      throw new ToolError(
        "invalid_arguments",
        "symbol chooses the lines itself. Pass it with no mode or line selector.",
      );
    }
    return (await import("./code.ts")).readSymbol(content, request.symbol, request, call);
  }
  if (mode === "outline") return (await import("./code.ts")).readOutline(content, request, call);
  if (mode === "conflicts") return (await import("./conflicts.ts")).readConflicts(content, request, call);
  const atMatch = request.file_path === undefined && request.match_id !== undefined;
  return atMatch ? undefined : defaultOutline(content, request, call);
}

/** Points to the outline when code was cut short, by the budget or by the default line limit. */
export function withOutlineHint(result: ReadResult, content: Content, request: ReadRequest, call: Call): ReadResult {
  const atDefaultLimit =
    !request.limit && result.end_line - result.start_line + 1 === call.workspace.settings.lineLimit;
  if (result.next_offset !== null && (result.truncated || atDefaultLimit) && canOutline(content)) {
    result.notes.push('mode "outline" shows all the declarations in far less text, and symbol reads one of them.');
  }
  return result;
}
