// Tells the errors that a change added from those that a language server reported before it.
import { unpairedErrors } from "../code/syntax/added-error.ts";
import type { Finding } from "./findings.ts";

/** `before` and `after` are of the same file. Line numbers are no guide, as lines move. */
export function addedErrors(before: Finding[], after: Finding[]): Finding[] {
  return unpairedErrors(after, before, [
    ({ message, lineText }) => JSON.stringify([message, lineText]),
    // The message names something that has been renamed.
    ({ code, message, lineText, column }) => JSON.stringify([code ?? message, lineText, column]),
    // The line has been edited.
    ({ message }) => message,
  ]);
}
