// Notes for a pattern that found nothing and probably meant something else.
import { ToolError } from "../errors.ts";
import { quoted } from "../text/wording.ts";
import { matchingFiles } from "./candidates.ts";
import type { Pattern } from "./pattern.ts";
import type { Search } from "./search.ts";

/** Code such as `f(x)`, `a[0]` or `$name`, in a pattern with nothing that only a regex would have. */
const LOOKS_LIKE_CODE = /^(?!.*(?:\\|\.[*+]|\||\(\?)).*(?:\w[([]|\$[\w{(]|[\w ][+*?][\w +.])/s;
const LOOKS_LIKE_REGEX = /\.[*+]|\w\|\w|\\[bdsw.(|]|^\^|\$$/;

/** Yields each other way to read the pattern, with the note to give if that finds something. */
function* readingsOf(pattern: Pattern): Generator<[Pattern, note: string]> {
  const { source, literal } = pattern;
  for (const [form, name] of Object.entries({ NFC: "composed", NFD: "decomposed" })) {
    const other = source.normalize(form);
    if (other === source) continue;
    const escaped = other.replace(/[^\0-\x7f]/gu, (each) => `\\x{${each.codePointAt(0)?.toString(16)}}`);
    yield [
      { ...pattern, source: other },
      `It is there in Unicode's ${name} form (${form}). Search for the regex ${escaped}.`,
    ];
  }
  if (literal) {
    if (LOOKS_LIKE_REGEX.test(source))
      yield [{ ...pattern, literal: false }, "It matches as a regex. Leave out literal."];
    return;
  }
  if (LOOKS_LIKE_CODE.test(source))
    yield [{ ...pattern, literal: true }, "It matches as plain text: grep with literal: true."];
  if (/\\[+?]|\\\{\d|\\\(.*\\\)\\?[*+?{]/.test(source)) {
    const extended = source.replace(/\\(.)/gs, (whole, character) =>
      "+?{}()|".includes(character) ? character : whole,
    );
    yield [{ ...pattern, source: extended }, `Operators take no backslash here: ${quoted(extended)} matches.`];
  }
}

async function matchesAnywhere(search: Search, pattern: Pattern): Promise<boolean> {
  try {
    return (await matchingFiles(search, pattern)).length > 0;
  } catch (error) {
    // A guess need not be a valid regex.
    if (!(error instanceof ToolError && error.code === "invalid_arguments")) throw error;
    return false;
  }
}

export async function noteOtherReadings(search: Search, pattern: Pattern): Promise<void> {
  if (!pattern.literal && pattern.source.match(/\\./gs)?.includes("\\|")) {
    search.notes.push('\\| matches a literal bar. For "or", write | with no backslash.');
  }
  for (const [reading, note] of readingsOf(pattern)) {
    if (await matchesAnywhere(search, reading)) search.notes.push(note);
  }
}
