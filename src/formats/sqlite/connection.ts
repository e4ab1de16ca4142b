// Opens a database so that no SQL can write to it or reach another file.
import { copyFileSync, constants as fileConstants } from "node:fs";
import { join } from "node:path";
import { constants, DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { MIB } from "../../limits.ts";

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
/** These pragmas take an argument but change nothing. */
const DESCRIBING_PRAGMAS =
  /^(table_x?info|table_list|index_(list|x?info)|foreign_key_(list|check)|(integrity|quick)_check)$/i;

export function resultCode(error: unknown): number | undefined {
  return (error as { errcode?: number }).errcode;
}

function connect(source: DatabaseSource): DatabaseSync {
  if ("bytes" in source) {
    const database = new DatabaseSync(":memory:");
    // A database in memory cannot be in WAL mode, which these two bytes of the header would ask for.
    source.bytes.fill(1, 18, 20);
    (database as unknown as { deserialize(bytes: Uint8Array): void }).deserialize(source.bytes);
    return database;
  }
  if ("copyTo" in source) {
    const copy = join(source.copyTo, "database");
    for (const end of ["", "-wal"]) copyFileSync(source.path + end, copy + end, fileConstants.COPYFILE_FICLONE);
    return connect({ path: copy });
  }
  const url = pathToFileURL(source.path);
  if (source.parameter) url.search = `${source.parameter}=1`;
  return new DatabaseSync(url, { readOnly: true, timeout: BUSY_MS });
}

/** A read-only connection still writes other files through ATTACH and VACUUM INTO, and pragmas can lift its limits. */
function authorize(action: number, name: string | null, argument: string | null): number {
  const setsPragma = action === constants.SQLITE_PRAGMA && argument !== null && !DESCRIBING_PRAGMAS.test(name ?? "");
  return setsPragma || action === constants.SQLITE_ATTACH ? constants.SQLITE_DENY : constants.SQLITE_OK;
}

/** Adds to `columnsRead` whatever the statements on this connection read. */
export function openForReading(source: DatabaseSource, columnsRead: ColumnRead[]): DatabaseSync {
  const database = connect(source);
  database.exec(`PRAGMA query_only = ON; PRAGMA hard_heap_limit = ${HEAP_BYTES}`);
  database.setAuthorizer((action, name, argument) => {
    if (action === constants.SQLITE_READ) columnsRead.push({ table: name ?? "", column: argument ?? "" });
    return authorize(action, name, argument);
  });
  // A transaction gives all the statements of a call the same snapshot.
  database.exec("BEGIN");
  return database;
}
