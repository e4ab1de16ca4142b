// Checks a search pattern, and turns it into ripgrep's flags.

import { ToolError } from "../errors.ts";
import { system } from "../platform/system.ts";

/** What to look for, in ripgrep's syntax. */
export interface Pattern {
  source: string;
  literal?: boolean;
  ignoreCase?: boolean;
  multiline?: boolean;
  word?: boolean;
  /** Whether `.` and classes such as `\s` leave out the CR of a CRLF, as a replacement needs. */
  keepsReturns?: boolean;
  /** Regexes that match as well, whatever `literal` and `word` say. */
  or?: string[];
}

/** The regex for the byte that marks a file as binary. */
export const NUL = "\\x00";
/** The pattern must fit on a command line together with a batch of files. */
const MAX_PATTERN_BYTES = system.maxArgumentBytes / 4;
const MENTIONS_RETURN = /\r|\\(?:r|[xuU]\{?0*[dD])/;

export function checkPattern(source: string, argument: string): void {
  if (Buffer.byteLength(source) > MAX_PATTERN_BYTES) {
    throw new ToolError(
      "invalid_arguments",
      `${argument} is over ${MAX_PATTERN_BYTES} bytes. Search for a part of it.`,
    );
  }
  if (source.includes("\0") || !source.isWellFormed()) {
    throw new ToolError("invalid_arguments", `${argument} holds a NUL or broken Unicode. Leave it out, or escape it.`);
  }
}

/** Whether ripgrep failed because it would not take the pattern. */
export function isRefusal(error: unknown): boolean {
  return error instanceof ToolError && error.code === "invalid_arguments";
}

/** A pattern that also matches wherever one of `regexes` does. */
export function withAlternatives(pattern: Pattern, ...regexes: string[]): Pattern {
  return { ...pattern, or: [...(pattern.or ?? []), ...regexes] };
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** Lines are shown without their endings, so `$` matches before a CRLF, unless the pattern deals with CR itself. */
function anchorsLineEnd({ source, literal }: Pattern): boolean {
  return !literal && source.replace(/\\.|\[[^\]]+]/gs, "").includes("$") && !MENTIONS_RETURN.test(source);
}

export function treatsCrlfAsNewline(pattern: Pattern): boolean {
  return pattern.keepsReturns ? !MENTIONS_RETURN.test(pattern.source) : anchorsLineEnd(pattern);
}

export function patternFlags(pattern: Pattern): string[] {
  const { source, literal, word, or = [] } = pattern;
  const isAlone = or.length === 0;
  const switches = {
    "--fixed-strings": literal && isAlone,
    "--ignore-case": pattern.ignoreCase,
    "--multiline": pattern.multiline,
    "--word-regexp": word && isAlone,
    "--crlf": treatsCrlfAsNewline(pattern),
  };
  const regex = literal ? escapeRegex(source) : source;
  const sources = isAlone ? [source] : [word ? String.raw`\b{start-half}(?:${regex})\b{end-half}` : regex, ...or];
  return [
    ...Object.entries(switches).flatMap(([flag, on]) => (on ? [flag] : [])),
    ...sources.flatMap((each) => ["--regexp", each]),
  ];
}

/** Finds the files that may have a name in code. ripgrep's words do not hold signs such as `$`. */
export function wholeName(name: string): Pattern {
  return { source: name, literal: true, word: /^\w+$/.test(name) };
}
