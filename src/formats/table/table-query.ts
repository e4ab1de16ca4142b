// The server's side of SQL over tables. One child task loads the file into a database, which is cached, and SQLite's
// own task then queries that.
import { ToolError } from "../../errors.ts";
import { listed, quoted } from "../../text/wording.ts";
import type { Convert } from "../format.ts";
import { cached, runJob, shownName } from "../run-job.ts";
import { runQuery } from "../sqlite/sqlite.ts";
import type { LoadedTables } from "./store.ts";
import type { DateOrder, DecimalMark } from "./written-values.ts";

/** What the caller has said about the file, so that it need not be inferred. */
export interface TableOptions {
  /** The number of the row that holds the columns' names, or 0 if none does. */
  header?: number;
  decimal?: DecimalMark;
  dates?: DateOrder;
  encoding?: string;
}

const MAX_NOTES = 20;
const OPTION = /^(header=\d{1,6}|decimal=(point|comma)|dates=(dmy|mdy))$/;

/** Parses what follows a table's file name, such as `?header=3&decimal=comma&q=SELECT …`. */
function parseTableSuffix(suffix: string): { options: TableOptions; sql: string } {
  const [, before = suffix, sql = ""] = /^\?(|.*?&)q=(.*)$/s.exec(suffix) ?? [];
  const given = before.split("&").filter(Boolean);
  const wrong = given.find((option) => !OPTION.test(option));
  if (wrong !== undefined) {
    const forms = "?q=SELECT …, with any of header=N&, decimal=point|comma& and dates=dmy|mdy& before the q";
    throw new ToolError("invalid_arguments", `${quoted(wrong)} is not understood. A table is read with ${forms}.`);
  }
  const { header, ...others } = Object.fromEntries(given.map((option) => option.split("=")));
  return { options: { ...others, header: header && Number(header) }, sql };
}

function tablesInWords({ tables }: LoadedTables): string {
  const each = tables.map(({ name, columns }) => `${name} (${listed(columns, 50)})`);
  return `${tables.length > 1 ? "The tables are" : "The table is"} ${listed(each, 10)}.`;
}

export const queryTable: Convert = async (resource, { suffix }, call) => {
  const shown = shownName(resource, call);
  const { options, sql } = parseTableSuffix(suffix);
  const loading = { ...options, name: resource.name, encoding: resource.encoding };
  const loaded = await runJob("table", resource, loading, call);
  const job = { source: { bytes: loaded.database }, shown, suffix: `?q=${sql}`, hint: tablesInWords(loaded) };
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
