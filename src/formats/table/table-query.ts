// The server's side of SQL over tables. One child task loads the file into a database, which is cached, and SQLite's
// own task then queries that.
import { ToolError } from "../../errors.ts";
import { listed } from "../../text/wording.ts";
import type { Convert } from "../format.ts";
import { requireDocumentSize } from "../job.ts";
import { cached, runJob, shownName } from "../run-job.ts";
import { runQuery } from "../sqlite/sqlite.ts";
import { parseTableSuffix } from "./options.ts";
import type { LoadedTables } from "./store.ts";

const MAX_NOTES = 20;

function namesOf({ tables }: LoadedTables): string {
  const each = tables.map(({ name, columns }) => `${name} (${listed(columns, 50)})`);
  return `${tables.length > 1 ? "The tables are" : "The table is"} ${listed(each, 10)}.`;
}

export const queryTable: Convert = async (resource, { suffix }, call) => {
  const shown = shownName(resource, call);
  const { options, sql } = parseTableSuffix(suffix);
  requireDocumentSize(shown, resource.bytes.size);
  const loading = { ...options, name: resource.name, encoding: resource.encoding };
  const loaded = await runJob("table", resource, loading, call);
  const job = { source: { bytes: loaded.database }, shown, suffix: `?q=${sql}`, hint: namesOf(loaded) };
  const { text, columnsRead } = await cached(resource, [loading, sql], call, () => runQuery(job, call));

  // A query is told only of the tables and columns that it reads.
  const isOverview = sql.trim() === "";
  const assumptions = loaded.assumptions.filter(
    ({ table, column }) =>
      isOverview ||
      table === undefined ||
      columnsRead.some((read) => read.table === table && (column === undefined || read.column === column)),
  );
  const ambiguity = assumptions.find(({ isAmbiguous }) => isAmbiguous);
  if (ambiguity && !isOverview) throw new ToolError("invalid_arguments", ambiguity.note);
  const notes = assumptions.map(({ table, note }) => (table && loaded.tables.length > 1 ? `${table}: ${note}` : note));
  if (notes.length > MAX_NOTES) {
    notes.splice(MAX_NOTES, notes.length, `${notes.length - MAX_NOTES} more notes come with queries of their columns.`);
  }
  return { kind: "sqlite", text, notes, suffix: "" };
};
