// Tells the rows that close a table, such as a total or a source line, from its data.
import type { ColumnPlan } from "./column-profile.ts";
import { filledCells, type Row } from "./header.ts";

const TOTAL =
  /^((grand )?totals?|sum|summe|gesamt(summe)?|totaal|totale|total général|suma|razem|итого|всего|合計|合计|总计|합계):?$/i;
/** A sentence, a label with a colon, or a footnote. */
const REMARK = /\S \S+ \S|[:：]\D|^[*#©]/;
/** Closes a table that was copied from Markdown. */
const CODE_FENCE = "```";
/** Rounded amounts may miss their total by this share. */
const TOLERANCE = 0.001;

export function isLabelledTotal({ cells }: Row): boolean {
  return TOTAL.test(cells.find(Boolean) ?? "");
}

/** This runs on every row, so it must be quick. */
export function mayBeFooter(row: Row): boolean {
  return (!row.cells[1] && filledCells(row).length === 1) || isLabelledTotal(row);
}

/** Returns where the remarks begin among a table's last rows: single cells of prose that an empty row sets apart. */
export function startOfRemarks(last: Row[], lastDataRow: number, width: number): number {
  const start = last.findIndex(
    (row, index) =>
      row.cells[0] === CODE_FENCE ||
      (width > 1 &&
        REMARK.test(filledCells(row)[0] ?? "") &&
        row.number > (last[index - 1]?.number ?? lastDataRow) + 1 &&
        last.slice(index).every((each) => filledCells(each).length === 1)),
  );
  return start < 0 ? last.length : start;
}

/** Whether some number of the row is the sum of its column. The label alone could be a name, as of a company. */
export function addsUp(total: Row, plans: ColumnPlan[], eachRowAbove: (visit: (row: Row) => void) => void): boolean {
  const amountsOf = ({ cells }: Row): number[] =>
    plans.map(({ type, convert }, column) => (type !== "TEXT" && cells[column] && Number(convert(cells[column]))) || 0);
  let sums = plans.map(() => 0);
  eachRowAbove((row) => {
    sums = amountsOf(row).map((amount, column) => amount + (sums[column] as number));
  });
  const isSum = (amount: number, column: number): boolean =>
    Math.abs(amount - (sums[column] as number)) < Math.abs(amount) * TOLERANCE;
  return amountsOf(total).some(isSum);
}
