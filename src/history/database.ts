// The SQLite file that holds every project's history. docs/history.md describes its format, which is users' data: a change
// to it needs a new version and a migration.
import { chmodSync, existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { systemCode, ToolError } from "../errors.ts";
import { orNothing, tryStat } from "../files/lookup.ts";
import { MIB } from "../limits.ts";
import { randomHex } from "../platform/hash.ts";

export const DATABASE_FILE = "history.db";
/** About what a path takes in the tables. */
export const ROW_BYTES = 200;
const VERSION = 1;
const PAGE_BYTES = 4096;
const BUSY_MS = 20_000;

const SCHEMA = `
CREATE TABLE projects (
  id INTEGER PRIMARY KEY, root TEXT NOT NULL UNIQUE, last_step INTEGER NOT NULL DEFAULT 0,
  last_dropped INTEGER NOT NULL DEFAULT 0, copy TEXT, copy_time INTEGER);
CREATE TABLE steps (
  id INTEGER PRIMARY KEY, project INTEGER NOT NULL, number INTEGER, time INTEGER NOT NULL, tool TEXT NOT NULL,
  session TEXT, label TEXT, run INTEGER, details TEXT NOT NULL);
CREATE UNIQUE INDEX steps_by_number ON steps (project, number);
CREATE INDEX steps_by_run ON steps (run) WHERE run IS NOT NULL;
CREATE TABLE parts (
  id INTEGER PRIMARY KEY, project INTEGER NOT NULL, step INTEGER NOT NULL, follows INTEGER NOT NULL,
  path TEXT NOT NULL, moved_from TEXT, before_type TEXT NOT NULL, before_mode INTEGER, before_value,
  before_uid INTEGER, before_gid INTEGER,
  after_type TEXT NOT NULL, after_mode INTEGER, after_value, undone_by INTEGER, details TEXT);
CREATE INDEX parts_by_step ON parts (step);
CREATE INDEX parts_by_path ON parts (project, path);
CREATE INDEX moves ON parts (project) WHERE moved_from IS NOT NULL;
CREATE TABLE contents (
  id INTEGER PRIMARY KEY, hash BLOB NOT NULL, size INTEGER NOT NULL, was_secret INTEGER NOT NULL DEFAULT 0, data BLOB);
CREATE UNIQUE INDEX contents_by_hash ON contents (hash);
CREATE TABLE pieces (
  content INTEGER NOT NULL, position INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (content, position));
CREATE TABLE files (
  project INTEGER NOT NULL, path TEXT NOT NULL, type TEXT NOT NULL, mode INTEGER, value, uid INTEGER, gid INTEGER,
  scan INTEGER NOT NULL, PRIMARY KEY (project, path)) WITHOUT ROWID;
CREATE INDEX files_by_scan ON files (project, scan) WHERE scan > 0;
CREATE TABLE listings (project INTEGER NOT NULL, path TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (project, path));
CREATE TABLE forgotten (project INTEGER NOT NULL, path TEXT NOT NULL, PRIMARY KEY (project, path));
PRAGMA user_version = ${VERSION}`;

/** The history failed, and not the work that used it. */
export class HistoryFailure extends ToolError {
  constructor(
    readonly kind: "damaged" | "unwritable",
    readonly reason: string,
  ) {
    super("io_error", `The history is ${kind} (${reason}). Try again.`);
  }
}

/** Deno gives no error number, so these go by SQLite's own messages. */
function failureOf(error: unknown): Error {
  const { message } = error as Error;
  if (error instanceof HistoryFailure) return error;
  if (/database is locked/.test(message))
    return new ToolError("timeout", `Another process has held the history for ${BUSY_MS / 1000} s. Try again.`);
  const isDamaged = /malformed|not a database|corrupt|no such (table|column|index)|unsupported file format/;
  if (isDamaged.test(message)) return new HistoryFailure("damaged", message);
  const isUnwritable = /disk is full|disk I\/O|readonly|unable to open|not open|finalized|closed|locking protocol/;
  return systemCode(error) || isUnwritable.test(message) ? new HistoryFailure("unwritable", message) : (error as Error);
}

/** Turns what SQLite and the file system throw into a `HistoryFailure`. */
export function guarded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw failureOf(error);
  }
}

function createPrivately(folder: string, file: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  chmodSync(folder, 0o700);
  // SQLite gives its other files the mode of this one.
  orNothing(() => writeFileSync(file, "", { flag: "wx", mode: 0o600 }));
}

