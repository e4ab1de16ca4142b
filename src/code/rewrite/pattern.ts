// A syntax pattern and what it finds. The server loads this, so it must not import a parser.
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import { listed } from "../../text/wording.ts";
import type { FileMatches } from "../symbols/occurrences.ts";

/**
 * Why a match cannot be rewritten: the replacement has no place for its `code` or a `comment`, or would not read as meant
 * in its `context`; or the `grammar` misreads it.
 */
export type Obstacle = "code" | "comment" | "context" | "grammar";

export interface LeftAlone {
  line: number;
  obstacle: Obstacle;
}

export interface SyntaxMatches extends FileMatches<Replacement> {
  leftAlone?: LeftAlone[];
  /** How many matches were left out because they are inside another. */
  nested: number;
  /** Why the pattern is not valid in this file's language, so that nothing was looked for. */
  patternError?: string;
}

/** `$A` stands for one node, and `$$$A` for any number of them. */
export const METAVARIABLE = /\$\$\$(?:[A-Z_][A-Z\d_]*)?|\$\$?[A-Z_][A-Z\d_]*/g;

/** The words that every match of a syntax pattern holds, longest first. A text search for one narrows the files. */
export function wordsOfPattern(pattern: string): string[] {
  const words = pattern.replace(METAVARIABLE, " ").match(/[\p{L}\p{N}_]+/gu) ?? [];
  return words.sort((a, b) => b.length - a.length);
}

/** Refuses a pattern that is wrong in any language, and a replacement that uses what the pattern does not capture. */
export function checkSyntaxPattern(pattern: string, replacement: string): void {
  if (pattern.replace(METAVARIABLE, "").trim() === "") {
    throw new ToolError("invalid_arguments", "The pattern would match all code. Give it some, as in log($A, $$$REST).");
  }
  const nameOf = (metavariable: string): string => metavariable.replaceAll("$", "");
  const captured = [...new Set(pattern.match(METAVARIABLE))].filter((each) => /^[A-Z]/.test(nameOf(each)));
  const unknown = replacement
    .match(METAVARIABLE)
    ?.find((each) => !/^\$_./.test(each) && !captured.some((known) => nameOf(known) === nameOf(each)));
  if (!unknown) return;
  const known = captured.length > 0 ? `It captures ${listed(captured)}.` : "Name what to keep, as in $A or $$$REST.";
  throw new ToolError(
    "invalid_arguments",
    `The replacement has ${unknown}, which the pattern does not capture. ${known}`,
  );
}
