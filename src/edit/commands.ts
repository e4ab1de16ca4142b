// The edit commands, each a pure function from a document to replacements.

import { ToolError } from "../errors.ts";
import { isPaceDue } from "../pace.ts";
import { requireWellFormed, unknownEncodingError } from "../text/encoder.ts";
import type { LineRange } from "../text/ranges.ts";
import { counted, listed } from "../text/wording.ts";
import type { Span, TextDocument } from "./document.ts";
import { noMatch } from "./no-match.ts";
import type { Paced } from "./paced.ts";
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

export function* replaceOccurrence(
  document: TextDocument,
  old: string,
  text: string,
  occurrence: number,
): Paced<Replacement[]> {
  let seen = 0;
  for (const span of search(document, old, "old_str", true)) {
    if (++seen === occurrence) return [{ ...span, text, quoted: true }];
    if (isPaceDue(seen)) yield [span.start, document.text.length];
  }
  if (seen === 0) throw noMatch(document, old, "old_str");
  const message = `old_str occurs ${counted(seen, "time")}, so there is no occurrence ${occurrence}. Pass 1 to ${seen}.`;
  throw new ToolError("no_match", message, { count: seen });
}

export function* replaceAll(document: TextDocument, old: string, text: string): Paced<Replacement[]> {
  const replacements: Replacement[] = [];
  for (const { start, end } of search(document, old, "old_str", false)) {
    const count = replacements.push({ start, end, text, quoted: true });
    if (isPaceDue(count)) yield [start, document.text.length];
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
