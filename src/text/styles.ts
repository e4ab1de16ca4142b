// The line numbers and marks that a read adds to text.
import { LIMITS } from "../limits.ts";
import { countCharacters, firstCharacters } from "./characters.ts";
import type { Line } from "./line-reader.ts";

export const STYLES = ["visible", "plain", "raw"] as const;
export type Style = (typeof STYLES)[number];

// biome-ignore lint/suspicious/noControlCharactersInRegex: a plain class is scanned several times faster than \p{Cc}
export const CONTROL_EXCEPT_TAB = /[\0-\x08\n-\x1f\x7f-\x9f]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: as above
const RARE_CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

function controlMark(character: string): string {
  const code = character.charCodeAt(0);
  // `cat -A` shows a C1 control as its two UTF-8 bytes.
  return `${code >= 0x80 ? "M-BM-" : ""}^${String.fromCharCode((code & 0x7f) ^ 0x40)}`;
}

/** Tabs and CRs are common, and replacing fixed text is much faster than calling a function for each. */
function visibleExceptLf(text: string): string {
  return text.replaceAll("\t", "^I").replaceAll("\r", "^M").replace(RARE_CONTROLS, controlMark);
}

/** Shows control characters as `cat -A` does. */
export function visible(text: string): string {
  return visibleExceptLf(text).replaceAll("\n", controlMark);
}

/** How the visible style shows the end of a line that has this ending. */
export function endMark(ending: string | undefined): string {
  return ending === "\r\n" ? "^M$" : "$";
}

function marked(text: string, style: Style): string {
  return style === "visible" ? visibleExceptLf(text) : text.replaceAll("\0", controlMark);
}

/** Makes control characters visible, except tab and LF, so that the text cannot send commands to a terminal. */
export function forTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, visible);
}

export interface RenderedLine {
  text: string;
  /** The column to continue from, if the line was cut. */
  cutAt?: number;
}

/** Renders whole lines in a numbered style. Each line of `text` has its ending. */
export function numberedRows(text: string, firstNumber: number, style: Style): string[] {
  const end = style === "visible" ? "$" : "";
  const bodies = marked(style === "visible" ? text : text.replaceAll("\r\n", "\n"), style).split("\n");
  bodies.pop();
  return bodies.map((body, index) => `${firstNumber + index}\t${body}${end}`);
}

/** Renders one line in a numbered style, cut after `maxCharacters`. */
export function numberedRow(
  line: Line,
  number: number,
  style: Style,
  maxCharacters: number = LIMITS.line_characters,
): RenderedLine {
  const shown = firstCharacters(line.text, maxCharacters);
  const body = marked(shown, style);
  if (shown.length === line.text.length && line.omitted === 0) {
    return { text: `${number}\t${body}${style === "visible" ? endMark(line.ending) : ""}` };
  }
  const length = line.skipped + countCharacters(line.text) + line.omitted;
  const cutAt = line.skipped + countCharacters(shown) + 1;
  return { text: `${number}\t${body}… [line has ${length} characters; continue with column=${cutAt}]`, cutAt };
}

/** Only this many lines are looked at, so that a long text need not be split. */
export const SAMPLE_LINES = 200;

/** A regex such as `^a$` and a formula such as `$a$` end in a dollar of their own. */
function endsInMark(line: string): boolean {
  return line.endsWith("$") && !/\^(?![IM@])|^[^$]*\$[^$]*\$$/.test(line);
}

function hasMarks(text: string): boolean {
  const lines = text.split(/\r?\n/, SAMPLE_LINES);
  if (lines.some((line) => /^(\d+\t)? *\^I|\^M\$$/.test(line))) return true;
  // What follows the last line break may be the start of a line, which has no mark.
  const whole = lines.slice(0, -1);
  return whole.every((line) => line.endsWith("$")) && whole.some(endsInMark);
}

function hasLineNumbers(text: string): boolean {
  const numbers = text
    .trimEnd()
    .split(/\r?\n/, SAMPLE_LINES)
    .map((line) => Number(/^ *(\d+)(\t|$)/.exec(line)?.[1]));
  return (
    numbers.length > 1 && text.includes("\t") && numbers.every((each, index) => each === (numbers[0] ?? 0) + index)
  );
}

/**
 * Notices new text that was probably copied from a read with its marks or line numbers. Real text can look like that,
 * so it is written as given, with a note. `around` is the text that `text` replaces or joins. What looks the same there
 * is the file's own way.
 */
export function displayMarkNotes(text: string, around = ""): string[] {
  const slip = "It was written as given; if that was a slip, write it again without them.";
  const hasNulMark = text.includes("^@") && around.includes("\0");
  if (hasNulMark || (hasMarks(text) && !hasMarks(around))) {
    return [
      `The new text seems to hold a read's display marks (^I for a tab, ^@ for a NUL, $ for a line end). ${slip}`,
    ];
  }
  if (!hasLineNumbers(text) || /^ *\d+\t/.test(around)) return [];
  return [`Each line starts with its number and a tab, as in a read. ${slip}`];
}
