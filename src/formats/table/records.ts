// Loads JSON's objects as rows, with a column for each key. One pass infers the types, and a second stores the rows.
import type { SQLInputValue } from "node:sqlite";
import { type ColumnPlan, ColumnProfile } from "./column-profile.ts";
import type { TableOptions } from "./options.ts";
import { type Column, fitsInteger, type TableStore, toSqlValue } from "./store.ts";

/** Gives the records afresh at each call, so that they need not all be in memory. */
export type Records = () => Iterable<unknown>;
type Fields = Record<string, unknown>;
type ValueKind = "boolean" | "integer" | "real" | "text" | "nested";
type FieldPlan = Omit<ColumnPlan, "convert"> & { convert(value: unknown): SQLInputValue };

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const fieldsOf = (record: unknown): Fields => (isObject(record) ? record : { value: record });

function kindOf(value: unknown): ValueKind {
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
  readonly #kinds = new Set<ValueKind>();
  readonly #cells = new ColumnProfile();

  add(value: unknown, row: number): void {
    if (value === null) return;
    this.#kinds.add(kindOf(value));
    const cell = typeof value === "object" ? "" : String(value).trim();
    if (cell) this.#cells.add(cell, row);
  }

  plan(options: TableOptions): FieldPlan {
    const holdsOnly = (...kinds: ValueKind[]): boolean => this.#kinds.isSubsetOf(new Set(kinds));
    const typed = (type: Column["type"], ...notes: string[]): FieldPlan => ({ type, convert: asTyped, notes });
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

export function loadRecords(name: string, records: Records, options: TableOptions, store: TableStore): void {
  const profiles = new Map<string, FieldProfile>();
  let row = 0;
  for (const record of records()) {
    const fields = fieldsOf(record);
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
    const fields = fieldsOf(record);
    for (const { key, convert } of columns) writer.add(Object.hasOwn(fields, key) ? convert(fields[key]) : null);
  }
  writer.finish();
}
