// Decides whether a read returns an outline, a symbol or merge conflicts in place of a range of lines.
import { isCode, languageOf } from "../code/languages.ts";
import { ToolError, toToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { HEAD_BYTES } from "../text/encoding.ts";
import type { Call } from "../workspace/call.ts";
import type { Content } from "./convert.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadRequest } from "./read.ts";
import type { ReadResult } from "./result.ts";
import { windowOptions } from "./show.ts";

function canOutline({ kind, resource, text: { bytes, codec } }: Content): boolean {
  if (kind !== "text" || bytes.size > LIMITS.edit_bytes) return false;
  return isCode(languageOf(resource.name, codec.decode(bytes.read(codec.bomLength, HEAD_BYTES))));
}

/** The outline that `--outline-over` puts in place of a long file, unless that outline is empty. */
async function defaultOutline(content: Content, request: ReadRequest, call: Call): Promise<ReadResult | undefined> {
  const { outlineOver } = call.workspace.settings;
  const { offset, limit, column } = request;
  if (outlineOver === undefined || content.selector.ranges || offset !== undefined || limit || column) return;
  if (windowOptions(content, request, call).style === "raw" || !canOutline(content)) return;
  if (((await content.text.totalLines(call.pace)) ?? 0) <= outlineOver) return;
  try {
    const outline = await (await import("./outline-and-symbol.ts")).readOutline(content, request, call);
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

/** Returns undefined if the request is for ordinary lines. */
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
    return (await import("./outline-and-symbol.ts")).readSymbol(content, request.symbol, request, call);
  }
  call.ignore(["with_comment"], "only for a symbol");
  // A PDF has already been converted to its outline.
  if (content.kind === "outline") return undefined;
  if (mode === "outline") return (await import("./outline-and-symbol.ts")).readOutline(content, request, call);
  if (mode === "conflicts") return (await import("./merge-conflicts.ts")).readConflicts(content, request, call);
  const atMatch = request.file_path === undefined && request.match_id !== undefined;
  return atMatch ? undefined : defaultOutline(content, request, call);
}

/** Returns undefined if the request is for the folder's listing. */
export async function readFolderByStructure(
  located: LocatedFolder,
  request: ReadRequest,
  call: Call,
): Promise<ReadResult | undefined> {
  const mode = located.mode ?? request.mode;
  if (mode !== "outline" && mode !== "conflicts") return undefined;
  call.ignore(["column", "style", "pages", "region", "if_changed"], "not used for a folder");
  if (mode === "outline") return (await import("./folder-outline.ts")).readFolderOutline(located, request, call);
  return (await import("./merge-conflicts.ts")).readFolderConflicts(located, request, call);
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
