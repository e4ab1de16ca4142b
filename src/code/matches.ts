// What the searches of code for a name or a syntax pattern have in common: their types, and finding whole words.
import type { Span } from "../text/line-map.ts";

export interface NamedSource {
  /** The file's name, which tells its language. */
  name: string;
  text: string;
}

export interface FileMatches<Match extends Span = Span> {
  /** In order, and not overlapping. */
  matches: Match[];
  /** The file's language has no grammar, so nothing was looked for. */
  hasNoGrammar?: boolean;
  /** A line that does not parse and may hold a match, so `matches` cannot be trusted. Errors elsewhere do not count. */
  errorLine?: number;
}

export interface SyntaxMatch extends Span {
  /** The replacement, with its metavariables filled in. */
  text: string;
}

/**
 * Why a match cannot be rewritten: the replacement has no place for its `code` or a `comment`, or would not read as meant
 * in its `context`; or the `grammar` misreads it.
 */
export type Obstacle = "code" | "comment" | "context" | "grammar";

export interface LeftAlone {
  line: number;
  obstacle: Obstacle;
}

export interface SyntaxMatches extends FileMatches<SyntaxMatch> {
  leftAlone?: LeftAlone[];
  /** How many matches were left out because they are inside another. */
  nested: number;
  /** Why the pattern is not valid in this file's language, so that nothing was looked for. */
  patternError?: string;
}

/** `$A` stands for one node, and `$$$A` for any number of them. */
export const METAVARIABLE = /\$\$\$(?:[A-Z_][A-Z\d_]*)?|\$\$?[A-Z_][A-Z\d_]*/g;

/** The words that every match of a syntax pattern holds, longest first. A text search for one narrows the files. */
export function wordsOfPattern(pattern: string): string[] {
  const words = pattern.replace(METAVARIABLE, " ").match(/[\p{L}\p{N}_]+/gu) ?? [];
  return words.sort((a, b) => b.length - a.length);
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
