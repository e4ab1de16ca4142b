import { LIMITS } from "../limits.ts";
import { countCharacters, firstCharacters } from "./characters.ts";
import type { Line } from "./line-reader.ts";

export const STYLES = ["visible", "plain", "raw"] as const;
export type Style = (typeof STYLES)[number];

// `cat -A` shows a C1 control as its two UTF-8 bytes.
const MARKS = Array.from({ length: 0xa0 }, (_, code) => {
  return `${code >= 0x80 ? "M-BM-" : ""}^${String.fromCharCode((code & 0x7f) ^ 0x40)}`;
});

/** Control characters as `cat -A` shows them. A loop, since a regex with a callback was a third of a read's time. */
export function visible(text: string): string {
  let shown = "";
  let from = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code >= 0x20 && (code < 0x7f || code >= 0xa0)) continue;
    shown += text.slice(from, index) + MARKS[code];
    from = index + 1;
  }
  return shown + text.slice(from);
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
