// Reads JSON Lines and JSON arrays as tables.
import type { SQLInputValue } from "node:sqlite";
import { printParseErrorCode, stripComments, visit } from "jsonc-parser";
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";
import { damaged } from "../job.ts";
import { type ColumnPlan, ColumnProfile } from "./column-profile.ts";
import { type Grid, loadGrid } from "./grid.ts";
import { DEFAULT_TABLE, fitsInteger, type SqlColumn, type TableStore, toSqlValue } from "./store.ts";
import type { TableOptions } from "./table-query.ts";

/** Gives the records afresh at each call, so that they need not all be in memory. */
type Records = () => Iterable<unknown>;
type JsonObject = Record<string, unknown>;
type JsonKind = "boolean" | "integer" | "real" | "text" | "nested";
type FieldPlan = Omit<ColumnPlan, "convert"> & { convert(value: unknown): SQLInputValue };

const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const asJsonObject = (record: unknown): JsonObject => (isObject(record) ? record : { value: record });

function jsonKind(value: unknown): JsonKind {
  if (typeof value === "boolean") return "boolean";
  if (typeof value === "number") return Number.isSafeInteger(value) ? "integer" : "real";
  if (typeof value === "bigint") return fitsInteger(value) ? "integer" : "text";
  return typeof value === "string" ? "text" : "nested";
}

/** SQLite is given a JavaScript number as a real, even if it is whole. */
const asTyped = (value: unknown): SQLInputValue =>
  Number.isSafeInteger(value) ? BigInt(value as number) : toSqlValue(value);

/** The values of one key. Numbers and dates that are written as strings are read as in a CSV file. */
class FieldProfile {
  readonly #kinds = new Set<JsonKind>();
  readonly #cells = new ColumnProfile();

  add(value: unknown, row: number): void {
    if (value === null) return;
    this.#kinds.add(jsonKind(value));
    const cell = typeof value === "object" ? "" : String(value).trim();
    if (cell) this.#cells.add(cell, row);
  }

  plan(options: TableOptions): FieldPlan {
    const holdsOnly = (...kinds: JsonKind[]): boolean => this.#kinds.isSubsetOf(new Set(kinds));
    const typed = (type: SqlColumn["type"], ...notes: string[]): FieldPlan => ({ type, convert: asTyped, notes });
    if (holdsOnly("nested")) return typed("TEXT");
    if (holdsOnly("boolean")) return typed("BOOLEAN");
    if (holdsOnly("integer")) return typed("INTEGER");
    if (holdsOnly("integer", "real")) return typed("REAL");
    if (!holdsOnly("integer", "real", "text")) return typed("", "has values of several types. Filter with typeof().");
    const plan = this.#cells.plan(options, { usual: "point" });
    const isText = plan.type === "TEXT";
    const convert = (value: unknown): SQLInputValue => {
      if (typeof value !== "string") return asTyped(value);
      const cell = isText ? value : value.trim();
      return cell || isText ? plan.convert(cell) : null;
    };
    return { ...plan, convert };
  }
}

/** Makes a column of each key. One pass infers the types, and a second stores the rows. */
function loadRecords(name: string, records: Records, options: TableOptions, store: TableStore): void {
  const profiles = new Map<string, FieldProfile>();
  let row = 0;
  for (const record of records()) {
    const fields = asJsonObject(record);
    row++;
    for (const key in fields) {
      if (!profiles.has(key)) store.requireWidth(profiles.set(key, new FieldProfile()).size);
      profiles.get(key)?.add(fields[key], row);
    }
  }
  if (profiles.size === 0) return;
  const table = store.nameTable(name);
  const names = store.nameColumns(table, [...profiles.keys()]);
  const columns = [...profiles].map(([key, profile], place) => ({
    ...profile.plan(options),
    key,
    name: names[place] as string,
  }));
  const writer = store.create(table, columns);
  for (const record of records()) {
    const fields = asJsonObject(record);
    for (const { key, convert } of columns) writer.add(Object.hasOwn(fields, key) ? convert(fields[key]) : null);
  }
  writer.finish();
}

