// The edit commands, each a pure function from a document to replacements.
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { requireWellFormed, unknownEncodingError } from "../text/encoder.ts";
import type { LineRange } from "../text/ranges.ts";
import { counted, listed, sizeInWords } from "../text/wording.ts";
import type { Span, TextDocument } from "./document.ts";
import { noMatch } from "./no-match.ts";
import { asWholeLines, type Replacement } from "./replacement.ts";

const MOST_LISTED = 1000;

function search(document: TextDocument, needle: string, what: string, overlapping: boolean): Generator<Span> {
  requireWellFormed(needle, what);
  // U+FFFD would match any invalid byte, whatever the caller saw.
  if (needle.includes("\ufffd") && document.hasUnknownEncoding) throw unknownEncodingError();
  return document.find(needle, { overlapping });
}

export function ambiguousMatch(what: string, lines: number[], nextStep: string): ToolError {
  const times = `${lines.length >= MOST_LISTED ? "at least " : ""}${lines.length} times`;
  const distinct = [...new Set(lines)];
  const where = `${distinct.length === 1 ? "line" : "lines"} ${listed(distinct)}`;
  return new ToolError("ambiguous_match", `${what} matches ${times}, at ${where}. ${nextStep}`, {
    lines: lines.slice(0, MOST_LISTED),
  });
}

function onlyPlace(document: TextDocument, needle: string, what: string, nextStep: string): Span {
  const places = [...search(document, needle, what, true).take(MOST_LISTED)];
  if (places.length > 1)
    throw ambiguousMatch(
      what,
      places.map(({ start }) => document.lineAt(start)),
      nextStep,
    );
  if (!places[0]) throw noMatch(document, needle, what);
  return places[0];
}

export function linesOfAnchor(document: TextDocument, anchor: string, what: string): LineRange {
  const { start, end } = onlyPlace(document, anchor, what, "Make it longer, so that it is unique.");
  return { start: document.lineAt(start), end: document.lineAt(end - 1) };
}

export function replaceOnly(document: TextDocument, old: string, text: string): Replacement {
  const nextStep = "Add text around it to make it unique, or pass occurrence or replace_all.";
  return { ...onlyPlace(document, old, "old_str", nextStep), text };
}

export function replaceOccurrence(document: TextDocument, old: string, text: string, occurrence: number): Replacement {
  let seen = 0;
  for (const span of search(document, old, "old_str", true)) if (++seen === occurrence) return { ...span, text };
  if (seen === 0) throw noMatch(document, old, "old_str");
  const message = `old_str occurs ${counted(seen, "time")}, so there is no occurrence ${occurrence}. Pass 1 to ${seen}.`;
  throw new ToolError("no_match", message, { count: seen });
}

export function replaceAll(document: TextDocument, old: string, text: string): Replacement[] {
  const replacements: Replacement[] = [];
  for (const { start, end } of search(document, old, "old_str", false)) {
    const count = replacements.push({ start, end, text });
    if (count > LIMITS.replacements || count * text.length > LIMITS.request_bytes) {
      const limit = `${LIMITS.replacements} places or write ${sizeInWords(LIMITS.request_bytes)}`;
      throw new ToolError("too_large", `replace_all can change at most ${limit}. Use a longer old_str.`);
    }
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
  return { ...insertBefore(document, line + 1, text), landing: document.startOfLine(line) };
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
