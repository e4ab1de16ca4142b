// Tells the errors that a change added from those that were there before it.
import type { Finding } from "./findings.ts";

/** Ways in which an error can be the same as an earlier one, surest first. Line numbers are no guide, as lines move. */
const LIKENESSES: ((error: Finding) => unknown[])[] = [
  ({ message, lineText }) => [message, lineText],
  // The message names something that has been renamed.
  ({ code, message, lineText, column }) => [code ?? message, lineText, column],
  // The line has been edited.
  ({ message }) => [message],
];

/** Each error of `before` accounts for one of `after`, which are of the same file. Returns the rest. */
export function addedErrors(before: Finding[], after: Finding[]): Finding[] {
  let [old, added] = [before, after];
  for (const likeness of LIKENESSES) {
    const keyOf = (error: Finding): string => JSON.stringify(likeness(error));
    const unmatched = Map.groupBy(old, keyOf);
    added = added.filter((error) => !unmatched.get(keyOf(error))?.pop());
    old = [...unmatched.values()].flat();
  }
  return added;
}
