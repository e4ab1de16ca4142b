// A change as text: one line for each file, and its lines only where the reader cannot know them.

import { changedBlocks } from "../../edit/changed-blocks.ts";
import type { Diff, DiffHunk } from "../../edit/diff.ts";
import type { TextDocument } from "../../edit/document.ts";
import { linesAfter } from "../../edit/moved-lines.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { spliceBetween } from "../../edit/splice.ts";
import { bytesOf } from "../../files/entry.ts";
import type { FileChange } from "../../history/change.ts";
import { countCharacters } from "../../text/characters.ts";
import { commonPrefix } from "../../text/common-ends.ts";
import { codecFor } from "../../text/encoding.ts";
import { countNewlines, endingOf, lineEndAt, withoutEnding } from "../../text/newlines.ts";
import type { LineRange } from "../../text/ranges.ts";
import type { Style } from "../../text/styles.ts";
import { numberedRow } from "../../text/styles.ts";
import { counted } from "../../text/wording.ts";
import type { Call } from "../../workspace/call.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { ChangedFile, ChangeResult, FileReport } from "./change-tools.ts";
import { reportOfFile } from "./change-tools.ts";
import { needsRevisions } from "./result-text.ts";
import type { Reader } from "./tool.ts";

export const MAX_FILES_LISTED = 100;
/** With more files than this, a person too gets only a line for each. */
const MAX_FILES_SHOWN = 10;
const MAX_RANGES = 8;
const MAX_ROWS = 40;
/** The reader has only just written these lines. */
const MAX_ROWS_OF_NEW_FILE = 5;
const MAX_CHANGED_CHARACTERS = 300;
const MAX_NEIGHBOUR_CHARACTERS = 160;
const GAP = "…";
const EMPTY = Buffer.alloc(0);

