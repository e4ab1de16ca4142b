import { ToolError } from "../errors.ts";
import { ARGUMENT_BYTES } from "../platform/run-program.ts";

/** What to look for, in ripgrep's syntax. */
export interface Pattern {
  source: string;
  literal?: boolean;
  ignoreCase?: boolean;
  multiline?: boolean;
}

/** It must fit on a command line beside the files. */
const LONGEST_BYTES = ARGUMENT_BYTES / 4;
const MENTIONS_RETURN = /\r|\\(?:r|[xuU]\{?0*[dD])/;

export function checkPattern(source: string, argument: string): void {
  if (Buffer.byteLength(source) > LONGEST_BYTES) {
    throw new ToolError("invalid_arguments", `${argument} is over ${LONGEST_BYTES} bytes. Search for a part of it.`);
  }
  if (source.includes("\0") || !source.isWellFormed()) {
    throw new ToolError("invalid_arguments", `${argument} holds a NUL or broken Unicode. Leave it out, or escape it.`);
  }
}

export function escapeRegex(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&");
}

/** Lines are shown without their endings, so `$` matches before a CRLF, unless the pattern deals with CR itself. */
function anchorsLineEnd({ source, literal }: Pattern): boolean {
  return !literal && source.replace(/\\.|\[[^\]]+]/gs, "").includes("$") && !MENTIONS_RETURN.test(source);
}

export function patternFlags(pattern: Pattern): string[] {
  const switches = {
    "--fixed-strings": pattern.literal,
    "--ignore-case": pattern.ignoreCase,
    "--multiline": pattern.multiline,
    "--crlf": anchorsLineEnd(pattern),
  };
  return [...Object.entries(switches).flatMap(([flag, on]) => (on ? [flag] : [])), "--regexp", pattern.source];
}
