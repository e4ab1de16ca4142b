import type { SQLInputValue, StatementSync } from "node:sqlite";
import { isDeno } from "./runtime.ts";

/** A statement's rows, one at a time. An error on the way is thrown, and never passes for the end. */
export function* iterateRows(statement: StatementSync, parameters: SQLInputValue[]): Generator<unknown> {
  yield* statement.iterate(...parameters);
  // Deno's iterator ends quietly at an error, and only `all` reports it. By now the rows are known to be few enough.
  if (isDeno) statement.all(...parameters);
}
