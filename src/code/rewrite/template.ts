// Reads a replacement as code, and finds what it has in common with the pattern.
import { diffArrays } from "diff";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { commentAt, isStringNode, isVerbatimAt, nodeAt } from "../parse/nodes.ts";
import { parseSnippet } from "./ast-grep.ts";
import { METAVARIABLE } from "./pattern.ts";

/** A metavariable in the replacement. */
export interface Hole extends Span {
  name: string;
  /** Whether it is in a string, a comment or a longer name, where what it captured is only text. */
  isText: boolean;
}

export interface Template {
  text: string;
  /** Whether it is valid code by itself. */
  isValid: boolean;
  holes: Hole[];
  /** The indices of the line breaks that are in strings. */
  verbatimBreaks: Set<number>;
  /** The indices of the closing parentheses that only group. A comma before one would make a tuple. */
  groupEnds: Set<number>;
  /** The place of a span between two tokens of the pattern, if the replacement keeps both, and adds nothing between. */
  placeOf(gap: Span): Span | undefined;
}

const TOKEN = new RegExp(String.raw`${METAVARIABLE.source}|[\p{L}\p{N}_]+|\S`, "gu");

/** The tokens of a text, between two empty ones for its start and its end. */
function tokensOf(text: string): (Span & { text: string })[] {
  const tokens = Array.from(text.matchAll(TOKEN), ({ 0: token, index }) => ({ start: index, text: token }));
  const all = [{ start: 0, text: "" }, ...tokens, { start: text.length, text: "" }];
  return all.map((token) => ({ ...token, end: token.start + token.text.length }));
}

/** For each of the older tokens, its index among the newer, or NaN. A word that takes another's place counts as it. */
function counterparts(older: string[], newer: string[]): number[] {
  const changes = diffArrays(older, newer);
  const isOneWord = (tokens: string[]): boolean => /^[\p{L}\p{N}_]+$/u.test(tokens.join(" "));
  let next = 0;
  return changes.flatMap(({ added, removed, value }, index) => {
    const following = changes[index + 1];
    if (removed)
      return following?.added && isOneWord(value) && isOneWord(following.value) ? next : value.map(() => NaN);
    const indices = value.map(() => next++);
    return added ? [] : indices;
  });
}

function placesIn(replacement: string, pattern: string): Template["placeOf"] {
  const [older, newer] = [tokensOf(pattern), tokensOf(replacement)];
  const indices = counterparts(
    older.map(({ text }) => text),
    newer.map(({ text }) => text),
  );
  return ({ start, end }) => {
    const first = older.slice(0, -1).findLastIndex((token) => token.end <= start);
    const last = older.findIndex((token, index) => index > first && token.start >= end);
    const [from = NaN, ...rest] = indices.slice(first, last + 1);
    const [before, after] = [newer[from], newer[from + rest.length]];
    const isUnbroken = rest.every((index, step) => index === from + step + 1);
    return before && after && isUnbroken ? { start: before.end, end: after.start } : undefined;
  };
}

export async function readTemplate(language: CodeLanguage, text: string, pattern: string): Promise<Template> {
  const { tree, offset } = await parseSnippet(language, text);
  using _ = tree;
  const root = tree.rootNode;
  // `$_GET` captures nothing, so it is text.
  const metavariables = [...text.matchAll(METAVARIABLE)].filter(([name]) => !name.startsWith("$_"));
  const holes = metavariables.map(({ 0: name, index }) => {
    const node = nodeAt(root, offset + index, offset + index + name.length);
    const isText =
      isStringNode(node) ||
      node.type === "jsx_text" ||
      node.text.length > name.length ||
      !!commentAt(root, offset + index);
    return { start: index, end: index + name.length, name: name.replaceAll("$", ""), isText };
  });
  const breaks = Array.from(text.matchAll(/\n/g), ({ index }) => index);
  const verbatimBreaks = new Set(breaks.filter((index) => isVerbatimAt(root, offset + index)));
  const groups = root.descendantsOfType("parenthesized_expression");
  const groupEnds = new Set(groups.map(({ endIndex }) => endIndex - 1 - offset));
  return { text, isValid: !root.hasError, holes, verbatimBreaks, groupEnds, placeOf: placesIn(text, pattern) };
}
