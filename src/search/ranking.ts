// What makes one hit of search_local better than another.
import { basename } from "node:path";
import { escapeRegex } from "./pattern.ts";
import type { Row } from "./rows.ts";

export interface Query {
  /** As typed, with single spaces. */
  phrase: string;
  /** Distinct, in lower case, longest first. */
  words: string[];
}

/** No sum of the bonuses below lifts a hit over one of a higher kind. */
export const KIND = {
  wholeName: 5000,
  definition: 4000,
  phrase: 3000,
  joinedDefinition: 2000,
  wordsApart: 1000,
  name: 0,
} as const;

/** Also what bounds the backtracking in `definitionTest`. */
export const LONGEST_DECLARATION = 300;

const KEYWORDS =
  "class|struct|enum|union|interface|trait|type|typedef|record|object|module|namespace|protocol|" +
  "function|func|fun|fn|def|define|sub|macro_rules!|const|let|var|val|static";
const NAME = "[a-z0-9_$]*";
const TYPE = String.raw`[a-z_][a-z0-9_:<>,.\[\]]*[ *&]+`;
const MODIFIERS = "public|private|protected|internal|static|async|override|readonly|get|set";
const COMMENT = /^\s*(\/\/|\/?\*|#(?!\s*define)|--|;|<!--)/;
const STATEMENT = /^\s*(return|else|if|for|while|switch|case|await|yield|throw|new|go|defer|import|from|assert)\b/;
const SIDELINE =
  /(^|\/)(tests?|testdata|__tests__|spec|fixtures?|examples?|vendor|third_party|node_modules|dist|build)\/|[._-](test|spec|min|pb|generated)\.|(^|\/)test_|[.-]lock\b/i;
const PROSE = /\.(md|mdx|rst|txt|adoc|html?|json|log)$/i;

export function parseQuery(text: string): Query {
  const words = text.trim().split(/\s+/);
  const distinct = [...new Set(words.map((word) => word.toLowerCase()))];
  return { phrase: words.join(" "), words: distinct.sort((a, b) => b.length - a.length) };
}

export function phraseSource({ phrase }: Query): string {
  return phrase.split(" ").map(escapeRegex).join("[ \\t]+");
}

/** Lines that look like the declaration of a name holding `name`, in the common languages. JavaScript reads it too. */
export function definitionSource(name: string): string {
  const declared = `${NAME}${name}${NAME}`;
  const forms = [
    // class Name, func (r *T) Name, def self.name, #define NAME
    String.raw`(?:^|[ \t#(])(?:${KEYWORDS})[ \t*]+(?:mut |self\.|\([^()]*\) *)?${declared}(?:[ \t]*[({<=:;\[,]|[ \t]+[^ \t*]|[ \t\r]*$)`,
    // int *name(void) {, and any method that opens its body
    String.raw`^(?:${TYPE})+(?:[a-z0-9_]+::)*${declared} *\([^;]*$`,
    String.raw`^[ \t]*(?:${TYPE})*${declared}(?:<[^()]*>)?\([^;"'()]*\)[^;=()]*\{`,
    String.raw`^[ \t]*(?:(?:${MODIFIERS}) +)+(?:${TYPE})*${declared} *[(<=:;{]`,
    // NAME = 1 at the top level, and name: function or name = (a) =>
    `^${declared} *(?::[^=]*)?=[^=]`,
    String.raw`^[ \t]*${declared} *[:=] *(?:async *)?(?:function|\([^()]*\)[^()]*=>)`,
    // The query is itself the start of a declaration.
    String.raw`^[ \t]*(?:[a-z]+ +)*${name}`,
  ];
  const startsWithKeyword = new RegExp(`^(${KEYWORDS})\\[`, "i").test(name);
  return (startsWithKeyword ? forms.slice(-1) : forms.slice(0, -1)).join("|");
}

export function definitionTest(name: string): (row: Row) => boolean {
  if (name.length > LONGEST_DECLARATION) return () => false;
  const expression = new RegExp(definitionSource(name), "i");
  const isCode = ({ path, text }: Row): boolean => !COMMENT.test(text) && !/\.(txt|log)$/.test(path);
  return (row) => isCode(row) && !STATEMENT.test(row.text) && expression.test(row.text.slice(0, LONGEST_DECLARATION));
}

/** Scores a line within its kind, from 0 to under 700. */
export function lineScorer({ phrase, words }: Query): (row: Row) => number {
  const whole = new RegExp(`(?<![\\w$])${escapeRegex(phrase)}(?![\\w$])`, "i");
  return ({ text }) => {
    const lower = text.toLowerCase();
    const share = words.filter((word) => lower.includes(word)).length / words.length;
    const exact = (whole.test(text) ? 200 : 0) + (text.includes(phrase) ? 60 : 0);
    return 400 * share + exact + (COMMENT.test(text) ? 0 : 20);
  };
}

/** Scores a file by its path from the root, from 0 to under 200. */
export function pathScore(relative: string, { words }: Query): number {
  const name = basename(relative).toLowerCase();
  const named = words.filter((word) => name.includes(word)).length / words.length;
  const central = (SIDELINE.test(relative) ? 0 : 50) + (PROSE.test(relative) ? 0 : 30);
  return 40 * named + central + Math.max(0, 10 - relative.split("/").length);
}

/**
 * The kind of hit that a path is by itself, if any: it has every word, and one of them reaches into its name or is
 * plainly a path. A word such as `src` alone would bring up every file under it.
 */
export function nameKind(relative: string, { phrase, words }: Query): number | undefined {
  const path = `/${relative.toLowerCase()}`;
  if (!words.every((word) => path.includes(word))) return undefined;
  if (path.endsWith(`/${phrase.toLowerCase()}`) && /[./]/.test(phrase)) return KIND.wholeName;
  const nameAt = path.lastIndexOf("/") + 1;
  return words.some((word) => word.includes("/") || path.lastIndexOf(word) + word.length > nameAt)
    ? KIND.name
    : undefined;
}
