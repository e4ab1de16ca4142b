// Notices new text that was probably copied from a read with its marks or line numbers. Real text can look like that,
// so it is written as given, with a note.

/** Only this many lines are looked at, so that a long text need not be split. */
export const SAMPLE_LINES = 200;

/** A regex such as `^a$` and a formula such as `$a$` end in a dollar of their own. */
function endsInMark(line: string): boolean {
  return line.endsWith("$") && !/\^(?![IM@])|^[^$]*\$[^$]*\$$/.test(line);
}

function hasMarks(text: string): boolean {
  const lines = text.split(/\r?\n/, SAMPLE_LINES);
  if (lines.some((line) => /^(\d+\t)? *\^I|\^M\$$/.test(line))) return true;
  // What follows the last line break may be the start of a line, which has no mark.
  const whole = lines.slice(0, -1);
  return whole.every((line) => line.endsWith("$")) && whole.some(endsInMark);
}

function hasLineNumbers(text: string): boolean {
  const numbers = text
    .trimEnd()
    .split(/\r?\n/, SAMPLE_LINES)
    .map((line) => Number(/^ *(\d+)(\t|$)/.exec(line)?.[1]));
  return (
    numbers.length > 1 && text.includes("\t") && numbers.every((each, index) => each === (numbers[0] ?? 0) + index)
  );
}

/** `around` is the text that `text` replaces or joins. What looks the same there is the file's own way. */
export function displayMarkNotes(text: string, around = ""): string[] {
  const slip = "It was written as given; if that was a slip, write it again without them.";
  const hasNulMark = text.includes("^@") && around.includes("\0");
  if (hasNulMark || (hasMarks(text) && !hasMarks(around))) {
    return [
      `The new text seems to hold a read's display marks (^I for a tab, ^@ for a NUL, $ for a line end). ${slip}`,
    ];
  }
  if (!hasLineNumbers(text) || /^ *\d+\t/.test(around)) return [];
  return [`Each line starts with its number and a tab, as in a read. ${slip}`];
}
