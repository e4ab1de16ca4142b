// Parses what follows a table's file name, such as `?header=3&decimal=comma&q=SELECT …`.
import { ToolError } from "../../errors.ts";
import { quoted } from "../../text/wording.ts";

export type DecimalMark = "point" | "comma";
export type DateOrder = "dmy" | "mdy";

/** What the caller has said about the file, so that it need not be inferred. */
export interface TableOptions {
  /** The number of the row that holds the columns' names, or 0 if none does. */
  header?: number;
  decimal?: DecimalMark;
  dates?: DateOrder;
  encoding?: string;
}

const OPTION = /^(header=\d{1,6}|decimal=(point|comma)|dates=(dmy|mdy))$/;

export function parseTableSuffix(suffix: string): { options: TableOptions; sql: string } {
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