/** The value of `ChangedFile.numbered`. */
export function numberedEdits(
  replacements: Replacement[],
  document: TextDocument,
  { pace }: Call,
): Promise<LineRange[]> {
  return linesAfter(replacements, document, MAX_RANGES + 1, pace);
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

/** The line on either side of each range, which shows at once if the numbers were off. */
function neighbourRows(ranges: LineRange[], file: FileChange, style: Style): string[] {
  const bytes = bytesOf(file.after) ?? EMPTY;
  const codec = file.codec ?? codecFor(bytes);
  const shown = ranges.slice(0, MAX_RANGES);
  const wanted = new Set(shown.flatMap(({ start, end }) => [start - 1, end + 1]));
  const last = Math.max(...wanted);
  const rows: string[] = [];
  for (let number = 1, at = codec.bomLength; number <= last && at < bytes.length; number++) {
    const end = lineEndAt(bytes, at, codec);
    if (wanted.has(number)) {
      const text = codec.decode(bytes.subarray(at, end));
      const line = { text: withoutEnding(text), ending: endingOf(text), skipped: 0, omitted: 0 };
      rows.push(numberedRow(line, number, style, MAX_NEIGHBOUR_CHARACTERS).text);
      // Without a mark, the lines between two rows would look deleted.
    } else if (rows.at(-1) !== GAP && number >= (shown[0]?.start ?? 0)) rows.push(GAP);
    at = end;
  }
  return rows.some((row) => row !== GAP) ? rows : [];
}

/** The hunk's lines as they are now, numbered as in a read. */
function rowsOfHunk({ newStart, lines }: DiffHunk, style: Style): string[] {
  const rows: string[] = [];
  const replaced: string[] = [];
  for (const { sign, text: line } of lines) {
    if (sign === "-") {
      replaced.push(line);
      continue;
    }
    if (sign === " ") replaced.length = 0;
    const whole = withoutEnding(line).replace(/^\ufeff/, "");
    // A long line is shown from just before its change.
    const prefix = commonPrefix(line, replaced.shift() ?? "");
    const from = prefix >= MAX_CHANGED_CHARACTERS - 50 ? prefix - 99 : 0;
    const text = from > 0 ? `…${whole.slice(from).toWellFormed()}` : whole;
    const skipped = from && countCharacters(whole.slice(0, from)) - 1;
    const row = { text, ending: endingOf(line), skipped, omitted: 0 };
    rows.push(numberedRow(row, newStart + rows.length, style, MAX_CHANGED_CHARACTERS).text);
  }
  return rows;
}

/** The changed lines and those around them. */
function changedRows({ diff, diff_truncated, hunks }: Diff, action: FileReport["action"], style: Style): string[] {
  const rows = hunks.flatMap((hunk) => [GAP, ...rowsOfHunk(hunk, style)]).slice(1);
  const maxRows = action === "created" ? MAX_ROWS_OF_NEW_FILE : MAX_ROWS;
  const isCut = rows.length > maxRows || (diff_truncated && diff !== "" && action !== "deleted");
  return [...rows.slice(0, maxRows), ...(isCut ? ["[more was changed than is shown]"] : [])];
}

function linesCounted({ diff_truncated, hunks }: Diff): string {
  const signs = hunks.flatMap(({ lines }) => lines.map(({ sign }) => sign));
  const [added = 0, removed = 0] = ["+", "-"].map((wanted) => signs.filter((sign) => sign === wanted).length);
  return diff_truncated || added + removed === 0 ? "" : ` (+${added} -${removed} lines)`;
}

function presentFile(
  file: ChangedFile,
  { step, isDryRun, hidesRevision }: Pick<ChangeResult, "step" | "isDryRun"> & { hidesRevision?: boolean },
  showsLines: boolean,
  workspace: Workspace,
): string {
  const { roots } = workspace;
  const { change, diff } = file;
  const { path, revision, changed, action, moved_from } = reportOfFile(file, isDryRun);
  const done = moved_from ? `moved from ${roots.show(moved_from)}` : changed ? action : "no change";
  const summary = (...parts: unknown[]): string =>
    [roots.show(path), !hidesRevision && revision, ...parts].filter(Boolean).join(" | ");
  if (isDryRun) {
    const cut = diff.diff_truncated ? "[the diff is cut here]" : "";
    return `${summary(`dry run, would be ${done}${linesCounted(diff)}`)}\n${diff.diff}${cut}`.trimEnd();
  }
  const style = file.style ?? (workspace.settings.style === "visible" ? "visible" : "plain");
  if (showsLines) return [summary(done + linesCounted(diff)), ...changedRows(diff, action, style)].join("\n");
  const numbered = change.rebased ? undefined : file.numbered;
  const ranges = action === "deleted" || !changed ? [] : (numbered ?? changedRanges(change));
  const rows = change.rebased ? changedRows(diff, action, style) : neighbourRows(numbered ?? [], change, style);
  const what = ranges.length > 0 ? `${done}: ${rangesInWords(ranges)}` : done;
  return [summary(what, step && `step ${step}`), ...rows].join("\n");
}

/** The line that counts the files past `MAX_FILES_LISTED`, if there are any. */
export function filesLeftOut({ length }: unknown[]): string[] {
  return length > MAX_FILES_LISTED ? [`[and ${length - MAX_FILES_LISTED} more]`] : [];
}

export function presentChange({ files, step, isDryRun }: ChangeResult, workspace: Workspace, reader: Reader): string {
  const [first, second] = files;
  if (!first) return "no change";
  // A person at a shell has no other view of what a command did.
  const showsLines = reader === "shell" && files.length <= MAX_FILES_SHOWN;
  if (!second) return presentFile(first, { step, isDryRun }, showsLines, workspace);
  const summary = `${counted(files.length, "file")}${step ? ` | step ${step}` : ""}`;
  const hidesRevision = !needsRevisions(workspace, reader);
  const lines = files
    .slice(0, MAX_FILES_LISTED)
    .map((file) => presentFile(file, { isDryRun, hidesRevision }, showsLines, workspace));
  return [summary, ...lines, ...filesLeftOut(files)].join("\n");
}
