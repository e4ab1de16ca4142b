// Works out the text that a file must contain for a pattern to match in it. Syntax that is not understood here requires
// nothing, which makes the search slower but never wrong.
import type { Pattern } from "../pattern.ts";

/** A string is required in any ASCII letter case. */
export type Requirement = string | { all: Requirement[] } | { any: Requirement[] };

const NOTHING = "";
const ESCAPE = String.raw`\\(?:[pPxuU]\{[^}]*\}|[pP].|x..|u.{4}|U.{8}|.)`;
const CLASS = String.raw`\[(?:\^\]|\^(?!\])|\]|(?![\^\]]))(?:\\.|\[:\^?\w+:\]|[^\[\]\\])*\]`;
const FLAGS = String.raw`\(\?[a-zA-Z\-]*\)`;
const GROUP_START = String.raw`\((?:\?[a-zA-Z\-]*:|\?P?<\w+>)?`;
const REPEAT = String.raw`(?:[*+?]|\{[^}]*\})+`;
const TOKEN = new RegExp([ESCAPE, CLASS, FLAGS, GROUP_START, REPEAT, "."].join("|"), "gsu");
const MAX_NESTING = 100;

function isRepeat(token: string | undefined): token is string {
  return token !== undefined && /^[*+?{]/.test(token);
}

function opensGroup(token: string): boolean {
  return token.startsWith("(") && !token.endsWith(")");
}

/** The character that a token stands for, if it is just one. */
function literalOf(token: string, anyCase: boolean): string | undefined {
  const character = /^\\([!-/:;=?@[-`{-~ ])$/.exec(token)?.[1] ?? /^[^.^$\\]$/su.exec(token)?.[0];
  if (character === undefined || !anyCase || character < "\x80") return character;
  return character.toLowerCase() === character.toUpperCase() ? character : undefined;
}

function parseTokens(tokens: string[], anyCase: boolean): Requirement {
  let at = 0;
  const alternatives = (): Requirement => {
    const any = [sequence()];
    while (tokens[at] === "|") {
      at++;
      any.push(sequence());
    }
    return { any };
  };
  const sequence = (): Requirement => {
    const all: Requirement[] = [];
    let run = "";
    for (let token = tokens[at]; token && token !== "|" && token !== ")"; token = tokens[at]) {
      at++;
      const group = opensGroup(token) ? alternatives() : undefined;
      if (group) at++;
      const character = group || isRepeat(token) ? undefined : literalOf(token, anyCase);
      const repeat = isRepeat(tokens[at]) ? tokens[at++] : undefined;
      const required = repeat === undefined || /^(\+|\{[1-9][\d,]*})\??$/.test(repeat);
      if (required && group) all.push(group);
      if (required) run += character ?? "";
      if (character !== undefined && repeat === undefined) continue;
      all.push(run);
      run = "";
    }
    return { all: [...all, run].filter((part) => part !== NOTHING) };
  };
  const requirement = alternatives();
  return at === tokens.length ? requirement : NOTHING;
}

export function requirementOf({ source, literal, ignoreCase = false }: Pattern): Requirement {
  if (literal) {
    const cased = /(?![\0-\x7f])\p{Changes_When_Casemapped}/u;
    return ignoreCase ? { all: source.split(cased) } : source;
  }
  const tokens: string[] = source.match(TOKEN) ?? [];
  const flags = tokens.filter((token) => /^\(\?[a-zA-Z-]*[:)]$/.test(token)).join("");
  // Under `x`, spaces and comments are not text. A lone bracket starts a nested class.
  if (flags.includes("x") || tokens.includes("[") || tokens.filter(opensGroup).length > MAX_NESTING) return NOTHING;
  return parseTokens(tokens, ignoreCase || flags.includes("i"));
}
