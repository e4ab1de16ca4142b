// What the tools that read a file have in common.

import { schemeOf } from "../../files/paths.ts";
import { LAYOUT, type ReadResult } from "../../read/result.ts";
import { schemesOf } from "../../read/schemes.ts";
import { formatRanges, type LineRange } from "../../text/ranges.ts";
import type { Style } from "../../text/styles.ts";
import { listed } from "../../text/wording.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Order } from "./tool.ts";

const MAX_RANGES_NAMED = 20;

export function orderOfRead({ file_path }: { file_path?: string }, workspace: Workspace): Order {
  if (file_path === undefined) return "session";
  return schemesOf(workspace).get(schemeOf(file_path) ?? "")?.remote ? "independent" : "read";
}

export function readsRemoteAddresses(workspace: Workspace): boolean {
  return [...schemesOf(workspace).values()].some((scheme) => scheme.remote);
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
  if (kind === "matches") return content ? `matches\n${content}` : `${roots.show(path)} | no matches`;
  const parts = [roots.show(path), kind !== "text" && kind, revision, rangeInWords(result), wayToContinue(result)];
  return parts.filter(Boolean).join(" | ") + (content && `\n${content}`);
}

/** Puts a line with an ellipsis between the ranges. */
function withGapsMarked(content: string, shown: LineRange[]): string {
  const lines = content.split("\n");
  let at = 0;
  return shown
    .map(({ start, end }, index) => {
      const from = at;
      at += end - start + 1;
      return lines.slice(from, index < shown.length - 1 ? at : undefined).join("\n");
    })
    .join("\n…\n");
}

export function briefRead(result: ReadResult, workspace: Workspace): string {
  const layout = result[LAYOUT];
  if (!layout) return presentRead(result, workspace);
  const { path, kind, revision, total_lines } = result;
  const { shown, traits, isComplete } = layout;
  const hasGaps = shown.length > 1;
  const ranges = hasGaps
    ? `lines ${listed(
        shown.map((range) => formatRanges([range])),
        MAX_RANGES_NAMED,
      )}${total_lines === null ? "" : ` of ${total_lines}`}`
    : rangeInWords(result);
  const parts = [
    workspace.roots.show(path),
    kind !== "text" && kind,
    revision,
    ranges,
    ...traits,
    !isComplete && wayToContinue(result),
  ];
  const content = hasGaps ? withGapsMarked(result.content, shown) : result.content;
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
