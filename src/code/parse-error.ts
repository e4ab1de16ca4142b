import type { Span } from "../text/line-map.ts";

/** A syntax error. It is not called `SyntaxError` because JavaScript has a class of that name. */
export interface ParseError extends Span {
  message: string;
}

/** Thrown when a parse passes its deadline, or needs a parser that no deadline can stop. */
export class ParseTimeout extends Error {}
