// The edit commands, each a pure function from a document to replacements.

import { ToolError } from "../errors.ts";
import { isPaceDue, type Pace } from "../pace.ts";
import { type Conflict, ConflictParser, type Side } from "../text/conflict-markers.ts";
import { requireWellFormed, unknownEncodingError } from "../text/encoding.ts";
import { withoutEnding } from "../text/newlines.ts";
import { formatRanges, type LineRange, subtractRanges } from "../text/ranges.ts";
import { counted, listed } from "../text/wording.ts";
import type { Span, TextDocument } from "./document.ts";
import { noMatch } from "./no-match.ts";
import { asWholeLines, type Replacement } from "./replacement.ts";
import { checkSizeOfEdit } from "./replacement-limits.ts";

export const MAX_LISTED = 1000;

function search(document: TextDocument, needle: string, what: string, overlapping: boolean): Generator<Span> {
  requireWellFormed(needle, what);
  // U+FFFD would match any invalid byte, whatever the caller saw.
  if (needle.includes("\ufffd") && document.hasUnknownEncoding) throw unknownEncodingError();
  return document.find(needle, { overlapping });
}

export function ambiguousMatch(what: string, lines: number[], nextStep: string): ToolError {
  const times = `${lines.length >= MAX_LISTED ? "at least " : ""}${lines.length} times`;
  const distinct = [...new Set(lines)];
  const where = `${distinct.length === 1 ? "line" : "lines"} ${listed(distinct)}`;
  return new ToolError("ambiguous_match", `${what} matches ${times}, at ${where}. ${nextStep}`, {
    lines: lines.slice(0, MAX_LISTED),
  });
}

function uniqueMatch(document: TextDocument, needle: string, what: string, nextStep: string): Span {
  const matches = [...search(document, needle, what, true).take(MAX_LISTED)];
  if (matches.length > 1)
    throw ambiguousMatch(
      what,
      matches.map(({ start }) => document.lineAt(start)),
      nextStep,
    );
  if (!matches[0]) throw noMatch(document, needle, what);
  return matches[0];
}

export function linesOfAnchor(document: TextDocument, anchor: string, what: string): LineRange {
  const { start, end } = uniqueMatch(document, anchor, what, "Make it longer, so that it is unique.");
  return { start: document.lineAt(start), end: document.lineAt(end - 1) };
}

export function replaceOnly(document: TextDocument, old: string, text: string): Replacement {
  const nextStep = "Add text around it to make it unique, or pass occurrence or replace_all.";
  return { ...uniqueMatch(document, old, "old_str", nextStep), text, quoted: true };
}

/** `count` is how many matches there are to choose from. */
export async function replaceOccurrence(
  document: TextDocument,
  old: string,
  text: string,
  occurrence: number,
  pace: Pace,
): Promise<{ replacement: Replacement; count: number }> {
  let seen = 0;
  let chosen: Span | undefined;
  for (const span of search(document, old, "old_str", true)) {
    if (++seen === occurrence) chosen = span;
    if (isPaceDue(seen)) await pace(span.start, document.text.length);
  }
  if (chosen) return { replacement: { ...chosen, text, quoted: true }, count: seen };
  if (seen === 0) throw noMatch(document, old, "old_str");
  const message = `old_str occurs ${counted(seen, "time")}, so there is no occurrence ${occurrence}. Pass 1 to ${seen}.`;
  throw new ToolError("no_match", message, { count: seen });
}

export async function replaceAll(
  document: TextDocument,
  old: string,
  text: string,
  pace: Pace,
): Promise<Replacement[]> {
  const replacements: Replacement[] = [];
  for (const { start, end } of search(document, old, "old_str", false)) {
    const count = replacements.push({ start, end, text, quoted: true });
    if (isPaceDue(count)) await pace(start, document.text.length);
    checkSizeOfEdit(count, count * text.length);
  }
  if (replacements.length === 0) throw noMatch(document, old, "old_str");
  return replacements;
}

function requireLine(document: TextDocument, line: number, what: string): void {
  const total = document.lineCount;
  if (line <= total) return;
  const message = `${what} is ${line}, but the file has ${counted(total, "line")}. Pass at most ${total}.`;
  throw new ToolError("invalid_arguments", message, { total_lines: total });
}

export function insertBefore(document: TextDocument, line: number, text: string): Replacement {
  const start = document.startOfLine(line);
  return { start, end: start, text: asWholeLines(text), wholeLines: true };
}

export function insertAfter(document: TextDocument, line: number, text: string): Replacement {
  requireLine(document, line, "insert_line");
  return { ...insertBefore(document, line + 1, text), endingFrom: document.startOfLine(line) };
}

export function replaceLines(document: TextDocument, { start, end }: LineRange, text: string): Replacement {
  if (end < start)
    throw new ToolError(
      "invalid_arguments",
      `end_line ${end} is before start_line ${start}. To add lines, use insert.`,
    );
  requireLine(document, end, "end_line");
  return { ...insertBefore(document, start, text), end: document.startOfLine(end + 1) };
}

export const TAKES = ["ours", "theirs", "both", "base"] as const;
export type Take = (typeof TAKES)[number];

function sidesTaken(conflict: Conflict, take: Take): Side[] {
  const where = `The conflict at lines ${conflict.start}-${conflict.end}`;
  if (conflict.dividers) {
    const message = `${where} has ======= at lines ${listed(conflict.dividers)}, so its sides are unclear. Use replace_lines.`;
    throw new ToolError("ambiguous_match", message, { lines: conflict.dividers });
  }
  if (take === "both") return [conflict.ours, conflict.theirs];
  const side = conflict[take];
  if (side) return [side];
  const message = `${where} has no base. Take ours, theirs or both; git checkout --conflict=diff3 writes the base.`;
  throw new ToolError("invalid_arguments", message);
}

export async function findConflicts(fileName: string, document: TextDocument, pace: Pace): Promise<ConflictParser> {
  const parser = new ConflictParser(fileName);
  for (let line = 1; line <= document.lineCount; line++) {
    if (isPaceDue(line)) await pace(line, document.lineCount);
    parser.add(withoutEnding(document.text.slice(document.startOfLine(line), document.startOfLine(line + 1))));
  }
  return parser;
}

/** The conflict that holds `line`, or all of them if there is no line. */
export function conflictsAt(conflicts: Conflict[], line: number | undefined): Conflict[] {
  const chosen = conflicts.filter(({ start, end }) => line === undefined || (start <= line && line <= end));
  if (chosen.length > 0) return chosen;
  const places = listed(conflicts.map((conflict) => formatRanges([conflict])));
  throw new ToolError("no_match", `Line ${line} is in no conflict. Pass a line of ${places}, or omit start_line.`);
}

/** Deletes the markers and the sides that are not taken, so the lines that stay keep their bytes. */
export async function resolveConflicts(
  document: TextDocument,
  conflicts: Conflict[],
  take: Take,
  pace: Pace,
): Promise<Replacement[]> {
  const replacements: Replacement[] = [];
  for (const [index, conflict] of conflicts.entries()) {
    if (isPaceDue(index)) await pace(index, conflicts.length);
    const kept = sidesTaken(conflict, take).filter(({ start, end }) => start <= end);
    for (const lines of subtractRanges([conflict], kept)) replacements.push(replaceLines(document, lines, ""));
  }
  return replacements;
}