export class Database {
  /** Undefined if it is in memory. */
  readonly file: string | undefined;
  /** What the tables may take. The rest of the quota is for SQLite's log. */
  readonly limit: number;
  /** How much to write in one transaction, which the log must hold whole. */
  readonly batchBytes: number;
  readonly #connection: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #inode: number | undefined;

  constructor(
    readonly folder: string | undefined,
    readonly quota: number,
  ) {
    const file = folder && join(folder, DATABASE_FILE);
    this.file = file;
    this.limit = quota - Math.min(quota / 4, 64 * MIB);
    if (folder && file && !existsSync(file)) guarded(() => createPrivately(folder, file));
    const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
    this.#connection = guarded(() => new DatabaseSync(file ?? ":memory:"));
    this.#inode = file ? tryStat(file)?.ino : undefined;
    const logBytes = Math.min(quota / 16, 4 * MIB);
    this.batchBytes = logBytes;
    // In WAL mode, NORMAL survives a kill, and a power cut loses only the latest transactions.
    this.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;
      PRAGMA wal_autocheckpoint = ${logBytes / PAGE_BYTES}; PRAGMA journal_size_limit = ${logBytes}`);
    if (this.#version === 0) this.#create();
    if (this.#version !== VERSION) throw new HistoryFailure("unwritable", "a later release of filewright made it");
  }

  /** Whether another process has set the file aside, or someone has deleted it. */
  get isReplaced(): boolean {
    return this.file !== undefined && tryStat(this.file)?.ino !== this.#inode;
  }

  /** How much more the tables may take. */
  get room(): number {
    return this.limit - PAGE_BYTES * (this.#pragma("page_count") - this.#pragma("freelist_count"));
  }

  exec(sql: string): void {
    guarded(() => this.#connection.exec(sql));
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return guarded(() => this.#statement(sql).all(...values) as Row[]);
  }

  /** For a query that gives at most one row. */
  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Returns the id of the row, if one was inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return guarded(() => Number(this.#statement(sql).run(...values).lastInsertRowid));
  }

  /** `work` must not wait for anything, since other calls share the connection. Transactions may nest. */
  transaction<T>(work: () => T): T {
    if (guarded(() => this.#connection.isTransaction)) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } catch (error) {
      // After some errors SQLite has rolled back already.
      if (this.#connection.isTransaction) this.#connection.exec("ROLLBACK");
      throw error;
    }
  }

  /** Gives free pages back to the system, and empties the log. */
  shrink(): void {
    // Each page that moves goes through the log, so only a batch of them moves at a time.
    const pages = Math.ceil(this.batchBytes / PAGE_BYTES);
    for (let left = this.#pragma("freelist_count"); left > 0; left -= pages) {
      this.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      // Each step of this statement frees one page, and Deno's `exec` makes only the first.
      this.all(`PRAGMA incremental_vacuum(${pages})`);
    }
    this.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  close(): void {
    orNothing(() => this.#connection.close());
  }

  get #version(): number {
    return this.#pragma("user_version");
  }

  #pragma(name: string): number {
    return this.get<Record<string, number>>(`PRAGMA ${name}`)?.[name] ?? 0;
  }

  #statement(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#connection.prepare(sql));
  }

  #create(): void {
    // SQLite does not wait for another process that is changing the journal mode too.
    for (const end = performance.now() + BUSY_MS; ; ) {
      try {
        this.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL`);
        break;
      } catch (error) {
        if ((error as ToolError).code !== "timeout" || performance.now() > end) throw error;
      }
    }
    this.transaction(() => this.#version === 0 && this.exec(SCHEMA));
  }
}

/** Moves a damaged database into a folder of its own beside it, and returns that folder. */
export function setAside(file: string): string {
  const aside = join(dirname(file), `damaged-${new Date().toISOString().slice(0, 10)}-${randomHex(6)}`);
  guarded(() => {
    mkdirSync(aside, { mode: 0o700 });
    // The log goes first, or a new database could take it for its own.
    for (const end of ["-wal", "-shm", ""])
      if (existsSync(file + end)) renameSync(file + end, join(aside, DATABASE_FILE + end));
  });
  return aside;
}

/** SQLite does not notice damage inside a value. */
export function parseStored<T extends object>(json: string): T {
  const value = orNothing(() => JSON.parse(json));
  if (value && typeof value === "object") return value;
  throw new HistoryFailure("damaged", "a record is not JSON");
}
