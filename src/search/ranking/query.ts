// Turns the text of a query into what the ranking looks for.
import { firstCharacters, isAscii } from "../../text/characters.ts";
import { inField, prefixOf, stemOf, type TermField, termOf, wordsOf } from "../index/terms.ts";
import { escapeRegex } from "../pattern.ts";

export const MAX_WORDS = 32;
const MAX_CHARACTERS = 2000;
const MAX_NAMES = 4;
const MIN_ABBREVIATION = 3;

/** Words that shape a question and say nothing of its subject. */
const STOP_WORDS = new Set(
  `a about after an and are as at be been before between but by can could did do does for from had has have how i if in into is it
  its like of on onto or our should so than that the their them then there these this those to use used using via was we were what
  when where whether which while who why will with would you`.split(/\s+/),
);

const KEYWORD = "(?:class|struct|def|func|function|fn|type|interface|enum|trait) ";
/** `name`, `name()`, `Owner.name`, `a::Owner::name` or `class Name`. It captures the owner and the name. */
const NAME_QUERY = new RegExp(
  String.raw`^(?:${KEYWORD})?(?:([\w$]+)(?:\.|::|#|->))*([\p{L}_$][\p{L}\p{N}_$]{0,99})(?:\(\)?)?$`,
  "u",
);

/** How much a form counts, beside the word as it was typed. */
const WEIGHT = { word: 1, joined: 1, abbreviation: 0.6, agent: 0.7 };

export interface QueryTerm {
  term: number;
  stem: string;
  field: TermField;
  weight: number;
  /** The words that the term stands for, by number. Neighbours that are joined stand for two. */
  words: number[];
}

export interface Query {
  /** As typed, with single spaces, and cut if it is very long. */
  text: string;
  isOneWord: boolean;
  /** It is one word of several parts, such as `loadUser` or `src/lib`, and a result must hold all of it. */
  isCompound: boolean;
  /** A regex for the query as a whole, in any case. */
  phrase: string;
  /** The identifiers whose declarations are looked for. */
  names: string[];
  /** The query asks for one declaration: `name`, `Class.method` or `class Name`. */
  isName: boolean;
  /** For `Class.method`, the class. */
  owner?: string;
  /** The stems of the words that count. */
  words: string[];
  terms: QueryTerm[];
  /** There were more words than are used. */
  isCut: boolean;
}

function queryTermsOf(parts: string[], words: string[]): QueryTerm[] {
  const terms = new Map<number, QueryTerm>();
  const add = (form: string, weight: number, fields: TermField[], ...standsFor: string[]): void => {
    const stem = stemOf(form);
    const numbers = standsFor.map((part) => words.indexOf(stemOf(part))).filter((number) => number >= 0);
    for (const field of numbers.length > 0 ? fields : []) {
      const term = inField(termOf(stem), field);
      if (weight > (terms.get(term)?.weight ?? 0)) terms.set(term, { term, stem, field, weight, words: numbers });
    }
  };
  for (const part of parts) add(part, WEIGHT.word, ["text", "name", "folder"], part);
  for (const [at, part] of parts.entries()) {
    const next = parts[at + 1];
    if (next && !STOP_WORDS.has(part) && !STOP_WORDS.has(next) && isAscii(part + next))
      add(part + next, WEIGHT.joined, ["text", "name", "folder"], part, next);
    // Files are named `config` for configuration, and `parser` for parsing.
    for (let length = MIN_ABBREVIATION; length < part.length; length++) {
      add(part.slice(0, length), WEIGHT.abbreviation, ["name", "folder"], part);
    }
    const root = part.replace(/(ing|ed|ion|es?|s)$/, "");
    for (const ending of ["er", "or"]) add(root + ending, WEIGHT.agent, ["name", "folder"], part);
  }
  return [...terms.values()];
}

/**
 * A regex for a text in any style of naming: `load_user` and "load user" both find `loadUser`. Each style is spelt out,
 * because the index narrows the files by runs of literal text.
 */
export function anyStyle(text: string): string {
  const pieces = text.split(/ |(?<=[a-z\d])(?:_|(?=[A-Z]))(?=[A-Za-z])/).map(escapeRegex);
  const spaced = text.split(" ").length === 2 ? escapeRegex(text).replace(" ", "[ \\t]+") : escapeRegex(text);
  return [...new Set([spaced, pieces.join(""), pieces.join("_")])].join("|");
}

/** The words of a sentence that are written as code: `loadUser`, `load_user`, `load()` or in backticks. */
function codeWordsIn(text: string): string[] {
  const words = [...text.matchAll(/(`?)([A-Za-z_$][\w$]{2,99})(\(?)/g)];
  const names = words.filter(
    ([, tick, word = "", call]) => tick || call || /[a-z]{2}[A-Z]|[A-Z]{2}[a-z]{2}|\w_\w/.test(word),
  );
  return [...new Set(names.map(([, , word]) => word as string))].slice(0, MAX_NAMES);
}

export function parseQuery(typed: string): Query {
  const whole = typed.trim().replace(/\s+/g, " ");
  const text = firstCharacters(whole, MAX_CHARACTERS);
  const isOneWord = !text.includes(" ");
  const all = wordsOf(text).flat();
  const parts = all.slice(0, 2 * MAX_WORDS);
  const long = parts.filter((part) => part.length > 1);
  const telling = isOneWord ? long : long.filter((part) => !STOP_WORDS.has(part));
  const distinct = [...new Set((telling.length > 0 ? telling : long).map(stemOf))];
  const words = distinct.slice(0, MAX_WORDS);
  const [, owner, name] = NAME_QUERY.exec(text) ?? [];
  return {
    text,
    isOneWord,
    // A question in Chinese has no spaces either.
    isCompound: isOneWord && all.length > 1 && isAscii(text),
    phrase: anyStyle(text),
    names: name ? [name] : codeWordsIn(text),
    isName: name !== undefined,
    owner,
    words,
    terms: queryTermsOf(parts, words),
    isCut: text !== whole || all.length > parts.length || distinct.length > words.length,
  };
}

/** A regex that matches, in any case, every line that holds one of the terms, and some others. */
export function regexFor(terms: QueryTerm[]): string {
  // Outside ASCII, a word may be stored in another Unicode form, or change its length with its case.
  const sources = terms
    .filter(({ field }) => field === "text")
    .map(({ stem }) => (isAscii(stem) ? prefixOf(stem) : "(?-i:[^\\x00-\\x7f])"));
  return [...new Set(sources)].join("|");
}

/** The part of a name's words that are in the query. */
export function coverageOf(name: string, { terms }: Query): number {
  const parts = wordsOf(name).flat();
  const isAsked = (part: string): boolean => {
    const wanted = stemOf(part);
    return terms.some(({ stem }) => stem === wanted);
  };
  return isAsked(parts.join("")) ? 1 : parts.filter(isAsked).length / Math.max(1, parts.length);
}
