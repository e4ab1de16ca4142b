// A change as a model sees it: one line for each file, and text only where the model cannot know the result.

import { type ChangeResult, FILE_CHANGE, type FileResult } from "../../commit/result.ts";
import { changedBlocks } from "../../edit/changed-blocks.ts";
import type { TextDocument } from "../../edit/document.ts";
import { linesAfter } from "../../edit/moved-lines.ts";
import { runPaced } from "../../edit/paced.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { spliceBetween } from "../../edit/splice.ts";
import { bytesOf } from "../../files/entry.ts";
import type { FileChange } from "../../history/change.ts";
import { codecFor } from "../../text/encoding.ts";
import { countNewlines, endingOf, lineEndAt, withoutEnding } from "../../text/newlines.ts";
import type { LineRange } from "../../text/ranges.ts";
import { numberedRow } from "../../text/styles.ts";
import { counted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { changedRows, presentChange } from "./present-change.ts";

/** The lines that an edit by line number now covers. The key is a symbol, so JSON results leave it out. */
export const NUMBERED_EDITS = Symbol("numbered edits");

export type BriefResult = FileResult & { [NUMBERED_EDITS]?: LineRange[] };

const MAX_RANGES = 8;
export const MAX_FILES_LISTED = 100;
const MAX_CHARACTERS = 160;
const EMPTY = Buffer.alloc(0);

/** The value of `NUMBERED_EDITS`, which only a model is shown. */
export async function numberedEdits(
  replacements: Replacement[],
  document: TextDocument,
  call: Call,
): Promise<LineRange[] | undefined> {
  return call.forModel ? runPaced(linesAfter(replacements, document, MAX_RANGES + 1), call.pace) : undefined;
}

/** Where the first few changes are now. Where lines were only removed, `end` is before `start`. */
function changedRanges(file: FileChange): LineRange[] {
  const [before, after] = [bytesOf(file.before) ?? EMPTY, bytesOf(file.after) ?? EMPTY];
  const codec = file.codec ?? codecFor(after);
  if (before.equals(after) || codec.isBinary(after)) return [];
  const splices = file.splices ?? [spliceBetween(before, after, codec.newline.length)];
  let [line, position] = [1, 0];
  return [...changedBlocks(before, after, splices, codec).take(MAX_RANGES + 1)].map(({ start, removed, added }) => {
    line += countNewlines(before.subarray(position, start), codec);
    const range = { start: line, end: line + added.length - 1 };
    line += added.length - removed.length;
    position = start;
    return range;
  });
}

function rangesInWords(ranges: LineRange[]): string {
  const first = ranges.slice(0, MAX_RANGES);
  const covered = first
    .filter(({ start, end }) => start <= end)
    .map(({ start, end }) => (start === end ? start : `${start}-${end}`));
  const gaps = first.filter(({ start, end }) => end < start).map(({ end }) => end);
  const parts = [
    covered.length > 0 &&
      `${covered.length === 1 && typeof covered[0] === "number" ? "line" : "lines"} ${covered.join(", ")}`,
    gaps.length > 0 && `removed after ${gaps.length === 1 ? "line" : "lines"} ${gaps.join(", ")}`,
    ranges.length > MAX_RANGES && "and more",
  ];
  return parts.filter(Boolean).join(", ");
}

function summaryOf(result: BriefResult, { roots }: Workspace): string {
  const { path, revision, changed, action, moved_from } = result;
  const file = result[FILE_CHANGE];
  const numbered = file.rebased ? undefined : result[NUMBERED_EDITS];
  const ranges = action === "deleted" || !changed ? [] : (numbered ?? changedRanges(file));
  const done = moved_from ? `moved from ${roots.show(moved_from)}` : changed ? action : "no change";
  return [roots.show(path), revision, ranges.length > 0 ? `${done}: ${rangesInWords(ranges)}` : done]
    .filter(Boolean)
    .join(" | ");
}

/** The line on either side of each range, which shows at once if the numbers were off. */
function neighbourRows(ranges: LineRange[], file: FileChange, { settings }: Workspace): string[] {
  const bytes = bytesOf(file.after) ?? EMPTY;
  const codec = file.codec ?? codecFor(bytes);
  const wanted = new Set(ranges.slice(0, MAX_RANGES).flatMap(({ start, end }) => [start - 1, end + 1]));
  const last = Math.max(...wanted);
  const rows: string[] = [];
  for (let number = 1, at = codec.bomLength; number <= last && at < bytes.length; number++) {
    const end = lineEndAt(bytes, at, codec);
    if (wanted.has(number)) {
      const text = codec.decode(bytes.subarray(at, end));
      const line = { text: withoutEnding(text), ending: endingOf(text), skipped: 0, omitted: 0 };
      rows.push(numberedRow(line, number, settings.style === "visible" ? "visible" : "plain", MAX_CHARACTERS).text);
    }
    at = end;
  }
  return rows;
}

export function briefChange(result: BriefResult, workspace: Workspace): string {
  if (result.dry_run) return presentChange(result, workspace);
  const file = result[FILE_CHANGE];
  const numbered = result[NUMBERED_EDITS];
  const rows = file.rebased ? changedRows(result, workspace) : numbered ? neighbourRows(numbered, file, workspace) : [];
  return [summaryOf(result, workspace) + (result.step ? ` | step ${result.step}` : ""), ...rows].join("\n");
}

/** The line that counts the files past `MAX_FILES_LISTED`, if there are any. */
export function filesLeftOut({ length }: unknown[]): string[] {
  return length > MAX_FILES_LISTED ? [`[and ${length - MAX_FILES_LISTED} more]`] : [];
}

export function briefChanges({ files, step }: ChangeResult, workspace: Workspace): string {
  const [first] = files;
  if (first && files.length === 1) return briefChange({ ...first, step }, workspace);
  const summary = `${counted(files.length, "file")}${step ? ` | step ${step}` : ""}`;
  const lines = files.slice(0, MAX_FILES_LISTED).map((file) => briefChange(file, workspace));
  return [summary, ...lines, ...filesLeftOut(files)].join("\n");
}
