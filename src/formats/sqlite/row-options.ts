// Parses the options after a table's name, such as `?limit=50&where=age>30`.
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";

const FORMS =
  "f.db, f.db:table, f.db:table:KEY, f.db:table?limit=50&offset=100&where=…&order=col:desc or f.db?q=SELECT …";

export interface RowOptions {
  limit: number;
  offset: number;
  where?: string;
  order?: string;
}

const DEFAULT_ROWS = 100;
const OPTION_NAMES = ["limit", "offset", "where", "order"];

export function badSelector(problem: string): ToolError {
  return new ToolError("invalid_arguments", `${problem} A database is read as ${FORMS}`);
}

/**
 * SQL is taken as typed, so `%` and `+` need no escaping. A value is decoded only if it has no whitespace and looks
 * URL-encoded.
 */
export function decodeIfUrlEncoded(value: string): string {
  const outsideStrings = value.replace(/'[^']*'/g, "''");
  if (/\s/.test(value) || !/%(2[0-9a-f]|3[a-f])|^(select|with)\+/i.test(outsideStrings)) return value;
  try {
    return decodeURIComponent(value.replaceAll("+", " "));
  } catch {
    return value;
  }
}

/** Splits at each `&name=` that is not inside an SQL string or a quoted name. */
function splitOptions(query: string): string[] {
  const starts = [...query.matchAll(/'[^']*'|"[^"]*"|&(?=[a-z]\w*=|$)/g)].filter(([found]) => found === "&");
  const cuts = [-1, ...starts.map(({ index }) => index)];
  return cuts.map((cut, index) => query.slice(cut + 1, cuts[index + 1])).filter(Boolean);
}

function wholeNumber(name: string, value: string | undefined, fallback: number): number {
  if (!value) return fallback;
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw badSelector(`${name} must be a whole number, not ${quoted(value)}.`);
}

export function parseRowOptions(query: string): RowOptions {
  const given: Record<string, string> = {};
  for (const option of splitOptions(query)) {
    const [, name = option, value = ""] = /^(\w+)=(.*)$/s.exec(option) ?? [];
    if (!OPTION_NAMES.includes(name)) throw badSelector(`${quoted(name)} is not one of ${OPTION_NAMES.join(", ")}.`);
    given[name] = decodeIfUrlEncoded(value);
  }
  const { limit, offset, where, order } = given;
  return { limit: wholeNumber("limit", limit, DEFAULT_ROWS), offset: wholeNumber("offset", offset, 0), where, order };
}
