// What the tools that read a file have in common.
import type { ReadResult } from "../read/result.ts";
import { schemesOf } from "../read/schemes.ts";
import type { Style } from "../text/styles.ts";
import { schemeOf } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Order } from "./tool.ts";

export function orderOfRead({ file_path }: { file_path?: string }, workspace: Workspace): Order {
  if (file_path === undefined) return "session";
  return schemesOf(workspace).get(schemeOf(file_path) ?? "")?.remote ? "apart" : "read";
}

function rangeInWords({ unchanged, start_line, end_line, total_lines }: ReadResult): string {
  if (unchanged) return "unchanged";
  if (start_line < 0) return `lines ${start_line} to ${end_line}, counted from the end`;
  const total = total_lines === null ? "" : ` of ${total_lines}`;
  return start_line === 0 ? `0 lines${total}` : `lines ${start_line}-${end_line}${total}`;
}

function wayToContinue({ next_offset, next_column, next_ranges }: ReadResult): string | undefined {
  if (next_offset === null) return undefined;
  const column = next_column ? ` column=${next_column}` : "";
  return `continue with ${next_ranges ? `the selector :${next_ranges}` : `offset=${next_offset}`}${column}`;
}

export function presentRead(result: ReadResult, { roots }: Workspace): string {
  const { path, kind, revision, content } = result;
  const parts = [roots.show(path), kind !== "text" && kind, revision, rangeInWords(result), wayToContinue(result)];
  return parts.filter(Boolean).join(" | ") + (content && `\n${content}`);
}

export function rawContent(
  { content, path }: ReadResult,
  { file_path = "", style }: { file_path?: string; style?: Style },
  { settings }: Workspace,
): string | undefined {
  const bySelector = /:raw(:[^/]*)?$/.test(file_path) && !/:raw(:[^/]*)?$/.test(path);
  return bySelector || (style ?? settings.style) === "raw" ? content : undefined;
}