/** A reviver is slow, so it is used only where an integer may have more digits than a double holds. */
const LONG_INTEGER = /(?<![\d".])\d{16}/;
/** Matches strings too, so that nothing inside one is taken for these. */
const NOT_JSON = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity|,(?=\s*[\]}])/g;
const BLANK_OR_COMMENT = /^\s*(\/\/|$)/;
const MENDED: Record<string, string> = { NaN: "null", Infinity: "9e999", ",": "" };

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  return typeof value === "number" && /^-?\d{16,}$/.test(source) ? BigInt(source) : value;
}

/** Also takes the `NaN` and `Infinity` that Python writes, and the comments and trailing commas that people do. */
function parseLoosely(text: string): unknown {
  const reviver = LONG_INTEGER.test(text) ? keepDigits : undefined;
  try {
    return JSON.parse(text, reviver);
  } catch {
    return JSON.parse(mend(text), reviver);
  }
}

function mend(text: string): string {
  return stripComments(text, " ").replace(NOT_JSON, (found) => MENDED[found] ?? found);
}

/** The runtime's own error does not say where the fault is. */
function jsonSyntaxError(text: string, firstLine: number, shown: string): ToolError {
  let cause: string | undefined;
  visit(mend(text), {
    onError(code, _offset, _length, line, column) {
      const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
      cause ??= `line ${firstLine + line} is not valid JSON near column ${column + 1} (${problem.toLowerCase()})`;
    },
  });
  return damaged(shown, cause ?? `it is not valid JSON from line ${firstLine}`, "Correct it there, and query again.");
}

function* parseLines(text: string, shown: string): Generator<unknown> {
  let number = 0;
  for (const [line] of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    number++;
    if (BLANK_OR_COMMENT.test(line)) continue;
    try {
      yield parseLoosely(line);
    } catch {
      throw jsonSyntaxError(line.trimEnd(), number, shown);
    }
  }
}

/** Lists of values are rows, as in a CSV file. */
function gridOf(name: string, records: Records): Grid {
  return {
    name,
    usualMark: "point",
    eachRow(visitRow) {
      let number = 0;
      for (const record of records()) {
        const cells = [record].flat().map((value) => String(toSqlValue(value) ?? ""));
        if (visitRow(cells, ++number) === false) return;
      }
    },
  };
}

function isJsonLines(text: string): boolean {
  try {
    const [, first = ""] = /^(?:\s*\/\/.*[\r\n])*\s*(\S.*)[\r\n]\s*[^\s/]/.exec(text) ?? [];
    parseLoosely(first);
    return true;
  } catch {
    return false;
  }
}

/** Returns the lists of records in a document. APIs wrap theirs in an object. */
function listsIn(document: unknown, store: TableStore): [name: string, records: unknown[]][] {
  if (Array.isArray(document)) return [[DEFAULT_TABLE, document]];
  if (!isObject(document)) {
    throw new ToolError("unreadable", `${store.shown} holds a single value, not rows. Read it without ?q=.`);
  }
  const lists = Object.entries(document).filter(
    (entry): entry is [string, unknown[]] => Array.isArray(entry[1]) && entry[1][0] instanceof Object,
  );
  const [first, second] = lists;
  if (second) return lists;
  if (first) store.assumptions.push({ note: `The rows are those under the key ${quoted(first[0])}.` });
  return [[DEFAULT_TABLE, first?.[1] ?? [document]]];
}

export function loadJson(text: string, isNamedLines: boolean, options: TableOptions, store: TableStore): void {
  const load = (name: string, records: Records): void => {
    const [first] = records();
    if (Array.isArray(first)) loadGrid(gridOf(name, records), options, store);
    else loadRecords(name, records, options, store);
  };
  if (text.trim() === "") return;
  if (isJsonLines(text)) {
    load(DEFAULT_TABLE, () => parseLines(text, store.shown));
    return;
  }
  let document: unknown;
  try {
    document = parseLoosely(text);
  } catch {
    throw jsonSyntaxError(text, 1, store.shown);
  }
  const isOneRecord = isNamedLines && isObject(document);
  for (const [name, list] of listsIn(isOneRecord ? [document] : document, store)) load(name, () => list);
}
