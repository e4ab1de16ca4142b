// Reads one table of a database: its schema, a page of its rows, or the row that has a key.
import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import { isSelector } from "../../workspace/address.ts";
import { formatValue, prepare, resultRows, sqlName, tabulate } from "./connection.ts";

type ColumnInfo = { name: string; type: string; pk: number };

const FORMS =
  "f.db, f.db:table, f.db:table:KEY, f.db:table?limit=50&offset=100&where=…&order=col:desc or f.db?q=SELECT …";
const DEFAULT_ROWS = 100;
const SAMPLE_ROWS = 5;
const SAMPLE_CELL_CHARACTERS = 200;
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

/** Parses the options after a table's name, such as `limit=50&where=age>30`. */
function parseRowOptions(query: string): Record<string, string> {
  const given: Record<string, string> = {};
  for (const option of splitOptions(query)) {
    const [, name = option, value = ""] = /^(\w+)=(.*)$/s.exec(option) ?? [];
    if (!OPTION_NAMES.includes(name)) throw badSelector(`${quoted(name)} is not one of ${OPTION_NAMES.join(", ")}.`);
    given[name] = decodeIfUrlEncoded(value);
  }
  return given;
}

/**
 * Returns the key as text and as a number or blob. Both are tried, because a column with no declared type does not
 * convert text.
 */
function keyCandidates(key: string): [SQLInputValue, SQLInputValue] {
  const hex = /^x'((?:[0-9a-f]{2})*)'$/i.exec(key)?.[1];
  if (hex !== undefined) return [key, Buffer.from(hex, "hex")];
  return [key, /^(0|-?[1-9]\d{0,17})$/.test(key) ? BigInt(key) : key];
}

/** A table or a view, and the ways to read it. */
export class SqlTable {
  readonly #quoted: string;

  constructor(
    readonly database: DatabaseSync,
    readonly name: string,
    readonly type: string,
  ) {
    this.#quoted = sqlName(name);
  }

  countRows(): number {
    const count = (from: string): number =>
      Number(this.database.prepare(`SELECT count(*) AS count FROM ${from}`).get()?.count);
    try {
      return count(this.#quoted);
    } catch {
      // SQLite counts in the smallest index, which fails if that has a collation of another program's, as on Android.
      return count(`${this.#quoted} NOT INDEXED`);
    }
  }

  /** An indented line for each column, with its type. */
  columnLines(): string[] {
    return this.#columns().map(({ name, type }) => `  ${name}\t${type || "any"}`);
  }

  describe(): string[] {
    const definitions = this.database
      .prepare("SELECT sql FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL")
      .all(this.name)
      .map(({ sql }) => `${String(sql).replaceAll("\r\n", "\n")};`);
    const sql = `SELECT * FROM ${this.#quoted}`;
    const { lines, count, more } = tabulate(this.database, sql, SAMPLE_ROWS, SAMPLE_CELL_CHARACTERS);
    const summary = more
      ? `The first ${count} rows. For more, add ?limit=50&offset=${count}`
      : `${counted(count, "row")}.`;
    return [...definitions, "", ...lines, "", summary];
  }

  page(options: string): string[] {
    const { where, order, ...given } = parseRowOptions(options);
    const limit = wholeNumber("limit", given.limit, DEFAULT_ROWS);
    const offset = wholeNumber("offset", given.offset, 0);
    // The line breaks stop a `--` comment in the condition from swallowing the rest of the statement.
    const filter = where ? ` WHERE (\n${where}\n)` : "";
    const sorting = order ? ` ORDER BY ${order.split(",").map((term) => this.#orderTerm(term))}` : "";
    const sql = `SELECT * FROM ${this.#quoted}${filter}${sorting} LIMIT ${limit + 1} OFFSET ${offset}`;
    const { lines, count, more } = tabulate(this.database, sql, limit);
    const shown = count > 0 ? `Rows ${offset + 1}-${offset + count}` : "No rows";
    const summary = more ? `${shown}. More follow: put offset=${offset + count} after the ?.` : `${shown}; no more.`;
    return [...lines, "", summary];
  }

  /** Shows one row, with a `column: value` on each line. The parts of a composite key are separated by commas. */
  row(key: string): string[] {
    const columns = this.#keyColumns();
    const parts = columns.length > 1 ? key.split(",") : [key];
    if (parts.length !== columns.length) {
      throw badSelector(`The key of ${this.name} is ${listed(columns)}: give a value for each, separated by commas.`);
    }
    const matches = columns.map((column) => `${sqlName(column)} IN (?, ?)`).join(" AND ");
    const statement = prepare(this.database, `SELECT * FROM ${this.#quoted} WHERE ${matches}`);
    const [row] = resultRows(statement, ...parts.flatMap(keyCandidates));
    if (row) return statement.columns().map(({ name }, index) => `${name}: ${formatValue(row[index] ?? null)}`);
    const looksLikeLines = isSelector(`:${key}`) && !/^-?\d+(,\d+)*$/.test(key);
    if (looksLikeLines) throw badSelector(`No row has the key ${quoted(key)}, and a database takes no line selectors.`);
    const message = `${this.name} has no row whose ${listed(columns)} is ${quoted(key)}. Search with :${this.name}?where=…`;
    throw new ToolError("not_found", message);
  }

  #columns(): ColumnInfo[] {
    return this.database.prepare(`PRAGMA table_xinfo(${this.#quoted})`).all() as ColumnInfo[];
  }

  #keyColumns(): string[] {
    if (this.type === "view") throw badSelector(`${this.name} is a view, which has no key. Use ?where=….`);
    const keys = this.#columns().filter(({ pk }) => pk > 0);
    return keys.length > 0 ? keys.sort((a, b) => a.pk - b.pk).map(({ name }) => name) : ["rowid"];
  }

  #orderTerm(term: string): string {
    const [, asked = "", direction = ""] = /^(.*?)(?:[: ](asc|desc))?$/is.exec(term.trim()) ?? [];
    const names = this.#columns().map(({ name }) => name);
    const column = [...names, "rowid"].find((name) => name.toLowerCase() === asked.toLowerCase());
    if (column) return `${sqlName(column)} ${direction}`;
    const message = `order ${quoted(term)} names no column of ${this.name}. Use col or col:desc, with one of ${listed(names, 50)}.`;
    throw new ToolError("invalid_arguments", message);
  }
}
