// Pairs up brackets and quotes. In a language with no exact parser, one that has no partner is the only certain error.
import { LineMap } from "../../text/line-map.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { blank, type ParseError } from "../parse/source-lines.ts";
import type { CountedLanguage, Opinion } from "./second-opinion.ts";

/** A string or a block comment. */
interface Literal {
  open: RegExp;
  /** Gives the text that closes it from the text that opened it. By default that is the opener's quotes. */
  close?: (opener: string) => string;
  /** What to step over inside it. */
  escape?: RegExp;
  /** What starts code inside it. This ends in a bracket, and the code runs to that bracket's partner. */
  interpolation?: RegExp;
  isMultiline?: boolean;
  nests?: boolean;
}

interface Lexicon {
  /** Tokens that are passed over whole, such as line comments. */
  skipped: RegExp[];
  /** Where two open at the same place, the first wins. */
  literals: Literal[];
}

const BACKSLASH = /\\(?:\r\n|[\s\S])/;
const LINE_COMMENT = /\/\/.*/;
const COMMENT: Literal = { open: /\/\*/, close: () => "*/", isMultiline: true };
const NESTING_COMMENT: Literal = { ...COMMENT, nests: true };
const STRING: Literal = { open: /"/, escape: BACKSLASH };
const QUOTED: Literal = { open: /["']/, escape: BACKSLASH };
const TEXT_BLOCK: Literal = { open: /"""/, escape: BACKSLASH, isMultiline: true };
/** Quotes just before the last three are part of the text. */
const RAW_BLOCK: Literal = { open: /"""/, escape: /"(?=""")/, isMultiline: true };
/** For languages in which a lone `'` is valid too. */
const CHARACTER = /'(?:\\.[^'\n]*|[^'\\\n]|[\ud800-\udbff].)'/;
const BACKTICKED_NAME = /`[^`\n]*`/;
/** `#"…"#` and the like. */
const withHashes = (opener: string): string => [...opener.replace(/[a-z]/g, "")].reverse().join("");

const C: Lexicon = {
  skipped: [
    /\/\/(?:.*\\\r?\n)*.*/,
    // A macro's brackets need not pair up.
    /^[ \t]*#(?:\/\*[\s\S]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|\\\r?\n|.)*/,
    // 1'000
    /\b\d[\w.]*(?:'\w[\w.]*)+/,
  ],
  literals: [
    COMMENT,
    {
      open: /\b(?:u8|[uUL])?R"[^(\s]{0,16}\(/,
      close: (opener) => `)${opener.slice(opener.indexOf('"') + 1, -1)}"`,
      isMultiline: true,
    },
    QUOTED,
  ],
};

const SIGIL_CLOSERS: Record<string, string> = { "(": ")", "[": "]", "{": "}", "<": ">" };
const ELIXIR_STRING: Literal = {
  open: /(?:~[a-z])?(?:"""|'''|["'])|~[a-z][/|([{<]/,
  close: (opener) => SIGIL_CLOSERS[opener.slice(-1)] ?? opener.replace(/^~\w+/, ""),
  escape: BACKSLASH,
  interpolation: /#\{/,
  isMultiline: true,
};

/** Each language's comments and strings: all that is needed to tell which brackets count. */
const LEXICONS: Record<CountedLanguage, Lexicon> = {
  C,
  "C++": C,
  "Objective-C": C,
  "C#": {
    skipped: [LINE_COMMENT, /^[ \t]*#.*/],
    literals: [
      COMMENT,
      { open: /"{3,}/, isMultiline: true },
      { open: /(?:\$@|@\$)"/, escape: /""|\{\{/, interpolation: /\{(?!\{)/, isMultiline: true },
      { open: /@"/, escape: /""/, isMultiline: true },
      { open: /\$"(?!"")/, escape: /\\.|\{\{/, interpolation: /\{(?!\{)/ },
      QUOTED,
    ],
  },
  Go: { skipped: [LINE_COMMENT], literals: [COMMENT, QUOTED, { open: /`/, close: () => "`", isMultiline: true }] },
  Java: { skipped: [LINE_COMMENT], literals: [COMMENT, TEXT_BLOCK, QUOTED] },
  Rust: {
    skipped: [LINE_COMMENT, CHARACTER],
    literals: [
      NESTING_COMMENT,
      { open: /\b[bc]?r#*"/, close: withHashes, isMultiline: true },
      { ...STRING, isMultiline: true },
    ],
  },
  Kotlin: {
    skipped: [LINE_COMMENT, CHARACTER, BACKTICKED_NAME],
    literals: [
      NESTING_COMMENT,
      { ...RAW_BLOCK, open: /\$\$"""/ },
      { ...RAW_BLOCK, interpolation: /\$\{/ },
      { ...STRING, open: /\$\$"/ },
      { ...STRING, interpolation: /\$\{/ },
    ],
  },
  Swift: {
    // The last is a regex, where no division can stand.
    skipped: [LINE_COMMENT, BACKTICKED_NAME, /(?<=[=(,:] ?)\/(?![\s*,)])(?:\\.|[^/\\\n])+\//],
    literals: [
      NESTING_COMMENT,
      { open: /#+(?:"""(?=\s)|["/])/, close: withHashes, isMultiline: true },
      { ...TEXT_BLOCK, interpolation: /\\\(/ },
      { ...STRING, interpolation: /\\\(/ },
    ],
  },
  Scala: {
    skipped: [LINE_COMMENT, CHARACTER, BACKTICKED_NAME],
    literals: [
      NESTING_COMMENT,
      { ...RAW_BLOCK, open: /(?<=\w)"""/, escape: /\$\$|"(?=""")/, interpolation: /\$\{/ },
      RAW_BLOCK,
      { open: /(?<=\w)"/, escape: /\\["\\]|\$[$"]/, interpolation: /\$\{/ },
      STRING,
    ],
  },
  Elixir: {
    // The second is a character, such as `?(`.
    skipped: [/#.*/, /(?<![\w?!])\?(?:\\.|\S)/],
    literals: [
      { ...ELIXIR_STRING, open: /~[A-Z][A-Z\d]*(?:"""|'''|["'/|([{<])/, interpolation: undefined },
      ELIXIR_STRING,
    ],
  },
  Zig: { skipped: [LINE_COMMENT, /\\\\.*/], literals: [QUOTED] },
  HCL: {
    skipped: [LINE_COMMENT, /#.*/, /<<-?(?<marker>[\w-]+)\r?\n[\s\S]*?^[ \t]*\k<marker>[ \t]*\r?$/],
    literals: [COMMENT, { ...STRING, escape: /\\.|\$\$\{|%%\{/, interpolation: /[$%]\{/ }],
  },
  // Preprocessors allow `//` comments.
  CSS: { skipped: [BACKSLASH, /\burl\([^"'()\n]*\)/, /(?<!\S)\/\/.*/], literals: [COMMENT, QUOTED] },
};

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

function namedAlternatives(groups: Record<string, string | undefined>): RegExp {
  const named = Object.entries(groups).flatMap(([name, source]) => (source ? `(?<${name}>${source})` : []));
  return new RegExp(named.join("|"), "gm");
}

function tokensOfCode({ skipped, literals }: Lexicon): RegExp {
  const openers = Object.fromEntries(literals.map(({ open }, index) => [`literal${index}`, open.source]));
  return namedAlternatives({
    skip: skipped.map(({ source }) => source).join("|"),
    ...openers,
    open: "[([{]",
    close: "[)\\]}]",
  });
}

function tokensOfLiteral(literal: Literal, closer: string): RegExp {
  return namedAlternatives({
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
  const text = rewriteForParser(language, source.replace(DISABLED, blank));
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
