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
import type { Span } from "../../text/line-map.ts";
import { errorsOf, formatOf, readDataFile } from "../data/format.ts";
import { type DataLanguage, isCode, isData, languageOf } from "../languages.ts";
import { differenceBetween, type ParseError, ParseTimeout, SourceLines } from "../parse/source-lines.ts";

export interface SyntaxCheck {
  name: string;
  /** Empty for a new file. */
  before: string;
  after: string;
  maxMs: number;
  /** A check that would hold up the server throws `ParseTimeout`, and is run again in a child process. */
  isInServer?: boolean;
}

export interface SyntaxErrorReport {
  line: number;
  column: number;
  message: string;
  isCertain: boolean;
}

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

/** No deadline can stop the YAML and TOML parsers, so the server gives them only what they read in a few milliseconds. */
const MAX_SERVER_LENGTH = 16 * 1024;

/** The parsers of JSON, YAML and TOML are exact, except on a template. */
async function dataChecker(language: DataLanguage, { name, before, isInServer }: SyntaxCheck): Promise<Checker> {
  if (language === "JSON") {
    const { isRelaxedJson, jsonErrors } = await import("../data/json.ts");
    const suspected = (text: string): ParseError[] =>
      jsonErrors(text, false).length > 0 ? jsonErrors(text, isRelaxedJson(name, before)) : [];
    return { suspected, verdict: (text) => ({ errors: suspected(text) }) };
  }
  const format = await formatOf(language);
  return {
    suspected(text) {
      if (isInServer && Math.max(text.length, before.length) > MAX_SERVER_LENGTH) throw new ParseTimeout();
      return errorsOf(readDataFile(format, text));
    },
    verdict(text) {
      const file = readDataFile(format, text);
      return { errors: file.isTemplate ? [] : errorsOf(file) };
    },
  };
}

async function checkerFor(change: SyntaxCheck): Promise<Checker | undefined> {
  const language = languageOf(change.name, change.after);
  if (isData(language)) return dataChecker(language, change);
  return isCode(language) ? (await import("./code-errors.ts")).codeChecker(language, change) : undefined;
}

/**
 * Returns the `errors` that pair with none of the `older` ones. Each likeness is a way to recognise an error after a
 * change, and the surest comes first. An old error pairs with at most one new error.
 */
export function unpairedErrors<Found>(
  errors: Found[],
  older: Found[],
  likenesses: ((error: Found) => unknown)[],
): Found[] {
  for (const likeness of likenesses) {
    const waiting = Map.groupBy(older, likeness);
    errors = errors.filter((error) => !waiting.get(likeness(error))?.shift());
    older = [...waiting.values()].flat();
  }
  return errors;
}

interface Versions {
  oldLines: SourceLines;
  lines: SourceLines;
  /** The span of the new text that differs from the old. */
  changed: Span;
}

function newSyntaxErrors(
  errors: ParseError[],
  older: ParseError[],
  { oldLines, lines, changed }: Versions,
): ParseError[] {
  const placed = (error: ParseError, map: SourceLines) => ({ ...error, map, line: map.lineAt(error.start) });
  const unpaired = unpairedErrors(
    errors.map((error) => placed(error, lines)),
    older.map((error) => placed(error, oldLines)),
    [
      ({ map, line }) => map.slice(map.spanOfLine(line)).slice(0, 200).trim(),
      ({ line }) => line,
      ({ map, line }) => map.lineCount - line,
    ],
  );
  const [first, last] = [lines.lineSpanAt(changed.start).start, lines.lineSpanAt(changed.end).end];
  const growth = lines.text.length - oldLines.text.length;
  // In a span that never parsed, any change can make the parser guess differently and so move its errors.
  const isInOldError = ({ start }: ParseError): boolean => {
    const oldIndex = start < first ? start : start > last ? start - growth : undefined;
    return oldIndex !== undefined && older.some((old) => old.start < oldIndex && oldIndex < old.end);
  };
  return unpaired.filter((error) => !isInOldError(error));
}

function reportOn(
  errors: ParseError[],
  isCertain: boolean,
  { lines, changed }: Versions,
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

export async function findAddedError(change: SyntaxCheck): Promise<SyntaxErrorReport | undefined> {
  const { before, after } = change;
  const checker = await checkerFor(change);
  const suspected = checker?.suspected(after) ?? [];
  // An empty file is not valid JSON, but that must not excuse an error in what is then written to it.
  const wasEmpty = before.trim() === "";
  if (!checker || suspected.length === 0 || (wasEmpty && after.trim() === "")) return undefined;
  const { errors: certain, isValid } = await checker.verdict(after);
  if (isValid) return undefined;

  const { start, text } = differenceBetween(before, after);
  const changed = { start, end: start + text.length };
  const versions = { oldLines: new SourceLines(before), lines: new SourceLines(after), changed };
  const wasCertain = wasEmpty || certain.length === 0 ? [] : (await checker.verdict(before)).errors;
  if (certain.length > 0 && wasCertain.length === 0) return reportOn(certain, true, versions);
  // A certain check may stop at the first error, so mending that one shows the next. The quick parse must agree.
  const likely = newSyntaxErrors(suspected, wasEmpty ? [] : checker.suspected(before), versions);
  if (likely.length === 0) return undefined;
  return reportOn(newSyntaxErrors(certain, wasCertain, versions), true, versions) ?? reportOn(likely, false, versions);
}
