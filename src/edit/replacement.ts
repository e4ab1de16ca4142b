// Turns the replacements that commands ask for into the smallest changes to the text, with the right line endings.
//
// The policy for line endings:
//  1. A line that the replacement leaves as it was keeps its bytes, including its ending.
//  2. A changed line takes the ending of the line that it replaces, and any extra lines take that of the last line
//     replaced. So a file with mixed endings keeps its mix.
//  3. Inserted lines take the ending of the old line just above them within the replacement. If there is none, they
//     take that of the line at `endingFrom`, which by default is the line where the replacement starts.
//  4. A last line with no ending uses that of the line before. In a file with no line break, new text keeps its own.
//  5. A replacement of whole lines keeps the file's final newline, or its lack of one, unless `finalNewline` says
//     otherwise. An empty last line always keeps its newline, since it would not be a line without one.
//  6. A `verbatim` replacement keeps its own endings.
//
// `whole-file.ts` has the policy for `write_file`.

import { ToolError } from "../errors.ts";
import { isPaceDue, type Pace, sortPaced } from "../pace.ts";
import { BOM } from "../text/encoding.ts";
import { endingOf, withoutEnding } from "../text/newlines.ts";
import type { Span, TextDocument } from "./document.ts";
import { textDifferences } from "./line-diff.ts";

/** Comparing the lines of a longer span than this is a step of its own. */
const LONG_SPAN = 256;

/** What a command wants in place of a span of a document. */
export interface Replacement extends Span {
  text: string;
  /** Whether the span and `text` are both whole lines. Each line of `text` then ends in a newline. */
  wholeLines?: boolean;
  /** With `wholeLines`, whether the file should end in a newline. By default it ends as it did before. */
  finalNewline?: boolean;
  /** Whether to write the line endings and any BOM in `text` exactly as they are. */
  verbatim?: boolean;
  /** An index in the line whose ending an insertion takes, if that is not the line at `start`. */
  endingFrom?: number;
  /** Whether the caller gave the text of the span, and so cannot be replacing it unawares. */
  quoted?: boolean;
  /** Which edit of a batch asked for it. */
  editIndex?: number;
}

export function asWholeLines(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

export function byPlace(a: Span, b: Span): number {
  return a.start - b.start || a.end - b.end;
}

function doesAnything({ start, end, text }: Replacement): boolean {
  return start < end || text !== "";
}

/** Sorts replacements and refuses overlaps. Insertions at one point keep their order, ahead of a replacement there. */
async function sortWithoutOverlaps(
  replacements: Replacement[],
  document: TextDocument,
  pace: Pace,
): Promise<Replacement[]> {
  const sorted = await sortPaced(replacements.filter(doesAnything), byPlace, pace);
  for (const [index, later] of sorted.entries()) {
    if (isPaceDue(index)) await pace(index, sorted.length);
    const earlier = sorted[index - 1];
    if (!earlier || earlier.end <= later.start) continue;
    const [first, second] = [earlier.editIndex ?? 0, later.editIndex ?? 0].sort((a, b) => a - b);
    const which = first === second ? "Two hunks" : `edits[${first}] and edits[${second}]`;
    throw new ToolError(
      "invalid_arguments",
      `${which} overlap at line ${document.lineAt(later.start)}. Each sees the original text, so make them one.`,
      { edit_index: later.editIndex === undefined ? undefined : second },
    );
  }
  return sorted;
}

/**
 * Carries out rule 5, changing `sorted` in place. When lines are added to a file with no final newline, the old last
 * line gains a newline and the new last line loses its own.
 */
function fixFinalNewline(sorted: Replacement[], document: TextDocument): void {
  const { text } = document;
  const last = sorted.at(-1);
  if (!last?.wholeLines || last.end < text.length) return;
  const firstAtEnd = sorted.findIndex(({ start }) => start === text.length);
  const appended = sorted[firstAtEnd];
  const before = sorted[firstAtEnd - 1];
  const lastLineReplaced = before?.end === text.length && (before.wholeLines || before.text.endsWith("\n"));
  if (appended && document.isUnterminated && !lastLineReplaced) appended.text = `\n${appended.text}`;
  if (last.finalNewline ?? !document.isUnterminated) return;

  let index = sorted.length - 1;
  while (sorted[index]?.text === "" && sorted[index - 1]?.end === sorted[index]?.start) index--;
  const tail = sorted[index] as Replacement;
  const lines = tail.text || text.slice(document.startOfLine(document.lineAt(tail.start) - 1), tail.start);
  const lastLine = lines.slice(lines.slice(0, -1).lastIndexOf("\n") + 1);
  // Removing the newline of an empty line would remove the line.
  if (withoutEnding(lastLine) === "" && (tail.wholeLines || tail.text === "")) return;
  if (tail.text) tail.text = withoutEnding(tail.text);
  else tail.start -= endingOf(lastLine).length;
}

/** Carries out rules 2 to 4: gives each line of `text` the ending of its counterpart in `old`, or else of the last one. */
async function withOldEndings(text: string, old: Span, document: TextDocument, pace: Pace): Promise<string> {
  let result = "";
  let lines: string[] = [];
  let counterpart = document.lineAt(old.start);
  let ending = document.endingAt(old.start);
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = text.indexOf("\n", start) + 1 || text.length;
    const line = text.slice(start, end);
    lines.push(ending && line.endsWith("\n") ? withoutEnding(line) + ending : line);
    const next = document.startOfLine(counterpart + 1);
    if (next < old.end) ending = document.endingOfLine(++counterpart);
    if (!isPaceDue(lines.length)) continue;
    result += lines.join("");
    lines = [];
    await pace(end, text.length);
  }
  return result + lines.join("");
}

