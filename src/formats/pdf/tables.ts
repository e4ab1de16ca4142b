// Finds a page's tables by position, whatever the order in which their cells were drawn.
import { areLevel, type Cell, findCells } from "./cells.ts";
import { findColumns, toGrid } from "./columns.ts";
import {
  type Band,
  byLeft,
  type Extent,
  extentOf,
  holdsForMost,
  isNumeric,
  last,
  overlaps,
  type Phrase,
  runsOf,
} from "./span.ts";

export interface PageTableRow extends Band {
  /** The text in each column, from left to right. */
  texts: string[];
}

export interface PageTable extends Extent {
  rows: [PageTableRow, ...PageTableRow[]];
  phrases: Phrase[];
}

interface PlacedRow extends Extent, Band {
  cells: Cell[];
  /** The usual baseline of its shortest cells, which other cells of the row are likeliest to share. */
  y: number;
  /** Whether its cells were drawn one after the other. */
  isDrawnWhole: boolean;
}

/** Rows that are more font sizes apart are in different tables. */
const MAX_ROW_STEP = 4;
/** After a wider gap than this, another table may begin. */
const SECTION_STEP = 2.5;
/** More lines than this with one cell each end a table. */
const MAX_LONE_ROWS = 3;
/** Labels that fill less of their grid, with no row of headings, are scattered, as on a chart. */
const MIN_FILL = 0.25;
/** A page with more phrases, or more in one row, is a map or a chart, and finding columns takes quadratic time. */
const MAX_PHRASES = 10_000;
const MAX_COLUMNS = 200;
/** A bullet, or the number of an item or a line. */
const MARKER = /^([^\p{L}\p{N}]|o|[([]?(\d{1,3}|\p{L}|[ivx]+)[.)\]])$/u;

function placeRow(unsorted: Cell[], isDrawnWhole: boolean): PlacedRow {
  const cells = unsorted.toSorted(byLeft);
  const fewest = Math.min(...cells.map(({ phrases }) => phrases.length));
  const shortest = cells.filter(({ phrases }) => phrases.length === fewest).sort((a, b) => a.top - b.top);
  const { top: y, size } = shortest[(shortest.length - 1) >> 1] as Cell;
  const [top, bottom] = [Math.min(...cells.map((cell) => cell.top)), Math.max(...cells.map((cell) => cell.bottom))];
  return { cells, ...extentOf(cells), top, bottom, size, y, isDrawnWhole };
}

const cellsOf = (rows: PlacedRow[]): Cell[] => rows.flatMap(({ cells }) => cells);
const hasCells = ({ cells }: PlacedRow): boolean => cells.length > 1;

function joinRows(rows: [PlacedRow, ...PlacedRow[]], isDrawnWhole: boolean): PlacedRow {
  return rows.length === 1 ? rows[0] : placeRow(cellsOf(rows), isDrawnWhole);
}

/** The middles of the gaps between paragraphs that stand side by side, which part the page's own columns. */
function findGutters(paragraphs: Cell[]): number[] {
  const tall = paragraphs.filter(({ phrases }) => phrases.length > 2);
  return tall.flatMap((a) => {
    const beside = tall.filter((b) => b.left >= a.right && areLevel(a, b));
    return beside.length > 0 ? [(a.right + extentOf(beside).left) / 2] : [];
  });
}

/** Joins the pieces that share a baseline, unless a paragraph or a gutter parts them. */
function joinPieces(pieces: Cell[][], paragraphs: Cell[]): PlacedRow[] {
  const gutters = findGutters(paragraphs);
  const continuesRow = (run: PlacedRow[], piece: PlacedRow): boolean => {
    const gap = { left: extentOf(run).right, right: piece.left };
    if (Math.max(piece.size / last(run).size, last(run).size / piece.size) > 1.7) return false;
    if (gap.left >= gap.right) return true;
    if (gutters.some((x) => gap.left < x && x < gap.right)) return false;
    return !paragraphs.some((paragraph) => overlaps(paragraph, gap) && areLevel(piece, paragraph));
  };
  const sorted = pieces.map((cells) => placeRow(cells, true)).sort((a, b) => a.y - b.y);
  const levels = runsOf(sorted, ([first], { y, size }) => y - first.y < 0.5 * Math.min(size, first.size));
  return levels.flatMap((level) => runsOf(level.sort(byLeft), continuesRow).map((run) => joinRows(run, false)));
}

