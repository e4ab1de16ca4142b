// Patterns for lines that may declare a name. They only choose which files to parse when a name is in too many to
// parse them all; the parser decides what is a definition.
import { escapeRegex, type Pattern } from "../pattern.ts";
import { declarationRegex } from "../ranking/declarations.ts";

/** This leaves out fields, local variables and names that are only exported again. */
const MIN_STRENGTH = 0.6;
/** The words before a name, such as its type. */
const WORDS = String.raw`(?:[\w<>\[\],.?*&:@]+[ \t]+)*[*&]*`;

/** The likely lines, and then the unlikely ones, which are worth parsing only if the first have no definition. */
export function declaringLines(own: string): Pattern[] {
  const name = escapeRegex(own) + (/\w$/.test(own) ? String.raw`\b` : "");
  // A miss costs more here than in ranking, so these add `extern "C" fn name`, and `name(void) {}` on one line.
  const rarer = String.raw`\b(?:fn|mod|namespace|type) ${name}|^${WORDS}${name}\(.*\) *\{`;
  const unlikely = String.raw`(?-u)^[ \t]*${WORDS}${name}(?:[ \t]*(?:[=:,;(\[]|$)|[ \t]+[\w*\[])`;
  return [{ source: `${declarationRegex(escapeRegex(own), MIN_STRENGTH)}|${rarer}` }, { source: unlikely }];
}