/** Carries out rules 1 to 4: splits a replacement into the lines that differ, and gives those the file's endings. */
async function splitIntoChangedLines(
  replacement: Replacement,
  document: TextDocument,
  pace: Pace,
): Promise<Replacement[]> {
  const { start, text, endingFrom = start } = replacement;
  const parts: Replacement[] = [];
  for (const { oldStart, oldEnd, newStart, newEnd } of await textDifferences(document.slice(replacement), text, pace)) {
    const span = { start: start + oldStart, end: start + oldEnd };
    const above = oldStart > 0 ? span.start - 1 : endingFrom;
    const old = oldStart < oldEnd ? span : { start: above, end: above };
    parts.push({
      start: span.start,
      end: span.end,
      text: await withOldEndings(text.slice(newStart, newEnd), old, document, pace),
    });
  }
  return parts;
}

export function isTrailSurrogate(text: string, index: number): boolean {
  return (text.charCodeAt(index) & 0xfc00) === 0xdc00;
}

/** Trims the common prefix and suffix, so that their bytes are kept even if they would not survive re-encoding. */
function trimUnchanged(replacement: Replacement, { text: old }: TextDocument): Replacement {
  const { start, end, text } = replacement;
  const maxCommon = Math.min(end - start, text.length);
  let prefix = 0;
  while (prefix < maxCommon && old.charCodeAt(start + prefix) === text.charCodeAt(prefix)) prefix++;
  if (prefix > 0 && isTrailSurrogate(text, prefix)) prefix--;
  // Keep added or removed lines whole, even if the line after them starts with the same characters.
  const lineStart = prefix > 0 ? text.lastIndexOf("\n", prefix - 1) + 1 : 0;
  let suffix = 0;
  while (
    suffix < maxCommon - lineStart &&
    old.charCodeAt(end - 1 - suffix) === text.charCodeAt(text.length - 1 - suffix)
  ) {
    suffix++;
  }
  if (suffix > 0 && isTrailSurrogate(text, text.length - suffix)) suffix--;
  prefix = Math.min(prefix, maxCommon - suffix);
  if (prefix + suffix === 0) return replacement;
  return { start: start + prefix, end: end - suffix, text: text.slice(prefix, text.length - suffix) };
}

/** Returns the smallest changes that have the effect of the replacements, in the order of the file. */
export async function normalizeReplacements(
  replacements: Replacement[],
  document: TextDocument,
  pace: Pace,
): Promise<Replacement[]> {
  const sorted = await sortWithoutOverlaps(replacements, document, pace);
  fixFinalNewline(sorted, document);
  const normalized: Replacement[] = [];
  for (const [index, replacement] of sorted.entries()) {
    const { start, end, text, verbatim } = replacement;
    if (isPaceDue(index) || Math.max(end - start, text.length) > LONG_SPAN) await pace(index, sorted.length);
    const doublesBom = document.start > 0 && start === document.start && text.startsWith(BOM);
    const wanted = doublesBom && !verbatim ? { ...replacement, text: text.slice(1) } : replacement;
    const parts = verbatim || !text.includes("\n") ? [wanted] : await splitIntoChangedLines(wanted, document, pace);
    for (const part of parts) {
      const trimmed = trimUnchanged(part, document);
      if (doesAnything(trimmed)) normalized.push(trimmed);
    }
  }
  return normalized;
}
