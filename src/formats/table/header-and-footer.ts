// Tells a table's data from the rows around it: a title, the names of its columns and their units, a total, remarks.

import type { ColumnPlan } from "./column-profile.ts";
import { type CellKind, cellKind } from "./written-values.ts";

export interface GridRow {
  /** Trimmed. A cell that a row lacks is missing from the array. */
  cells: string[];
  /** Counts from 1, and counts empty rows too. */
  number: number;
}

export interface Header {
  /** Missing if the data begins at once. */
  names?: GridRow;
  /** Whether `names` could as well be data, since it and the rows below it are all text. */
  isGuess?: boolean;
  /** A row of units below the names. */
  units?: GridRow;
  /** The number of the first row that may be data. */
  dataFrom: number;
}

const COMMENT = /^(#+ |\/\/)/;
const TOTAL =
  /^((grand )?totals?|sum|summe|gesamt(summe)?|totaal|totale|total général|suma|razem|итого|всего|合計|合计|总计|합계):?$/i;
/** A sentence, a label with a colon, or a footnote. */
const REMARK = /\S \S+ \S|[:：]\D|^[*#©]/;
/** Closes a table that was copied from Markdown. */
const CODE_FENCE = "```";
/** Rounded amounts may miss their total by this share. */
const TOLERANCE = 0.001;

export const filledCells = ({ cells }: GridRow): string[] => cells.filter(Boolean);

/** A row with what is needed to judge it. */
interface JudgedRow extends GridRow {
  filled: number;
  kinds: CellKind[];
  /** The commonest kind in each column of the rows below. */
  below: CellKind[];
  followsGap: boolean;
}

function judgeRows(rows: GridRow[]): JudgedRow[] {
  const counts: Map<CellKind, number>[] = [];
  const commonest = (seen: Map<CellKind, number> | undefined): CellKind =>
    [...(seen ?? [])].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "empty";
  const fromBottom = [...rows.entries()].reverse().map(([index, row]) => {
    const kinds = Array.from(row.cells, cellKind);
    const below = Array.from(counts, commonest);
    for (const [column, kind] of kinds.entries()) {
      if (kind === "empty") continue;
      const seen = counts[column] ?? new Map<CellKind, number>();
      counts[column] = seen.set(kind, (seen.get(kind) ?? 0) + 1);
    }
    const followsGap = row.number - 1 > (rows[index - 1]?.number ?? row.number);
    return { ...row, filled: filledCells(row).length, kinds, below, followsGap };
  });
  return fromBottom.reverse();
}

const isValue = (kind: CellKind | undefined): boolean => kind !== undefined && kind !== "empty" && kind !== "text";

/** Whether the row has words above numbers or dates. */
function namesValues({ kinds, below }: JudgedRow): boolean {
  return kinds.some((kind, column) => kind === "text" && isValue(below[column]));
}

/** Whether the row has numbers or dates above more of the same. */
function holdsValues({ kinds, below }: JudgedRow): boolean {
  return kinds.some((kind, column) => isValue(kind) && kind === below[column]);
}

const isClearHeader = (row: JudgedRow): boolean => namesValues(row) && !holdsValues(row);
const repeatsNames = (row: GridRow): boolean => new Set(filledCells(row)).size < filledCells(row).length;

/** Tells a title from a header that lacks some names. `full` is the first full row below it. */
function isTitle(row: JudgedRow, full: JudgedRow): boolean {
  if (row.filled * 2 > full.filled) return false;
  if (full.followsGap || row.cells.length === 1) return true;
  const isAtLeft = row.cells.findIndex(Boolean) <= full.cells.findIndex(Boolean);
  return row.filled === 1 && isAtLeft && (full.filled > 2 || !holdsValues(full));
}

/** Returns a clear header that comment lines, or narrower rows and an empty one, set apart from what is above. */
function headerSetApart(rows: JudgedRow[]): JudgedRow | undefined {
  const afterComments = rows.findIndex(({ cells }) => !COMMENT.test(cells[0] ?? ""));
  return rows.find((row, index) => {
    const isWider = rows.slice(0, index).every(({ filled }) => filled < row.filled || filled === 1);
    return index > 0 && isClearHeader(row) && (index === afterComments || (row.followsGap && isWider));
  });
}

function chooseHeader(rows: JudgedRow[]): JudgedRow {
  const usual = rows.map(({ filled }) => filled).sort((a, b) => a - b)[rows.length >> 1] as number;
  const full = rows.filter(({ filled }) => filled >= usual);
  const apart = headerSetApart(rows);
  if (apart && apart.filled >= usual) return apart;
  const [first, second] = full as [JudgedRow, ...JudgedRow[]];
  // Names of groups may stand above the columns' own.
  const isGroups = second && repeatsNames(first) && !repeatsNames(second) && isClearHeader(second);
  if (isGroups && second.kinds.every((kind) => kind === "text")) return second;
  const clear = rows.find((row) => row.filled * 2 > usual && isClearHeader(row));
  const next = clear && rows[rows.indexOf(clear) + 1];
  if (clear === first || (clear?.followsGap && !(next && isClearHeader(next)))) return clear;
  if (isClearHeader(first)) return first;
  const above = rows.slice(0, rows.indexOf(first)).filter((row) => !isTitle(row, first));
  return above.sort((a, b) => b.filled - a.filled)[0] ?? first;
}

/** Whether the row numbers its columns, as 1, 2, 3. */
function countsUp(row: GridRow): boolean {
  const numbers = row.cells.filter((cell) => cellKind(cell) === "number").map(Number);
  return numbers.length > 2 && numbers.every((number, index) => number === (numbers[0] as number) + index);
}

/** Units are in brackets, or else stand only above numbers and dates. */
function isUnits(row: JudgedRow): boolean {
  if (!isClearHeader(row)) return false;
  const isUnit = (kind: CellKind, column: number): boolean =>
    kind === "empty" || isValue(row.below[column]) || /^[([].*[)\]]$/.test(row.cells[column] ?? "");
  return row.kinds.every(isUnit) && row.below.length > 1;
}

/** `rows` are the first rows that are not empty, and there is at least one. */
export function findHeader(rows: GridRow[]): Header {
  const candidates = judgeRows(rows);
  const names = chooseHeader(candidates);
  if (holdsValues(names) && !namesValues(names) && !countsUp(names)) return { dataFrom: names.number };
  const next = candidates[candidates.indexOf(names) + 1];
  const units = next && isUnits(next) ? next : undefined;
  const isGuess = !namesValues(names) && !names.kinds.some(isValue) && names.below.length > 0;
  return { names, isGuess, units, dataFrom: (units ?? names).number + 1 };
}

export function isLabelledTotal({ cells }: GridRow): boolean {
  return TOTAL.test(cells.find(Boolean) ?? "");
}

/** This runs on every row, so it must be quick. */
export function mayBeFooter(row: GridRow): boolean {
  return (!row.cells[1] && filledCells(row).length === 1) || isLabelledTotal(row);
}

/** Returns where the remarks begin among a table's last rows: single cells of prose that an empty row sets apart. */
export function startOfRemarks(last: GridRow[], lastDataRow: number, width: number): number {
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
export function addsUp(
  total: GridRow,
  plans: ColumnPlan[],
  eachRowAbove: (visit: (row: GridRow) => void) => void,
): boolean {
  const amountsOf = ({ cells }: GridRow): number[] =>
    plans.map(({ type, convert }, column) => (type !== "TEXT" && cells[column] && Number(convert(cells[column]))) || 0);
  let sums = plans.map(() => 0);
  eachRowAbove((row) => {
    sums = amountsOf(row).map((amount, column) => amount + (sums[column] as number));
  });
  const isSum = (amount: number, column: number): boolean =>
    Math.abs(amount - (sums[column] as number)) < Math.abs(amount) * TOLERANCE;
  return amountsOf(total).some(isSum);
}