/** Stacks rows that lie under one another. A paragraph or a wide gap ends a stack. */
function stackRows(rows: PlacedRow[], paragraphs: Cell[]): PlacedRow[][] {
  const stacks: PlacedRow[][] = [];
  let open: (Extent & { rows: PlacedRow[]; bottom: number })[] = [];
  for (const row of rows) {
    open = open.filter(({ rows, bottom }) => row.top - bottom < MAX_ROW_STEP * last(rows).size);
    const isLone = !hasCells(row);
    const stack = open.findLast((each) => {
      const between = (paragraph: Cell): boolean => paragraph.top > each.bottom && paragraph.bottom < row.top;
      if (!overlaps(each, row) || each.rows.length - each.rows.findLastIndex(hasCells) > MAX_LONE_ROWS + 1)
        return false;
      return !paragraphs.some(
        (paragraph) => between(paragraph) && overlaps(paragraph, each) && overlaps(paragraph, row),
      );
    });
    if (stack) {
      stack.rows.push(row);
      Object.assign(stack, isLone ? {} : extentOf([stack, row]), { bottom: Math.max(stack.bottom, row.bottom) });
    } else if (!isLone) {
      open.push({ left: row.left, right: row.right, bottom: row.bottom, rows: [row] });
      stacks.push(last(open).rows);
    }
  }
  return stacks;
}

/**
 * Joins cells that are centred in their row, and so miss its baseline. One that spans two rows lies between them, and
 * goes to the first, as in a spreadsheet.
 */
function joinCentredCells(rows: PlacedRow[]): PlacedRow[] {
  const runs = runsOf(rows, (run, row) => {
    const above = last(run);
    const isWithin = run.some(({ top, bottom }) => bottom > top && row.y < bottom + 0.3 * row.size);
    const isBetween =
      run.length === 1 && row.top - above.bottom < 0.8 * row.size && row.cells.length < above.cells.length;
    const taken = cellsOf(run);
    return (isWithin || isBetween) && !row.cells.some((cell) => taken.some((other) => overlaps(cell, other)));
  });
  return runs.map((run) => joinRows(run, run[0].isDrawnWhole));
}

/** Parts a stack where a heading or a gap is followed by rows whose columns cut across those above. */
function splitTables(stack: PlacedRow[]): PlacedRow[][] {
  const sections = runsOf(stack, (run, row) => hasCells(row) && row.top - last(run).bottom < SECTION_STEP * row.size);
  const columns = sections.map((rows) => findColumns(rows.map(({ cells }) => cells)));
  const straddling = (these: Extent[], those: Extent[]): number =>
    these.filter((column) => those.filter((other) => overlaps(column, other)).length > 1).length;
  let above: Extent[] = [];
  const tables = runsOf(sections, (_, __, index) => {
    if (columns[index - 1]?.length) above = columns[index - 1] as Extent[];
    const below = columns[index] as Extent[];
    return straddling(above, below) + straddling(below, above) < Math.max(2, Math.min(above.length, below.length) / 3);
  });
  return tables.map((table) => {
    const rows = table.flat();
    return rows.slice(rows.findIndex(hasCells), rows.findLastIndex(hasCells) + 1);
  });
}

/** Rules out lists, code with aligned comments, and two columns of text whose lines merely happen to be level. */
function looksLikeTable(rows: PlacedRow[]): boolean {
  const full = rows.filter(hasCells);
  if (full.length < 2 || full.length < rows.length / 3) return false;
  if (full.filter(({ cells }) => cells.length > 2).length >= Math.max(2, full.length / 3)) return true;
  const textAt = ({ cells }: PlacedRow, index: number): string => cells.at(index)?.phrases[0].text ?? "";
  if (holdsForMost(full, (row) => MARKER.test(textAt(row, 0)))) return false;
  if (holdsForMost(full, (row) => isNumeric(textAt(row, -1)))) return true;
  const isCode = ({ cells }: PlacedRow): boolean => cells.every(({ phrases }) => phrases[0].pitch);
  return holdsForMost(full, (row) => row.isDrawnWhole && !isCode(row));
}

/** Leaves out the empty cells that would cost more than they tell. */
function withoutPadding(grid: string[][]): string[][] {
  const fill = grid.flat().filter(Boolean).length / grid.flat().length;
  const hasFullRow = grid.some((texts) => texts.length > 1 && holdsForMost(texts, Boolean));
  if (fill < MIN_FILL && !hasFullRow) return grid.map((texts) => texts.filter(Boolean));
  return grid.map((texts) => {
    const keepsEnd = fill > 0.5 && texts.filter(Boolean).length > 1;
    return keepsEnd ? texts : texts.slice(0, texts.findLastIndex(Boolean) + 1);
  });
}

function toTable(rows: PlacedRow[]): PageTable {
  const grid = withoutPadding(toGrid(rows.map((row) => row.cells)));
  return {
    ...extentOf(rows),
    rows: rows.map(({ top, bottom, size }, index) => ({ top, bottom, size, texts: grid[index] })) as PageTable["rows"],
    phrases: cellsOf(rows).flatMap(({ phrases }) => phrases),
  };
}

/** Finds the tables among phrases that are given in drawing order. */
export function findTables(phrases: Phrase[]): PageTable[] {
  if (phrases.length > MAX_PHRASES) return [];
  const { paragraphs, pieces } = findCells(phrases);
  const rows = joinPieces(pieces, paragraphs);
  if (rows.some(({ cells }) => cells.length > MAX_COLUMNS)) return [];
  return stackRows(rows, paragraphs).map(joinCentredCells).flatMap(splitTables).filter(looksLikeTable).map(toTable);
}
