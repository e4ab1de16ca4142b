// The forms of a name, and where one stands in a text.
import type { Span } from "../text/line-map.ts";
import { unknownMention } from "./scopes/meaning.ts";
import type { Occurrences } from "./symbols/occurrences.ts";

/** Turns each run of white space into one space. */
export function singleSpaced(name: string): string {
  return name.replace(/\s+/g, " ");
}

/** Turns `A::b`, `A\b` and `A#b` into `A.b`, and each run of white space into one space. */
export function normalizeName(name: string): string {
  return singleSpaced(name.replace(/::|\\|(?<=\w)#(?=[a-z_])/gi, "."));
}

/** The last part of a dotted name. */
export function ownName(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** Turns the forms `## Heading`, `run()` and Go's `(*List).Len` into plain names. */
export function withoutDecoration(name: string): string {
  return name.replace(/^#+ |\(\)$/g, "").replace(/^\(\*?(\w+)\)\./, "$1.");
}

export function spansOf(pattern: RegExp, text: string): Span[] {
  return Array.from(text.matchAll(pattern), ({ 0: match, index }) => ({ start: index, end: index + match.length }));
}

const WORD_CHARACTER = String.raw`[\p{L}\p{M}\p{N}_]`;

/** Where `word` is in `text` with no letter, digit or underscore on either side. */
export function wholeWords(text: string, word: string): Span[] {
  const pattern = new RegExp(`(?<!${WORD_CHARACTER})${RegExp.escape(word)}(?!${WORD_CHARACTER})`, "gu");
  return spansOf(pattern, text);
}

/** A symbol's occurrences in a text that is not parsed. */
export function wordsAsUses(text: string, symbol: string): Occurrences {
  const uses = wholeWords(text, ownName(symbol)).map(({ start }) => ({ ...unknownMention(start), around: null }));
  return { definitions: [], namesakes: [], uses, declared: [], exported: [], hasNoGrammar: true };
}
