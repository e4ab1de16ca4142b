// Refuses an edit, or a replacement across files, as soon as it passes a limit, before its matches fill the memory.
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Replacement } from "./replacement.ts";

/** For one `replace_all`, and for all the items of `edits` together. */
export function checkSizeOfEdit(places: number, newCharacters: number): void {
  if (places <= LIMITS.replacements && newCharacters <= LIMITS.request_bytes) return;
  const limit = `${LIMITS.replacements} places or write ${sizeInWords(LIMITS.request_bytes)}`;
  throw new ToolError("too_large", `One call can change at most ${limit}. Use a longer old_str, or several calls.`);
}

export function replacementTooLarge(what: string): ToolError {
  return new ToolError("too_large", `The replacement would change over ${what}. Narrow it with path or glob.`);
}

export function checkPlaces(count: number): void {
  if (count > LIMITS.replacements) throw replacementTooLarge(`${LIMITS.replacements} places`);
}

/** Returns a function to call with each match as it is found. */
export function replacementLimiter(): (replacement: Replacement) => void {
  let [places, growth] = [0, 0];
  return ({ start, end, text }) => {
    checkPlaces(++places);
    growth += text.length - (end - start);
    if (growth > LIMITS.replaced_bytes) throw replacementTooLarge(sizeInWords(LIMITS.replaced_bytes));
  };
}
