// Pairs up brackets and quotes. In a language with no exact parser, one that has no partner is the only certain error.
import { LineMap } from "../../text/line-map.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { blank, type ParseError } from "../parse/source-lines.ts";
import { LEXICONS, type Lexicon, type Literal } from "./literals.ts";
import type { CountedLanguage, Opinion } from "./second-opinion.ts";

const PARTNERS: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
/** What `#if 0` hides need not be code. */
const DISABLED = /(?<=^[ \t]*#[ \t]*if 0\b.*\n)(?:(?![ \t]*#[ \t]*(?:if|el|endif)).*\r?\n)+/gm;
/** The rewriting for the grammar blanks every conditional but one that has no `#endif`. */
const UNENDED_CONDITIONAL = /^[ \t]*#[ \t]*if/;

/** A bracket, string or comment that has been opened. */
interface Opened {
  start: number;
  opener: string;
  closer: string;
  literal?: Literal;
  /** Finds the next token inside it. */
  tokens: RegExp;
}

function anyOf(groups: Record<string, string | undefined>): RegExp {
  const named = Object.entries(groups).flatMap(([name, source]) => (source ? `(?<${name}>${source})` : []));
  return new RegExp(named.join("|"), "gm");
}

function tokensOfCode({ skipped, literals }: Lexicon): RegExp {
  const openers = Object.fromEntries(literals.map(({ open }, index) => [`literal${index}`, open.source]));
  return anyOf({ skip: skipped.map(({ source }) => source).join("|"), ...openers, open: "[([{]", close: "[)\\]}]" });
}

function tokensOfLiteral(literal: Literal, closer: string): RegExp {
  return anyOf({
    open: literal.interpolation?.source,
    skip: literal.escape?.source,
    close: RegExp.escape(closer),
    nested: literal.nests ? literal.open.source : undefined,
    lineEnd: literal.isMultiline ? undefined : "\\n",
  });
}

function unpaired(text: string, opened: Opened | undefined, found: string, end: number): ParseError {
  if (!opened) return { start: end, end, message: `"${found}" closes nothing` };
  const lines = new LineMap(text);
  const { start, opener, literal } = opened;
  const name = literal ? `the ${opener === "/*" ? "comment" : "string"}` : `"${opener}"`;
  const fate = found.trim() ? `is closed by "${found}" at line ${lines.lineAt(end)}` : "is never closed";
  return { start, end, message: `${name} at line ${lines.lineAt(start)} ${fate}` };
}

export function pairBrackets(language: CountedLanguage, source: string): Opinion {
  const lexicon = LEXICONS[language];
  const text = rewriteForParser(language, source.includes("if 0") ? source.replace(DISABLED, blank) : source);
  const code = tokensOfCode(lexicon);
  const literalTokens = new Map<string, RegExp>();
  const closers = new Map<number, number>();
  const stack: Opened[] = [];
  for (let index = 0; ; ) {
    const top = stack.at(-1);
    const tokens = top?.tokens ?? code;
    tokens.lastIndex = index;
    const match = tokens.exec(text);
    if (!match) return top ? { error: unpaired(text, top, "", text.length) } : { closers };
    const { 0: token, index: start, groups = {} } = match;
    index = tokens.lastIndex;
    if (groups.skip) {
      if (!top?.literal && /^(C|Objective)/.test(language) && UNENDED_CONDITIONAL.test(token)) {
        return { error: { start, end: text.length, message: '"#if" has no "#endif"' } };
      }
    } else if (groups.open) {
      stack.push({ start, opener: token, closer: PARTNERS[token.slice(-1)] as string, tokens: code });
    } else if (groups.nested) {
      stack.push({ ...(top as Opened), start });
    } else if (groups.close || groups.lineEnd) {
      if (top?.closer !== token) return { error: unpaired(text, top, token, start) };
      closers.set(top.start, start);
      stack.pop();
    } else {
      const kind = lexicon.literals.findIndex((_, each) => groups[`literal${each}`]);
      const literal = lexicon.literals[kind] as Literal;
      const closer = literal.close?.(token) ?? token.replace(/^[^"']+/, "");
      const inside = literalTokens.getOrInsertComputed(kind + closer, () => tokensOfLiteral(literal, closer));
      stack.push({ start, opener: token, closer, literal, tokens: inside });
    }
  }
}
