// Finds the syntax errors in JSON, YAML and TOML. Their parsers are exact, except on a template.
import { errorsOf, formatOf, readDataFile } from "../data/format.ts";
import type { DataLanguage } from "../languages.ts";
import { type ParseError, ParseTimeout } from "../parse/source-lines.ts";
import type { Checker, CheckOptions } from "./checker.ts";

/** No deadline can stop the YAML and TOML parsers, so the server gives them only what they read in a few milliseconds. */
const MAX_SERVER_LENGTH = 16 * 1024;

export async function dataChecker(
  name: string,
  language: DataLanguage,
  before: string,
  { isInServer }: CheckOptions,
): Promise<Checker> {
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
