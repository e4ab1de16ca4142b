import type { DatabaseSync } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { isSelector } from "../../text/selector.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import { possibleSplits } from "../../workspace/suffix.ts";
import type { ConvertedText } from "../format.ts";
import { damaged } from "../job.ts";
import { openForReading, type SqliteJob } from "./open.ts";
import { MOST_ROWS, prepare, tabulate } from "./rows.ts";
import { asTyped, badSelector, parseRowOptions } from "./selector.ts";
import { Table } from "./table.ts";

/** SQLite's primary result codes. */
const CODES = { error: 1, busy: 5, noMemory: 7, readOnly: 8, cannotOpen: 14, tooBig: 18, mismatch: 20, auth: 23 };
const READONLY_ROLLBACK = 776;

function resultCode(error: unknown): number | undefined {
  return (error as { errcode?: number }).errcode;
}

function tablesOf(database: DatabaseSync): Table[] {
  return database
    .prepare("SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY type, name")
    .all()
    .map(({ name, type }) => new Table(database, String(name), String(type)));
}

function summaryOf(table: Table): string {
  // Counting a view runs its query, which may take any time.
  if (table.type === "view") return "view";
  try {
    return counted(table.countRows(), "row");
  } catch (error) {
    // A virtual table whose extension is not built in.
    if (resultCode(error) === CODES.error) return `cannot be read: ${(error as Error).message}`;
    throw error;
  }
}

function overview(database: DatabaseSync): string[] {
  const tables = tablesOf(database).filter(({ name }) => !name.startsWith("sqlite_"));
  if (tables.length === 0) return ["The database has no tables."];
  const lines = tables.map((table) => `${table.name}\t${summaryOf(table)}`);
  return [...lines, "", "Add :table to the path for its schema and first rows, or ?q=SELECT … for a query."];
}

function query(database: DatabaseSync, sql: string): string[] {
  const { lines, count, more } = tabulate(prepare(database, sql), MOST_ROWS);
  const summary = more
    ? `Only the first ${count} rows are shown. Use LIMIT and OFFSET for more.`
    : `${counted(count, "row")}.`;
  return [...lines, "", summary];
}

/** The longest name wins, since a table's may hold `:` or `?`. */
function findTable(database: DatabaseSync, suffix: string, shown: string): [table: Table, rest: string] {
  const tables = tablesOf(database);
  const named = suffix.slice(1);
  const splits = [[named, ""] as const, ...possibleSplits(named)];
  for (const [name, rest] of splits) {
    const table = tables.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (table) return [table, rest];
  }
  if (isSelector(suffix)) throw badSelector(`${shown} takes no line selectors.`);
  const names = tables.map(({ name }) => name);
  const known = names.length > 0 ? `It has ${listed(names, 50)}.` : "It has none.";
  throw new ToolError("not_found", `${shown} has no table ${quoted(splits.at(-1)?.[0] ?? named)}. ${known}`);
}

function answer(database: DatabaseSync, suffix: string, shown: string): string[] {
  if (suffix === "" || suffix === ":") return overview(database);
  if (suffix.startsWith("?q=")) return query(database, asTyped(suffix.slice(3)));
  if (suffix.startsWith("?")) throw badSelector(`${quoted(suffix)} needs a table before it, or must start with ?q=.`);
  const [table, rest] = findTable(database, suffix, shown);
  if (rest === "") return table.describe();
  return rest.startsWith("?") ? table.page(parseRowOptions(rest.slice(1))) : table.row(rest.slice(1));
}

function explain(error: unknown, shown: string): unknown {
  const code = resultCode(error);
  if (code === undefined) return error;
  const { message } = error as Error;
  if (code === READONLY_ROLLBACK) {
    return damaged(shown, "a write to it was cut short", "Open it once with sqlite3, which rolls that write back.");
  }
  switch (code & 0xff) {
    case CODES.error:
    case CODES.mismatch:
      return new ToolError("invalid_arguments", `SQLite says: ${message}. Read ${shown}:TABLE for a table's columns.`);
    case CODES.readOnly:
    case CODES.auth:
      return new ToolError("invalid_arguments", `${shown} is only read here, and that SQL does more. Pass one SELECT.`);
    case CODES.busy:
    case CODES.cannotOpen:
      return new ToolError("io_error", `${shown} cannot be opened now: ${message}. Try again when its writer is done.`);
    case CODES.noMemory:
    case CODES.tooBig:
      return new ToolError("too_large", `The query on ${shown} needs too much memory. Select less.`);
    default:
      return damaged(shown, message);
  }
}

export function convertSqlite({ source, shown, suffix }: SqliteJob): ConvertedText {
  let database: DatabaseSync | undefined;
  try {
    database = openForReading(source);
    return { kind: "sqlite", text: Buffer.from(`${answer(database, suffix, shown).join("\n")}\n`) };
  } catch (error) {
    throw explain(error, shown);
  } finally {
    database?.close();
  }
}
