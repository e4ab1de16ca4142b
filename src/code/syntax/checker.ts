import type { ParseError } from "../parse/source-lines.ts";

/** Finds the syntax errors in versions of one file. */
export interface Checker {
  /** What a quick parse rejects, which may include valid code. */
  suspected(text: string): ParseError[];
  verdict(text: string): Verdict | Promise<Verdict>;
}

export interface Verdict {
  /** Errors that are beyond doubt. A check may stop at the first. */
  errors: ParseError[];
  /** Whether the text is known to have no error at all. */
  isValid?: boolean;
}

/** A check that would hold up the server throws `ParseTimeout`, and is run again in a child process. */
export interface CheckOptions {
  maxMs: number;
  isInServer?: boolean;
}
