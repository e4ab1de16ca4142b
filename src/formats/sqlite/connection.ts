// Opens a database so that no SQL can write to it or reach another file, and runs one statement at a time.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { constants, DatabaseSync, type SQLInputValue, type SQLOutputValue, type StatementSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { ToolError } from "../../errors.ts";
import { openFile } from "../../files/open-file.ts";
import { MIB } from "../../limits.ts";
import { iterateRows } from "../../platform/runtime.ts";
import { clip } from "../../text/characters.ts";
import { sizeInWords } from "../../text/wording.ts";
import { tableRow, tableRule } from "../markdown-writer.ts";

/** Where the child finds the database. `readSqlite` in sqlite.ts explains which form is used when. */
export type DatabaseSource =
  { bytes: Uint8Array } | { path: string; parameter?: "immutable" | "readonly_shm" } | { path: string; copyTo: string };

export interface SqliteJob {
  source: DatabaseSource;
  shown: string;
  suffix: string;
  /** Follows an error in the SQL, to say which names it may use. */
  hint: string;
}

/** A statement that only counts a table's rows reads the column "". */
export interface ColumnRead {
  table: string;
  column: string;
}

interface ResultTable {
  /** A Markdown table. */
  lines: string[];
  count: number;
  more: boolean;
}

/** SQLite's primary result codes. */
export const CODES = {
  error: 1,
  busy: 5,
  noMemory: 7,
  readOnly: 8,
  full: 13,
  cannotOpen: 14,
  tooBig: 18,
  mismatch: 20,
  auth: 23,
};
const BUSY_MS = 5000;
const HEAP_BYTES = 768 * MIB;
const MAX_ROWS = 10_000;
const MAX_CHARACTERS = 8 * MIB;
const MAX_HEX_BYTES = 32;
/** These pragmas take an argument but change nothing. */
const DESCRIBING_PRAGMAS =
  /^(table_x?info|table_list|index_(list|x?info)|foreign_key_(list|check)|(integrity|quick)_check)$/i;

export function resultCode(error: unknown): number | undefined {
  return (error as { errcode?: number }).errcode;
}

function copyOut(path: string, copy: string): void {
  const { bytes, close } = openFile(path);
  const scratch = Buffer.allocUnsafe(MIB);
  try {
    for (let at = 0; at < bytes.size; at += MIB) appendFileSync(copy, bytes.read(at, MIB, scratch));
  } finally {
    close();
  }
}

function connectTo(source: DatabaseSource): DatabaseSync {
  if ("bytes" in source) {
    const database = new DatabaseSync(":memory:");
    // A database in memory cannot be in WAL mode, which these two bytes of the header would ask for.
    source.bytes.fill(1, 18, 20);
    (database as unknown as { deserialize(bytes: Uint8Array): void }).deserialize(source.bytes);
    return database;
  }
  if ("copyTo" in source) {
    const copy = join(source.copyTo, "database");
    for (const end of ["", "-wal"]) copyOut(source.path + end, copy + end);
    return connectTo({ path: copy });
  }
  const url = pathToFileURL(source.path);
  if (source.parameter) url.search = `${source.parameter}=1`;
  return new DatabaseSync(url, { readOnly: true, timeout: BUSY_MS });
}

/** Adds to `columnsRead` whatever the statements on this connection read. */
export function openReadOnly(source: DatabaseSource, columnsRead: ColumnRead[]): DatabaseSync {
  const database = connectTo(source);
  database.exec(`PRAGMA query_only = ON; PRAGMA hard_heap_limit = ${HEAP_BYTES}`);
  database.setAuthorizer((action, name, argument) => {
    if (action === constants.SQLITE_READ) columnsRead.push({ table: name ?? "", column: argument ?? "" });
    // A read-only connection still writes other files through ATTACH and VACUUM INTO, and pragmas can lift its limits.
    const setsPragma = action === constants.SQLITE_PRAGMA && argument !== null && !DESCRIBING_PRAGMAS.test(name ?? "");
    return setsPragma || action === constants.SQLITE_ATTACH ? constants.SQLITE_DENY : constants.SQLITE_OK;
  });
  // A transaction gives all the statements of a call the same snapshot.
  database.exec("BEGIN");
  return database;
}

export function sqlName(name: string): string {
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
