// Finds the row that names the columns, among the first rows of a table.
import { MISSING } from "./column-profile.ts";
import { parseDate } from "./dates.ts";
import { parseNumber } from "./numbers.ts";

export interface Row {
  /** Trimmed. A cell that a row lacks is missing from the array. */
  cells: string[];
  /** Counts from 1, and counts empty rows too. */
  number: number;
}

export interface Header {
  /** Missing if the data begins at once. */
  names?: Row;
  /** Whether `names` could as well be data, since it and the rows below it are all text. */
  isGuess?: boolean;
  /** A row of units below the names. */
  units?: Row;
  /** The number of the first row that may be data. */
  dataFrom: number;
}

/** Years are a kind of their own, because they often name columns of other numbers. */
type Kind = "empty" | "text" | "year" | "number" | "date";

const COMMENT = /^(#+ |\/\/)/;

export function kindOf(cell: string | undefined): Kind {
  if (!cell || MISSING.test(cell)) return "empty";
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (parseNumber(cell)) return "number";
  return parseDate(cell) ? "date" : "text";
}

export const filledCells = ({ cells }: Row): string[] => cells.filter(Boolean);

/** A row with what is needed to judge it. */
interface Candidate extends Row {
  filled: number;
  kinds: Kind[];
  /** The commonest kind in each column of the rows below. */
  below: Kind[];
  followsGap: boolean;
}

function candidatesOf(rows: Row[]): Candidate[] {
  const counts: Map<Kind, number>[] = [];
  const commonest = (seen: Map<Kind, number> | undefined): Kind =>
    [...(seen ?? [])].sort((a, b) => b[1] - a[1])[0]?.[0] ?? "empty";
  const fromBottom = [...rows.entries()].reverse().map(([index, row]) => {
    const kinds = Array.from(row.cells, kindOf);
    const below = Array.from(counts, commonest);
    for (const [column, kind] of kinds.entries()) {
      if (kind === "empty") continue;
      const seen = counts[column] ?? new Map<Kind, number>();
      counts[column] = seen.set(kind, (seen.get(kind) ?? 0) + 1);
    }
    const followsGap = row.number - 1 > (rows[index - 1]?.number ?? row.number);
    return { ...row, filled: filledCells(row).length, kinds, below, followsGap };
  });
  return fromBottom.reverse();
}

const isValue = (kind: Kind | undefined): boolean => kind !== undefined && kind !== "empty" && kind !== "text";

/** Whether the row has words above numbers or dates. */
function namesValues({ kinds, below }: Candidate): boolean {
  return kinds.some((kind, column) => kind === "text" && isValue(below[column]));
}

/** Whether the row has numbers or dates above more of the same. */
function holdsValues({ kinds, below }: Candidate): boolean {
  return kinds.some((kind, column) => isValue(kind) && kind === below[column]);
}

const isClearHeader = (row: Candidate): boolean => namesValues(row) && !holdsValues(row);
const repeatsNames = (row: Row): boolean => new Set(filledCells(row)).size < filledCells(row).length;

/** Tells a title from a header that lacks some names. `full` is the first full row below it. */
function isTitle(row: Candidate, full: Candidate): boolean {
  if (row.filled * 2 > full.filled) return false;
  if (full.followsGap || row.cells.length === 1) return true;
  const isAtLeft = row.cells.findIndex(Boolean) <= full.cells.findIndex(Boolean);
  return row.filled === 1 && isAtLeft && (full.filled > 2 || !holdsValues(full));
}

/** Returns a clear header that comment lines, or narrower rows and an empty one, set apart from what is above. */
function headerSetApart(rows: Candidate[]): Candidate | undefined {
  const afterComments = rows.findIndex(({ cells }) => !COMMENT.test(cells[0] ?? ""));
  return rows.find((row, index) => {
    const isWider = rows.slice(0, index).every(({ filled }) => filled < row.filled || filled === 1);
    return index > 0 && isClearHeader(row) && (index === afterComments || (row.followsGap && isWider));
  });
}

function chooseHeader(rows: Candidate[]): Candidate {
  const usual = rows.map(({ filled }) => filled).sort((a, b) => a - b)[rows.length >> 1] as number;
  const full = rows.filter(({ filled }) => filled >= usual);
  const apart = headerSetApart(rows);
  if (apart && apart.filled >= usual) return apart;
  const [first, second] = full as [Candidate, ...Candidate[]];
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
function countsUp(row: Row): boolean {
  const numbers = row.cells.filter((cell) => kindOf(cell) === "number").map(Number);
  return numbers.length > 2 && numbers.every((number, index) => number === (numbers[0] as number) + index);
}

/** Units are in brackets, or else stand only above numbers and dates. */
function isUnits(row: Candidate): boolean {
  if (!isClearHeader(row)) return false;
  const isUnit = (kind: Kind, column: number): boolean =>
    kind === "empty" || isValue(row.below[column]) || /^[([].*[)\]]$/.test(row.cells[column] ?? "");
  return row.kinds.every(isUnit) && row.below.length > 1;
}

/** `rows` are the first rows that are not empty, and there is at least one. */
export function findHeader(rows: Row[]): Header {
  const candidates = candidatesOf(rows);
  const names = chooseHeader(candidates);
  if (holdsValues(names) && !namesValues(names) && !countsUp(names)) return { dataFrom: names.number };
  const next = candidates[candidates.indexOf(names) + 1];
  const units = next && isUnits(next) ? next : undefined;
  const isGuess = !namesValues(names) && !names.kinds.some(isValue) && names.below.length > 0;
  return { names, isGuess, units, dataFrom: (units ?? names).number + 1 };
}
