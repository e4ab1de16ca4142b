// Builds the database that a file's tables are loaded into.
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { listed, quoted } from "../../text/wording.ts";
import { tooLarge } from "../job.ts";
import { oneLine } from "../markdown-writer.ts";
import { CODES, resultCode, sqlName } from "../sqlite/connection.ts";

export interface SqlColumn {
  name: string;
  /** A column with no type keeps each value as it is given. */
  type: "INTEGER" | "REAL" | "NUMERIC" | "BOOLEAN" | "TEXT" | "BLOB" | "";
  /** What was assumed. Each continues a sentence that begins with the column's name. */
  notes?: string[];
  /** Whether the column is too ambiguous to be queried until the caller decides. */
  isAmbiguous?: boolean;
}

/** Something that was assumed about the file, one of its tables, or one column. */
interface Assumption extends Pick<SqlColumn, "isAmbiguous"> {
  table?: string;
  column?: string;
  note: string;
}

export interface LoadedTables {
  database: Uint8Array;
  tables: { name: string; columns: string[] }[];
  assumptions: Assumption[];
}

interface TableWriter {
  /** Takes the values of each row in turn, from left to right. */
  add(value: SQLInputValue): void;
  finish(): void;
}

/** The name of the table of a file that holds only one. */
export const DEFAULT_TABLE = "data";
/** SQLite's own limit. */
const MAX_COLUMNS = 2000;
const PAGE_BYTES = 16_384;
/** Rows are inserted in batches of about this many values, since each call into SQLite has a fixed cost. */
const BATCH_VALUES = 500;

export function fitsInteger(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** Adds a number to a name that is already taken. SQL ignores case in names. */
function claimName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${wanted}_${copy}`;
  taken.add(name.toLowerCase());
  return name;
}

function batchWriter(database: DatabaseSync, table: string, width: number): TableWriter {
  const row = `(${Array(width).fill("?")})`;
  const insertOf = (rows: number): StatementSync =>
    database.prepare(`INSERT INTO ${sqlName(table)} VALUES ${Array(rows).fill(row)}`);
  const batchRows = Math.ceil(BATCH_VALUES / width);
  const insertBatch = insertOf(batchRows);
  let values: SQLInputValue[] = [];
  return {
    add(value) {
      if (values.push(value) < batchRows * width) return;
      insertBatch.run(...values);
      values = [];
    },
    finish() {
      if (values.length > 0) insertOf(values.length / width).run(...values);
    },
  };
}

export class TableStore {
  readonly assumptions: Assumption[] = [];
  readonly #database = new DatabaseSync(":memory:");
  readonly #tables: LoadedTables["tables"] = [];
  readonly #tableNames = new Set<string>();

  constructor(readonly shown: string) {
    const pages = LIMITS.document_bytes / PAGE_BYTES;
    this.#database.exec(
      `PRAGMA page_size = ${PAGE_BYTES}; PRAGMA max_page_count = ${pages}; PRAGMA journal_mode = OFF; BEGIN`,
    );
  }

  /** Makes a table's name one that SQLite accepts. It keeps those that begin with `sqlite_` for itself. */
  nameTable(wanted: string): string {
    return claimName(wanted.trim().replace(/^(?=sqlite_|$)/i, "_"), this.#tableNames);
  }

  requireWidth(columns: number): void {
    if (columns <= MAX_COLUMNS) return;
    const message = `${this.shown} has over ${MAX_COLUMNS} columns, which is the limit of a table. Save fewer of them.`;
    throw new ToolError("too_large", message, { limit: MAX_COLUMNS });
  }

  /** Gives each column a name of its own. One that has none is named after its place. */
  nameColumns(table: string, written: string[]): string[] {
    this.requireWidth(written.length);
    const wanted = written.map((name) => oneLine(name.replaceAll("\0", " ")).normalize());
    const taken = new Set(wanted.map((name) => name.toLowerCase()));
    const seen = new Set<string>();
    const repeated: string[] = [];
    const names = wanted.map((name, index) => {
      if (name === "") return claimName(`column${index + 1}`, taken);
      if (seen.size < seen.add(name.toLowerCase()).size) return name;
      const renamed = claimName(name, taken);
      repeated.push(quoted(renamed));
      return renamed;
    });
    if (repeated.length > 0) this.assumptions.push({ table, note: `Repeated names became ${listed(repeated)}.` });
    return names;
  }

  create(name: string, columns: SqlColumn[]): TableWriter {
    for (const { name: column, notes = [], isAmbiguous } of columns) {
      for (const note of notes)
        this.assumptions.push({ table: name, column, note: `${quoted(column)} ${note}`, isAmbiguous });
    }
    const definitions = columns.map((column) => `${sqlName(column.name)} ${column.type}`);
    this.#database.exec(`CREATE TABLE ${sqlName(name)} (${definitions})`);
    const forSql = (each: string): string => (/^[\p{L}_][\p{L}\d_]*$/u.test(each) ? each : sqlName(each));
    this.#tables.push({ name: forSql(name), columns: columns.map((column) => forSql(column.name)) });
    return batchWriter(this.#database, name, columns.length);
  }

  /** Runs `load`, which creates the tables, and returns the finished database. */
  async fill(load: () => Promise<void>): Promise<LoadedTables> {
    try {
      await load();
      if (this.#tables.length === 0) {
        throw new ToolError("unreadable", `${this.shown} is empty: it has no columns to query. Export it again.`);
      }
      this.#database.exec("COMMIT");
      const database = (this.#database as unknown as { serialize(): Uint8Array }).serialize();
      return { database, tables: this.#tables, assumptions: this.assumptions };
    } catch (error) {
      throw resultCode(error) === CODES.full ? tooLarge(`As a database, ${this.shown}`) : error;
    } finally {
      this.#database.close();
    }
  }
}

const { rawJSON } = JSON as unknown as { rawJSON(digits: string): unknown };

/** Converts a value of JSON or Parquet. A list or an object becomes JSON text, for `->>` and `json_each`. */
export function toSqlValue(value: unknown): SQLInputValue {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" || typeof value === "number" || value instanceof Uint8Array) return value;
  if (typeof value === "boolean") return BigInt(value);
  if (typeof value === "bigint") return fitsInteger(value) ? value : String(value);
  return JSON.stringify(value, (_, inner) => {
    if (typeof inner === "bigint") return rawJSON(String(inner));
    return ArrayBuffer.isView(inner) ? Array.from(inner as Uint8Array) : inner;
  });
}
