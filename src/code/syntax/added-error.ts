// Decides whether a change added a syntax error, so that errors the file already had are never reported.
//
// A quick parse says what it suspects, and only then is a slower check asked what is certain. An error that is only
// suspected is dropped if that check is exact, and is otherwise reported as one that the change "may" add.
//
// Both versions of the file are checked. An error in the new version counts as old if either of these is true:
// - It pairs with an old error: first by the text of its line, then by its line number, then by its distance from the
//   last line. Each old error pairs with at most one new error.
// - It lies outside the changed lines, in a span that did not parse before.
//
// Of the errors that remain, the first one at or after the change is reported, or failing that the first in the file.
import { countCharacters } from "../../text/characters.ts";
import { isCode, isData, languageOf } from "../languages.ts";
import { type Difference, differenceBetween, type ParseError, SourceLines } from "../parse/source-lines.ts";
import type { Checker, CheckOptions } from "./checker.ts";

export interface FileVersions {
  name: string;
  /** Empty for a new file. */
  before: string;
  after: string;
}

export interface SyntaxErrorReport {
  line: number;
  column: number;
  message: string;
  isCertain: boolean;
}

async function checkerFor({ name, before, after }: FileVersions, options: CheckOptions): Promise<Checker | undefined> {
  const language = languageOf(name, after);
  if (isData(language)) return (await import("./data-errors.ts")).dataChecker(name, language, before, options);
  return isCode(language) ? (await import("./code-errors.ts")).codeChecker(name, language, options) : undefined;
}

interface KeyedError extends ParseError {
  /** The ways to recognise the same error after a change. */
  keys: { text: string; fromTop: number; fromBottom: number };
}

function withKeys(errors: ParseError[], lines: SourceLines): KeyedError[] {
  return errors.map((error) => {
    const line = lines.lineAt(error.start);
    const text = lines.slice(lines.spanOfLine(line)).slice(0, 200).trim();
    return { ...error, keys: { text, fromTop: line, fromBottom: lines.lineCount - line } };
  });
}

/** Pairs new errors with older ones that have the same key, and returns the unpaired errors of both lists. */
function removePairs(
  errors: KeyedError[],
  older: KeyedError[],
  key: keyof KeyedError["keys"],
): [KeyedError[], KeyedError[]] {
  const olderByKey = Map.groupBy(older, ({ keys }) => keys[key]);
  return [errors.filter(({ keys }) => !olderByKey.get(keys[key])?.shift()), [...olderByKey.values()].flat()];
}

function addedErrors(
  errors: ParseError[],
  older: ParseError[],
  before: SourceLines,
  after: SourceLines,
  changed: Difference,
): ParseError[] {
  const [first, last] = [after.lineSpanAt(changed.start).start, after.lineSpanAt(changed.end).end];
  const shift = changed.end - changed.oldEnd;
  // In a span that never parsed, any change can make the parser guess differently and so move its errors.
  const isInOldError = ({ start }: ParseError): boolean => {
    const oldIndex = start < first ? start : start > last ? start - shift : undefined;
    return oldIndex !== undefined && older.some((old) => old.start < oldIndex && oldIndex < old.end);
  };
  let remaining: [KeyedError[], KeyedError[]] = [withKeys(errors, after), withKeys(older, before)];
  for (const key of ["text", "fromTop", "fromBottom"] as const) remaining = removePairs(...remaining, key);
  return remaining[0].filter((error) => !isInOldError(error));
}

function report(
  errors: ParseError[],
  isCertain: boolean,
  lines: SourceLines,
  changed: Difference,
): SyntaxErrorReport | undefined {
  const { text } = lines;
  const lineOfChange = lines.lineSpanAt(changed.start).start;
  const error = errors.find(({ start }) => start >= lineOfChange) ?? errors[0];
  if (!error) return undefined;
  // The parser may reject a whole class because of one bad line in it. The change is then the better place to report.
  const containsChange = error.start < lineOfChange && changed.start <= error.end;
  const at = Math.max(0, Math.min(containsChange ? changed.start : error.start, text.replace(/\r?\n$/, "").length));
  const column = countCharacters(text.slice(lines.lineSpanAt(at).start, at)) + 1;
  const message =
    containsChange && !isCertain ? `cannot parse the code from line ${lines.lineAt(error.start)} on` : error.message;
  return { line: lines.lineAt(at), column, message, isCertain };
}

export async function findAddedError(change: FileVersions & CheckOptions): Promise<SyntaxErrorReport | undefined> {
  const { before, after } = change;
  const checker = await checkerFor(change, change);
  const suspected = checker?.suspected(after) ?? [];
  // An empty file is not valid JSON, but that must not excuse an error in what is then written to it.
  const wasEmpty = before.trim() === "";
  if (!checker || suspected.length === 0 || (wasEmpty && after.trim() === "")) return undefined;
  const { errors: certain, isValid } = await checker.verdict(after);
  if (isValid) return undefined;

  const [oldLines, lines] = [new SourceLines(before), new SourceLines(after)];
  const changed = differenceBetween(before, after);
  const wasCertain = wasEmpty || certain.length === 0 ? [] : (await checker.verdict(before)).errors;
  if (certain.length > 0 && wasCertain.length === 0) return report(certain, true, lines, changed);
  // A certain check may stop at the first error, so mending that one shows the next. The quick parse must agree.
  const likely = addedErrors(suspected, wasEmpty ? [] : checker.suspected(before), oldLines, lines, changed);
  if (likely.length === 0) return undefined;
  return (
    report(addedErrors(certain, wasCertain, oldLines, lines, changed), true, lines, changed) ??
    report(likely, false, lines, changed)
  );
}
