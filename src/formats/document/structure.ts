// What documents of every format have: styles that inherit, numbered lists, headers and footers, and slides.

import { heading, type MarkdownBlock, paragraph } from "../markdown-writer.ts";
import type { XmlElement } from "../xml.ts";

/** A damaged document may have styles that inherit from each other. */
const MAX_ANCESTORS = 16;

/** Returns the style called `id` and its ancestors, nearest first. */
export function styleChain(
  styles: Map<string | undefined, XmlElement>,
  id: string | undefined,
  parentOf: (style: XmlElement) => string | undefined,
): XmlElement[] {
  const chain: XmlElement[] = [];
  let style = styles.get(id ?? "");
  while (style && chain.push(style) < MAX_ANCESTORS) style = styles.get(parentOf(style) ?? "");
  return chain;
}

/** The Roman numerals for each digit of the units. Those of the tens and hundreds differ only in their letters. */
const ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
const ROMAN_LETTERS = ["ivx", "xlc", "cdm", "m"];

function roman(number: number): string {
  const numerals = ROMAN_LETTERS.map((letters, power) => {
    const units = ROMAN_UNITS[Math.floor(number / 10 ** power) % 10] as string;
    return units.replace(/./g, (letter) => letters.charAt("ivx".indexOf(letter)));
  });
  return numerals.reverse().join("");
}

/**
 * Formats a list number in the style of `sample`: "1", "a", "A", "i" or "I". The style matters because text may refer
 * to "clause (b)".
 */
export function formatListNumber(sample: string | undefined, number: number): string {
  if (!sample || !/^[ai]$/i.test(sample) || !(number >= 1 && number < 4000)) return String(number);
  const letters = String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  const lower = /a/i.test(sample) ? letters : roman(number);
  return /[AI]/.test(sample) ? lower.toUpperCase() : lower;
}

/** The running numbers of one list, by level. */
export class ListCounters {
  readonly numbers: number[] = [];

  /** Counts an item, which restarts the levels below its own. */
  next(level: number, start = 1): number {
    this.numbers.length = level + 1;
    this.numbers[level] = (this.numbers[level] ?? start - 1) + 1;
    return this.numbers[level];
  }
}

/** `textsOf` gives the text of each header, or of each footer. One with no letters is only a page number. */
export function headersAndFooters(textsOf: (kind: "header" | "footer") => string[]): MarkdownBlock[] {
  const labelled = (label: string, texts: string[]): MarkdownBlock[] =>
    [...new Set(texts)].filter((text) => /\p{L}/u.test(text)).flatMap((text) => paragraph(`${label}: ${text}`));
  return [...labelled("Header", textsOf("header")), ...labelled("Footer", textsOf("footer"))];
}

export function slideHeading(number: number, title: string, isHidden = false): MarkdownBlock[] {
  return heading(2, [{ text: `Slide ${number}${isHidden ? " (hidden)" : ""}${title && `: ${title}`}` }]);
}

export function speakerNotes(notes: MarkdownBlock[]): MarkdownBlock[] {
  return notes.length > 0 ? [{ text: "### Speaker notes" }, ...notes] : [];
}
