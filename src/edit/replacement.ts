import { ToolError } from "../errors.ts";
import { BOM } from "../text/encoding.ts";
import { endingOf, splitLines, withoutEnding } from "../text/newlines.ts";
import type { Span, TextDocument } from "./document.ts";
import { differences } from "./line-diff.ts";

/** What a command wants in place of a span of a document. */
export interface Replacement extends Span {
  text: string;
  /** `text` is terminated lines for whole lines, so at the end of the file the final newline needs settling. */
  wholeLines?: boolean;
  /** Whether the file should then end in a newline. By default, as it did before. */
  finalNewline?: boolean;
  /** `text` has the very endings and BOM that it should have. */
  verbatim?: boolean;
  /** An index in the line whose ending an insertion takes, if that is not the line at `start`. */
  landing?: number;
  /** Which edit of a batch asked for it. */
  editIndex?: number;
}

export function asWholeLines(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}

/** Stable, so insertions at one point keep their order, and go before a replacement that starts there. */
function inOrder(replacements: Replacement[], document: TextDocument): Replacement[] {
  const sorted = replacements.toSorted((a, b) => a.start - b.start || a.end - b.end);
  for (const [index, later] of sorted.entries()) {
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

/** Lines added after an unterminated last line terminate it, and then the new last line is the unterminated one. */
function settleFinalNewline(sorted: Replacement[], document: TextDocument): void {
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
  const lastLine =
    splitLines(tail.text || text.slice(document.startOfLine(document.lineAt(tail.start) - 1), tail.start)).at(-1) ?? "";
  // An empty line exists only by its newline.
  if (withoutEnding(lastLine) === "" && (tail.wholeLines || tail.text === "")) return;
  if (tail.text) tail.text = withoutEnding(tail.text);
  else tail.start -= endingOf(lastLine).length;
}

/**
 * Splits a replacement into the lines that really differ, so that the others keep their bytes. In those, each line
 * break takes the ending of the line where it lands.
 */
function byDifferingLines(replacement: Replacement, document: TextDocument): Replacement[] {
  const { start, end, text, landing = start } = replacement;
  if (!text.includes("\n")) return [replacement];
  const old = splitLines(document.text.slice(start, end));
  const lines = splitLines(text);
  const starts = [start];
  for (const line of old) starts.push((starts.at(-1) ?? 0) + line.length);
  const withLf = (line: string): string => line.replace(/\r\n$/, "\n");
  return differences(old.map(withLf), lines.map(withLf)).map(({ oldStart, oldEnd, newStart, newEnd }) => {
    const fitted = lines.slice(newStart, newEnd).map((line, index) => {
      const landsAt = starts[Math.min(oldStart + index, oldEnd - 1)] ?? landing;
      return line.endsWith("\n") ? withoutEnding(line) + (document.endingAt(landsAt) ?? endingOf(line)) : line;
    });
    return { start: starts[oldStart] ?? end, end: starts[oldEnd] ?? end, text: fitted.join("") };
  });
}

function isTrailSurrogate(text: string, index: number): boolean {
  return (text.charCodeAt(index) & 0xfc00) === 0xdc00;
}

/** Leaves out what is the same at either end, whose bytes then stay as they are even if they would not round-trip. */
function narrowed({ start, end, text }: Replacement, { text: old }: TextDocument): Replacement {
  const most = Math.min(end - start, text.length);
  let prefix = 0;
  while (prefix < most && old.charCodeAt(start + prefix) === text.charCodeAt(prefix)) prefix++;
  if (prefix > 0 && isTrailSurrogate(text, prefix)) prefix--;
  // Whole lines added or removed stay whole lines, though the next line may start like the first of them.
  const lineStart = prefix > 0 ? text.lastIndexOf("\n", prefix - 1) + 1 : 0;
  let suffix = 0;
  while (suffix < most - lineStart && old.charCodeAt(end - 1 - suffix) === text.charCodeAt(text.length - 1 - suffix)) {
    suffix++;
  }
  if (suffix > 0 && isTrailSurrogate(text, text.length - suffix)) suffix--;
  prefix = Math.min(prefix, most - suffix);
  return { start: start + prefix, end: end - suffix, text: text.slice(prefix, text.length - suffix) };
}

/** Turns what the commands asked for into the exact, least changes to the text, in order. */
export function settle(replacements: Replacement[], document: TextDocument): Replacement[] {
  const sorted = inOrder(
    replacements.filter(({ start, end, text }) => start < end || text !== ""),
    document,
  );
  settleFinalNewline(sorted, document);
  return sorted
    .flatMap((replacement) => {
      const { start, text, verbatim } = replacement;
      if (verbatim) return replacement;
      const doublesBom = document.start > 0 && start === document.start && text.startsWith(BOM);
      return byDifferingLines(doublesBom ? { ...replacement, text: text.slice(1) } : replacement, document);
    })
    .map((replacement) => narrowed(replacement, document))
    .filter(({ start, end, text }) => start < end || text !== "");
}
