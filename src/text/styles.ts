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

function marked(text: string, style: Style): string {
  return style === "visible" ? visibleExceptLf(text) : text.replaceAll("\0", controlMark);
}

/** Makes control characters visible, except tab and LF, so that the text cannot send commands to a terminal. */
export function forTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, visible);
}

export interface Row {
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
): Row {
  const shown = firstCharacters(line.text, maxCharacters);
  const body = marked(shown, style);
  if (shown.length === line.text.length && line.omitted === 0) {
    const end = style !== "visible" ? "" : line.ending === "\r\n" ? "^M$" : "$";
    return { text: `${number}\t${body}${end}` };
  }
  const length = line.skipped + countCharacters(line.text) + line.omitted;
  const cutAt = line.skipped + countCharacters(shown) + 1;
  return { text: `${number}\t${body}… [line has ${length} characters; continue with column=${cutAt}]`, cutAt };
}
