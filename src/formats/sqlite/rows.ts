import type { DatabaseSync, SQLInputValue, SQLOutputValue, StatementSync } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { MIB } from "../../limits.ts";
import { iterateRows } from "../../platform/sqlite-rows.ts";
import { clip } from "../../text/characters.ts";
import { sizeInWords } from "../../text/wording.ts";
import { tableRow, tableRule } from "../markdown.ts";

export interface Rows {
  /** A Markdown table. */
  lines: string[];
  count: number;
  more: boolean;
}

export const MOST_ROWS = 10_000;
const MOST_CHARACTERS = 8 * MIB;
const MOST_HEX_BYTES = 32;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function showValue(value: SQLOutputValue): string {
  if (value === null) return "NULL";
  if (!(value instanceof Uint8Array)) return clip(String(value), MOST_CHARACTERS);
  if (value.length > MOST_HEX_BYTES) return `<blob of ${sizeInWords(value.length)}>`;
  return `x'${Buffer.from(value).toString("hex")}'`;
}

function isBlank(sql: string): boolean {
  return sql.replace(/--[^\n]*|\/\*.*?(\*\/|$)|[;\s]/gs, "") === "";
}

/** One statement that gives rows as arrays, so that columns may share a name, and integers whole. */
export function prepare(database: DatabaseSync, sql: string): StatementSync {
  const statement = isBlank(sql) ? undefined : database.prepare(sql);
  if (!statement || !isBlank(sql.slice(statement.sourceSQL.length)) || statement.columns().length === 0) {
    throw new ToolError("invalid_arguments", "Databases are only read here, one statement a call. Pass one SELECT.");
  }
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  return statement;
}

export function rowsOf(statement: StatementSync, ...parameters: SQLInputValue[]): Iterable<SQLOutputValue[]> {
  return iterateRows(statement, parameters) as Iterable<SQLOutputValue[]>;
}

export function tabulate(statement: StatementSync, mostRows: number, mostCellCharacters = MOST_CHARACTERS): Rows {
  const names = statement.columns().map(({ name }) => name);
  const lines = [tableRow(names), tableRule(names.length)];
  let characters = 0;
  let count = 0;
  for (const row of rowsOf(statement)) {
    if (count >= Math.min(mostRows, MOST_ROWS) || characters > MOST_CHARACTERS) return { lines, count, more: true };
    const line = tableRow(row.map((value) => clip(showValue(value), mostCellCharacters)));
    lines.push(line);
    characters += line.length;
    count++;
  }
  return { lines, count, more: false };
}
