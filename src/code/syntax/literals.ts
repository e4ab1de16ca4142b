// The comments and strings of the languages that have no exact parser: all that is needed to tell which brackets count.
import type { CountedLanguage } from "./second-opinion.ts";

/** A string or a block comment. */
export interface Literal {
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

export interface Lexicon {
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

export const LEXICONS: Record<CountedLanguage, Lexicon> = {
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
