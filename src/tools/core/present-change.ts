// A change as text: a summary line, and the changed lines with their new numbers.
import type { FileResult } from "../../commit/result.ts";
import { type DiffHunk, HUNKS } from "../../edit/diff.ts";
import { countCharacters } from "../../text/characters.ts";
import { endingOf, withoutEnding } from "../../text/newlines.ts";
import { numberedRow, type Style } from "../../text/styles.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MAX_ROWS = 40;
/** The model has only just written these lines. */
const MAX_ROWS_OF_NEW_FILE = 5;
const MAX_CHARACTERS = 300;

/** Where to start showing a long line so that its change is in view. */
function startNearChange(line: string, old = ""): number {
  let same = 0;
  while (same < old.length && line[same] === old[same]) same++;
  return same >= MAX_CHARACTERS - 50 ? same - 99 : 0;
}

/** The hunk's lines as they are now, numbered as in a read. */
function numberedRows({ newStart, lines }: DiffHunk, style: Style): string[] {
  const rows: string[] = [];
  const replaced: string[] = [];
  for (const { sign, text: line } of lines) {
    if (sign === "-") {
      replaced.push(line);
      continue;
    }
    if (sign === " ") replaced.length = 0;
    const whole = withoutEnding(line).replace(/^\ufeff/, "");
    const from = startNearChange(line, replaced.shift());
    const text = from > 0 ? `…${whole.slice(from).toWellFormed()}` : whole;
    const skipped = from && countCharacters(whole.slice(0, from)) - 1;
    const row = { text, ending: endingOf(line), skipped, omitted: 0 };
    rows.push(numberedRow(row, newStart + rows.length, style, MAX_CHARACTERS).text);
  }
  return rows;
}

function countLines(result: FileResult, sign: "+" | "-"): number {
  return result[HUNKS].flatMap(({ lines }) => lines).filter((line) => line.sign === sign).length;
}

export function summaryOfChange(result: FileResult, workspace: Workspace): string {
  const { path, revision, changed, action, moved_from, dry_run, diff_truncated } = result;
  const { roots } = workspace;
  const [added, removed] = [countLines(result, "+"), countLines(result, "-")];
  const done = moved_from ? `moved from ${roots.show(moved_from)}` : action;
  const counts = diff_truncated || added + removed === 0 ? "" : ` (+${added} -${removed} lines)`;
  const what = changed ? done + counts : "no change";
  return [roots.show(path), revision, dry_run ? `dry run, would be ${what}` : what].filter(Boolean).join(" | ");
}

/** The changed lines and those around them, numbered as in a read. */
export function changedRows(result: FileResult, { settings }: Workspace): string[] {
  const { diff, diff_truncated, action } = result;
  const style = settings.style === "visible" ? "visible" : "plain";
  const rows = result[HUNKS].flatMap((hunk) => ["…", ...numberedRows(hunk, style)]).slice(1);
  const maxRows = action === "created" ? MAX_ROWS_OF_NEW_FILE : MAX_ROWS;
  const isCut = rows.length > maxRows || (diff_truncated && diff !== "" && action !== "deleted");
  return [...rows.slice(0, maxRows), ...(isCut ? ["[more was changed than is shown]"] : [])];
}

export function presentChange(result: FileResult, workspace: Workspace): string {
  const { diff, diff_truncated } = result;
  const summary = summaryOfChange(result, workspace);
  if (result.dry_run) return `${summary}\n${diff}${diff_truncated ? "[the diff is cut here]" : ""}`.trimEnd();
  return [summary, ...changedRows(result, workspace)].join("\n");
}
