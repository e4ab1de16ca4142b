// What the tools that read a file have in common: how they are scheduled, and how a reading is shown.
import { schemeOf } from "../../files/paths.ts";
import type { Elided, Reading, ReadResult } from "../../read/result.ts";
import { schemesOf } from "../../read/schemes.ts";
import type { ShowOptions } from "../../read/show.ts";
import { formatRanges, type LineRange } from "../../text/ranges.ts";
import type { Style } from "../../text/styles.ts";
import { listed } from "../../text/wording.ts";
import { formatSelector } from "../../workspace/address.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Order, Reader } from "./tool.ts";

const MAX_RANGES_NAMED = 20;
/** The line that a model gets between two ranges. */
const GAP = "…\n";

export function orderOfRead({ file_path }: { file_path?: string }, workspace: Workspace): Order {
  if (file_path === undefined) return "session";
  return schemesOf(workspace).get(schemeOf(file_path) ?? "")?.remote ? "independent" : "read";
}

export function readsRemoteAddresses(workspace: Workspace): boolean {
  return [...schemesOf(workspace).values()].some((scheme) => scheme.remote);
}

/** The last line of an outline or a list of conflicts, which says how to read what its rows stand for. */
function footerOf(elided: Elided | undefined, reader: Reader): string {
  if (!elided) return "";
  const { kind, name, ranges } = elided;
  if (kind === "conflicts") return `\nRead them with ${name}${formatSelector(elided)}`;
  if (reader !== "model") return `\nRead the folded lines with ${name}${formatSelector(elided)}`;
  // A model needs only one example of a selector, and the longest fold is the likeliest to be wanted.
  const longest = ranges.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
  return `\nRead folded lines as in ${name}${formatSelector({ ranges: [longest] })}`;
}

/** What a read must leave room for and find out, so that it can be shown to this reader. */
export function showOptionsFor(reader: Reader): ShowOptions {
  const isModel = reader === "model";
  const of = (elided: Elided): number => Buffer.byteLength(footerOf(elided, reader));
  return { overhead: { gap: isModel ? Buffer.byteLength(GAP) : 0, of }, describeWhitespace: isModel, brief: isModel };
}

export function reportRead(reading: Reading): ReadResult {
  const content = reading.content + footerOf(reading.elided, "program");
  // JSON leaves these out, and that is much quicker than a copy without them.
  const result = {
    ...reading,
    content,
    selector: undefined,
    layout: undefined,
    elided: undefined,
    parts: undefined,
    continueFrom: undefined,
  };
  return result;
}

function rangeInWords({ unchanged, start_line, end_line, total_lines }: ReadResult, shown: LineRange[]): string {
  if (unchanged) return "unchanged";
  if (start_line < 0) return `lines ${start_line} to ${end_line}, counted from the end`;
  const total = total_lines === null ? "" : ` of ${total_lines}`;
  if (start_line === 0) return `0 lines${total}`;
  const ranges = shown.length > 1 ? shown : [{ start: start_line, end: end_line }];
  const names = ranges.map((range) => formatRanges([range]));
  return `lines ${listed(names, MAX_RANGES_NAMED)}${total}`;
}

function wayToContinue({ next_offset, next_column, next_ranges, continueFrom }: Reading): string | undefined {
  if (next_offset === null) return undefined;
  const column = next_column ? ` column=${next_column}` : "";
  const from = continueFrom && next_offset > 0 ? continueFrom(next_offset) : `offset=${next_offset}`;
  return `continue with ${next_ranges ? `the selector :${next_ranges}` : from}${column}`;
}

/** Puts a line with an ellipsis between the ranges. */
function withGapsMarked(content: string, shown: LineRange[]): string {
  if (shown.length < 2) return content;
  const lines = content.split("\n");
  let at = 0;
  return shown
    .map(({ start, end }, index) => {
      const from = at;
      at += end - start + 1;
      return lines.slice(from, index < shown.length - 1 ? at : undefined).join("\n");
    })
    .join(`\n${GAP}`);
}

/**
 * Only a model is shown the layout, since a pipe relies on getting nothing but the lines. Nor is it told again what the
 * `previous` reading of the call has said of the same file.
 */
export function presentRead(reading: Reading, { roots }: Workspace, reader: Reader, previous?: Reading): string {
  const { path, kind, revision, content, layout, elided, parts } = reading;
  if (kind === "matches" && !content) return `${roots.show(path)} | no matches`;
  const { shown = [], traits = [], isComplete = false } = (reader === "model" && layout) || {};
  const file = reader === "model" ? parts?.[0]?.path : undefined;
  const isSameFile = file !== undefined && file === previous?.parts?.at(-1)?.path;
  // Definitions have headings of their own.
  if (kind === "matches" && file !== undefined && reading.next_offset === null)
    return isSameFile ? content.replace(`${roots.show(file)}:`, "lines ") : content;
  const said = isSameFile ? previous?.layout?.traits : undefined;
  const range = rangeInWords(said && content ? { ...reading, total_lines: null } : reading, shown);
  const subject =
    kind === "matches" ? [kind] : [!isSameFile && roots.show(path), kind !== "text" && kind, revision, range];
  const summary = [
    ...subject,
    ...traits.filter((trait) => !said?.includes(trait)),
    !isComplete && wayToContinue(reading),
  ]
    .filter(Boolean)
    .join(" | ");
  return summary + (content && `\n${withGapsMarked(content, shown)}`) + footerOf(elided, reader);
}

/** The content alone, if it is in the raw style. */
export function rawContent(
  reading: Reading,
  { style }: { style?: Style },
  { settings }: Workspace,
): string | undefined {
  return reading.selector?.raw || (style ?? settings.style) === "raw" ? reportRead(reading).content : undefined;
}
