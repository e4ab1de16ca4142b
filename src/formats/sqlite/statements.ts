// Prepares SQL statements, and formats their rows as Markdown tables.
import type { DatabaseSync, SQLInputValue, SQLOutputValue, StatementSync } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { MIB } from "../../limits.ts";
import { iterateRows } from "../../platform/runtime.ts";
import { clip } from "../../text/characters.ts";
import { sizeInWords } from "../../text/wording.ts";
import { tableRow, tableRule } from "../markdown-writer.ts";

export interface ResultTable {
  /** A Markdown table. */
  lines: string[];
  count: number;
  more: boolean;
}

const MAX_ROWS = 10_000;
const MAX_CHARACTERS = 8 * MIB;
const MAX_HEX_BYTES = 32;

export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function formatValue(value: SQLOutputValue): string {
  if (value === null) return "NULL";
  if (!(value instanceof Uint8Array)) return clip(String(value), MAX_CHARACTERS);
  if (value.length > MAX_HEX_BYTES) return `<blob of ${sizeInWords(value.length)}>`;
  return `x'${Buffer.from(value).toString("hex")}'`;
}

function isBlank(sql: string): boolean {
  return sql.replace(/--[^\n]*|\/\*.*?(\*\/|$)|[;\s]/gs, "") === "";
}

/**
 * Prepares exactly one statement. Rows come as arrays, since columns may share a name, and integers as bigints, to lose
 * no digits.
 */
export function prepare(database: DatabaseSync, sql: string): StatementSync {
  const statement = isBlank(sql) ? undefined : database.prepare(sql);
  if (!statement || !isBlank(sql.slice(statement.sourceSQL.length)) || statement.columns().length === 0) {
    throw new ToolError("invalid_arguments", "Databases are only read here, one statement a call. Pass one SELECT.");
  }
  statement.setReadBigInts(true);
  statement.setReturnArrays(true);
  return statement;
}

export function resultRows(statement: StatementSync, ...parameters: SQLInputValue[]): Iterable<SQLOutputValue[]> {
  return iterateRows(statement, parameters) as Iterable<SQLOutputValue[]>;
}

export function tabulate(
  database: DatabaseSync,
  sql: string,
  maxRows = MAX_ROWS,
  maxCell = MAX_CHARACTERS,
): ResultTable {
  const statement = prepare(database, sql);
  const names = statement.columns().map(({ name }) => name);
  const lines = [tableRow(names), tableRule(names.length)];
  let characters = 0;
  let count = 0;
  for (const row of resultRows(statement)) {
    if (count >= Math.min(maxRows, MAX_ROWS) || characters > MAX_CHARACTERS) return { lines, count, more: true };
    const line = tableRow(row.map((value) => clip(formatValue(value), maxCell)));
    lines.push(line);
    characters += line.length;
    count++;
  }
  return { lines, count, more: false };
}
