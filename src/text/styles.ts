import { LIMITS } from "../limits.ts";
import { countCharacters, firstCharacters } from "./characters.ts";
import type { Line } from "./line-reader.ts";

export const STYLES = ["visible", "plain", "raw"] as const;
export type Style = (typeof STYLES)[number];

// biome-ignore lint/suspicious/noControlCharactersInRegex: a plain class is scanned several times faster than \p{Cc}
const CONTROL_BUT_TAB = /[\0-\x08\n-\x1f\x7f-\x9f]/;

function controlMark(character: string): string {
  const code = character.charCodeAt(0);
  // `cat -A` shows a C1 control as its two UTF-8 bytes.
  return `${code >= 0x80 ? "M-BM-" : ""}^${String.fromCharCode((code & 0x7f) ^ 0x40)}`;
}

/** Control characters as `cat -A` shows them. Most lines have only tabs, which this loop marks quicker than `replaceAll`. */
export function visible(text: string): string {
  if (CONTROL_BUT_TAB.test(text)) return text.replace(/\p{Cc}/gu, controlMark);
  let marked = "";
  let from = 0;
  for (let tab = text.indexOf("\t"); tab >= 0; tab = text.indexOf("\t", from)) {
    marked += `${text.slice(from, tab)}^I`;
    from = tab + 1;
  }
  return marked + text.slice(from);
}

/** Text that cannot drive a terminal. */
export function forTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, visible);
}

export interface Row {
  text: string;
  /** The column to go on from, if the line was cut. */
  cutAt?: number;
}

/** One line in a numbered style, cut after `most` characters. */
export function numberedRow(line: Line, number: number, style: Style, most: number = LIMITS.line_characters): Row {
  const shown = firstCharacters(line.text, most);
  const body = style === "visible" ? visible(shown) : shown;
  if (shown.length === line.text.length && line.omitted === 0) {
    const end = style !== "visible" ? "" : line.ending === "\r\n" ? "^M$" : "$";
    return { text: `${number}\t${body}${end}` };
  }
  const length = line.skipped + countCharacters(line.text) + line.omitted;
  const cutAt = line.skipped + countCharacters(shown) + 1;
  return { text: `${number}\t${body}… [line has ${length} characters; continue with column=${cutAt}]`, cutAt };
}
