// The child's side of SQLite: answers a path's suffix with the tables, a schema, rows or the result of a query.
import type { DatabaseSync } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import { isSelector, possibleSplits } from "../../workspace/address.ts";
import type { ConvertedText } from "../format.ts";
import { damaged } from "../job.ts";
import { CODES, type ColumnRead, openReadOnly, resultCode, type SqliteJob, tabulate } from "./connection.ts";
import { badSelector, decodeIfUrlEncoded, SqlTable } from "./sql-table.ts";

export interface QueryResult extends ConvertedText {
  columnsRead: ColumnRead[];
}

const READONLY_ROLLBACK = 776;

function tablesOf(database: DatabaseSync): SqlTable[] {
  return database
    .prepare("SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view') ORDER BY type, name")
    .all()
    .map(({ name, type }) => new SqlTable(database, String(name), String(type)));
}

function tableSummary(table: SqlTable, withColumns: boolean): string {
  try {
    // Counting a view runs its query, which may take any time.
    const size = table.type === "view" ? "view" : counted(table.countRows(), "row");
    return withColumns ? [size, ...table.columnLines()].join("\n") : size;
  } catch (error) {
    // The table needs an extension or a collation that only its own program has.
    if (((resultCode(error) ?? 0) & 0xff) === CODES.error) return `cannot be read: ${(error as Error).message}`;
    throw error;
  }
}

function overview(database: DatabaseSync, withColumns: boolean): string[] {
  const tables = tablesOf(database).filter(({ name }) => !name.startsWith("sqlite_"));
  if (tables.length === 0) return ["The database has no tables."];
  const lines = tables.map((table) => `${table.name}\t${tableSummary(table, withColumns)}`);
  if (withColumns) return lines;
  return [...lines, "", "Add :table to the path for its schema and first rows, or ?q=SELECT … for a query."];
}

function query(database: DatabaseSync, sql: string): string[] {
  const { lines, count, more } = tabulate(database, sql);
  const summary = more
    ? `Only the first ${count} rows are shown. Use LIMIT and OFFSET for more.`
    : `${counted(count, "row")}.`;
  return [...lines, "", summary];
}

/** A table's name may contain `:` or `?`, so the longest prefix of the suffix that names a table wins. */
function findTable(database: DatabaseSync, suffix: string, shown: string): [table: SqlTable, rest: string] {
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

function runSelector(database: DatabaseSync, suffix: string, shown: string): string[] {
  if (suffix === "" || suffix === ":") return overview(database, false);
  if (suffix.trimEnd() === "?q=") return overview(database, true);
  if (suffix.startsWith("?q=")) return query(database, decodeIfUrlEncoded(suffix.slice(3)));
  if (suffix.startsWith("?")) throw badSelector(`${quoted(suffix)} needs a table before it, or must start with ?q=.`);
  const [table, rest] = findTable(database, suffix, shown);
  if (rest === "") return table.describe();
  return rest.startsWith("?") ? table.page(rest.slice(1)) : table.row(rest.slice(1));
}

function sqliteError(error: unknown, { shown, hint }: SqliteJob): unknown {
  const code = resultCode(error);
  if (code === undefined) return error;
  const { message } = error as Error;
  if (code === READONLY_ROLLBACK) {
    return damaged(shown, "a write to it was cut short", "Open it once with sqlite3, which rolls that write back.");
  }
  switch (code & 0xff) {
    case CODES.error:
    case CODES.mismatch:
      return new ToolError("invalid_arguments", `SQLite says: ${message}. ${hint}`);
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

export function convertSqlite(job: SqliteJob): QueryResult {
  const { source, shown, suffix } = job;
  const columnsRead: ColumnRead[] = [];
  let database: DatabaseSync | undefined;
  try {
    database = openReadOnly(source, columnsRead);
    return { kind: "sqlite", text: Buffer.from(`${runSelector(database, suffix, shown).join("\n")}\n`), columnsRead };
  } catch (error) {
    throw sqliteError(error, job);
  } finally {
    database?.close();
  }
}
