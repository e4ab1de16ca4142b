// Works out where a pattern could give a wrong answer because a file is not UTF-8. No encoding is guessed: the ASCII text
// that a match needs has the same bytes in all the legacy ones, and in UTF-16 once its NULs are left out.

import { isUtf8 } from "node:buffer";
import { isAscii } from "../text/characters.ts";
import { type Requirement, requirementOf } from "./index/required-text.ts";
import { escapeRegex, type Pattern } from "./pattern.ts";
import type { Search } from "./search.ts";

const TRAIL = String.raw`[\x80-\xbf]`;
/** In ripgrep's syntax: a character that is cut short, and any bytes that cannot be UTF-8. */
const CUT = String.raw`(?:[\xc2-\xf4]|[\xe0-\xf4]${TRAIL}|[\xf0-\xf4]${TRAIL}{2})`;
const INVALID = String.raw`(?:[\x80-\xc1\xf5-\xff]|\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|\xf0[\x80-\x8f]|\xf4[\x90-\xbf]|${CUT}(?:[^\x80-\xbf]|$))`;
const VALID = String.raw`(?u:[^\n])*`;
/** A regex that is plain text, perhaps between word boundaries. */
const PLAIN_REGEX = /^(\\b)?((?:\\[^\w<>]|[^\\.+*?()|[\]{}^$])+)(\\b)?$/;
/** Signs that Shift JIS, GBK and Big5 also use as the second byte of a character. */
const MAY_BE_SECOND_BYTE = /^[@[\\\]^`{|}~]/;

function asciiPartOf(requirement: Requirement): Requirement {
  if (typeof requirement === "string") return { all: requirement.split(/[^\0-\x7f]+/).filter(Boolean) };
  return "all" in requirement ? { all: requirement.all.map(asciiPartOf) } : { any: requirement.any.map(asciiPartOf) };
}

function meets(text: string, requirement: Requirement, anyCase: boolean): boolean {
  if (typeof requirement === "string") return text.includes(anyCase ? requirement.toLowerCase() : requirement);
  const test = (part: Requirement): boolean => meets(text, part, anyCase);
  return "all" in requirement ? requirement.all.every(test) : requirement.any.some(test);
}

/** Texts of which every match has at least one, as long as can be. */
function anchorsOf(requirement: Requirement): string[] {
  if (typeof requirement === "string") return [requirement];
  if ("any" in requirement) return requirement.any.flatMap(anchorsOf);
  const shortest = (texts: string[]): number => Math.min(...texts.map(({ length }) => length));
  return requirement.all.map(anchorsOf).reduce((best, each) => (shortest(each) >= shortest(best) ? each : best), [""]);
}

export class Misreading {
  /** The ASCII text that a match needs. */
  readonly needs: Requirement;
  /** False if the pattern gives the same answer however the bytes outside ASCII are read, or the caller has said how. */
  readonly isPossible: boolean;
  /** Whether it could also match where it should not, as a word boundary does in the middle of a word. */
  readonly mayMatchFalsely: boolean;
  readonly #anyCase: boolean;
  readonly #isMultiline: boolean;
  /** For plain ASCII text, which only the bytes beside it can put in doubt. */
  readonly #edges: RegExp | undefined;

  constructor(
    readonly pattern: Pattern,
    { selection: { encoding } }: Search,
  ) {
    const { source, literal, word, ignoreCase = false, multiline = false } = pattern;
    this.needs = asciiPartOf(requirementOf(pattern));
    this.#anyCase = ignoreCase || (!literal && /\(\?[a-zA-Z]*i/.test(source));
    this.#isMultiline = multiline;
    const [, before, escaped, after] = PLAIN_REGEX.exec(literal ? escapeRegex(source) : source) ?? [];
    const text = escaped?.replace(/\\(.)/gs, "$1");
    if (text && isAscii(text)) {
      const start = word || before || MAY_BE_SECOND_BYTE.test(text);
      const edges = [start && `[\x80-\xff]${escapeRegex(text)}`, (word || after) && `${escapeRegex(text)}[\x80-\xff]`];
      this.isPossible = !encoding && edges.some(Boolean);
      this.#edges = new RegExp(edges.filter(Boolean).join("|"), ignoreCase ? "i" : "");
    } else {
      const hasClass = /[.\\]|\[:?\^/.test(source.replace(/\\[^a-zA-Z<>]|\\[nrtAz]/g, ""));
      this.isPossible = !encoding && (!!word || hasClass || !isAscii(source));
    }
    this.mayMatchFalsely = !!(this.#edges || word) || /\\[bB<>]/.test(source);
  }

  /** A regex for ripgrep that matches every file for which `affects` is true, and few others. */
  get regex(): string {
    const anchors = [...new Set(anchorsOf(this.needs))];
    if (anchors.includes("")) return `(?-ui:^${VALID}${INVALID})`;
    const anchor = `(?${this.#anyCase ? "i" : ""}:${anchors.map(escapeRegex).join("|")})`;
    if (this.#isMultiline) return anchor;
    return String.raw`(?-ui:${anchor}${VALID}${INVALID}|^${VALID}(?:${INVALID}[^\n]*|${CUT})${anchor})`;
  }

  /** Whether text, with one character for each byte, has all that a match needs. */
  mayMatch(text: string): boolean {
    return meets(this.#anyCase ? text.toLowerCase() : text, this.needs, this.#anyCase);
  }

  /** Whether bytes that are not UTF-8 stand where they could change the answer. */
  affects(bytes: Buffer): boolean {
    const text = bytes.toString("latin1");
    return (this.#isMultiline ? [text] : text.split("\n")).some(
      (line) => (this.#edges?.test(line) ?? this.mayMatch(line)) && !isUtf8(Buffer.from(line, "latin1")),
    );
  }
}
