import { LIMITS } from "../limits.ts";
import { countCharacters, firstCharacters } from "./characters.ts";
import type { Line } from "./line-reader.ts";

export const STYLES = ["visible", "plain", "raw"] as const;
export type Style = (typeof STYLES)[number];

const CONTROL = /[^ -~\xa0-\uffff]/;
const CONTROLS = new RegExp(CONTROL, "g");

function controlMark(character: string): string {
  const code = character.charCodeAt(0);
  // `cat -A` shows a C1 control as its two UTF-8 bytes.
  return `${code >= 0x80 ? "M-BM-" : ""}^${String.fromCharCode((code & 0x7f) ^ 0x40)}`;
}

/** Control characters as `cat -A` shows them. Tabs go first and by themselves, which spares most lines the callback. */
export function visible(text: string): string {
  if (!CONTROL.test(text)) return text;
  const withTabs = text.replaceAll("\t", "^I");
  return CONTROL.test(withTabs) ? withTabs.replace(CONTROLS, controlMark) : withTabs;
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
