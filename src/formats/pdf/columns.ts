// Finds the columns of a table from where its cells lie, and puts each row's text in them.
import { type Cell, cellOf } from "./cells.ts";
import { toLines } from "./lines.ts";
import {
  byLeft,
  type Extent,
  extentOf,
  isNumeric,
  last,
  overlaps,
  type PdfSpan,
  type Phrase,
  runsOf,
  widthOf,
} from "./span.ts";

/** A gap of this many font sizes parts two cells, if the text after it lines up with that of other rows. */
const ALIGNED_GAP = 0.4;
const MIN_ALIGNED_ROWS = 3;

interface PlacedColumn extends Extent {
  /** By the index of their row. */
  cells: Map<number, Cell>;
}

/** Splits the cells of a tight table, which lie too close to be told apart within one line. */
function splitTightCells(rows: Cell[][]): Cell[][] {
  const wordGroups = (phrase: Phrase): PdfSpan[][] =>
    runsOf(phrase.parts, (run, part) => part.left - last(run).right < ALIGNED_GAP * phrase.size + (phrase.pitch ?? 0));
  const edgesOf = ({ left, right }: Extent): string[] => [`${Math.round(left)}<`, `${Math.round(right)}>`];
  const groups = new Map(
    rows.flat().map((cell) => [cell, cell.phrases.length === 1 ? wordGroups(cell.phrases[0]) : []]),
  );
  const edges = Map.groupBy([...groups.values()].flat().map(extentOf).flatMap(edgesOf), (edge) => edge);
  const isAligned = (group: PdfSpan[]): boolean =>
    edgesOf(extentOf(group)).some((edge) => (edges.get(edge)?.length ?? 0) >= MIN_ALIGNED_ROWS);
  return rows.map((row) =>
    row.flatMap((cell) => {
      const pieces = runsOf(groups.get(cell) ?? [], (_, group) => !isAligned(group));
      if (pieces.length < 2) return [cell];
      return pieces.flatMap((piece) => toLines(piece.flat()).flat()).map((phrase) => cellOf([phrase]));
    }),
  );
}

/** Parts a column between two cells of one row, which only the cells of other rows had joined. */
function divideColumn(column: PlacedColumn, a: Cell, b: Cell): PlacedColumn[] {
  const { left, right } = extentOf([column, a, b]);
  const middle = (Math.min(a.right, b.right) + Math.max(a.left, b.left)) / 2;
  const cellsWhere = (test: (cell: Cell) => boolean): PlacedColumn["cells"] =>
    new Map([...column.cells].filter(([, cell]) => test(cell)));
  const isBefore = (cell: Cell): boolean => cell.left + cell.right < 2 * middle;
  return [
    { left, right: middle, cells: cellsWhere(isBefore) },
    { left: middle, right, cells: cellsWhere((cell) => !isBefore(cell)) },
  ];
}

/**
 * Merges neighbours that are really one column, as when a heading is set to the left and its numbers to the right. Two
 * that have cells in the same row never are. `bridges` are the cells that reach over just two columns.
 */
function mergeColumns(columns: PlacedColumn[], bridges: Cell[]): PlacedColumn[] {
  const doubt = (a: PlacedColumn, b: PlacedColumn): number => {
    if (a.cells.keys().some((row) => b.cells.has(row))) return Number.POSITIVE_INFINITY;
    const gap = b.left - a.right;
    const isClose = a.cells.values().some(({ size }) => gap < size);
    if (isClose || bridges.some((cell) => overlaps(cell, a) && overlaps(cell, b))) return 0;
    return Math.min(a.cells.size, b.cells.size) === 1 ? gap : Number.POSITIVE_INFINITY;
  };
  while (true) {
    const doubts = columns.slice(1).map((column, index) => doubt(columns[index] as PlacedColumn, column));
    const least = Math.min(...doubts);
    if (!Number.isFinite(least)) return columns;
    const at = doubts.indexOf(least);
    const [a, b] = columns.slice(at, at + 2) as [PlacedColumn, PlacedColumn];
    columns.splice(at, 2, { ...extentOf([a, b]), cells: new Map([...a.cells, ...b.cells]) });
  }
}

/** Narrow cells go first, so that one which spans several columns finds them there and changes none. */
export function findColumns(rows: Cell[][]): Extent[] {
  const cells = rows.flatMap((row, index) => (row.length > 1 ? row.map((cell) => ({ cell, index })) : []));
  const columns: PlacedColumn[] = [];
  const bridges: Cell[] = [];
  for (const { cell, index } of cells.sort((a, b) => widthOf(a.cell) - widthOf(b.cell))) {
    const [column, ...others] = columns.filter((each) => overlaps(each, cell));
    const neighbour = column?.cells.get(index);
    if (others.length === 1) bridges.push(cell);
    if (others.length > 0) continue;
    if (!column) columns.push({ left: cell.left, right: cell.right, cells: new Map([[index, cell]]) });
    else if (neighbour && !overlaps(neighbour, cell)) {
      const halves = divideColumn(column, neighbour, cell);
      halves[cell.left < neighbour.left ? 0 : 1]?.cells.set(index, cell);
      columns.splice(columns.indexOf(column), 1, ...halves);
    } else Object.assign(column, extentOf([column, cell])).cells.set(index, cell);
  }
  return mergeColumns(columns.sort(byLeft), bridges);
}

/** The indexes of the columns that a cell lies in, leaving out those that it only grazes. There is always one. */
function columnsUnder(cell: Extent, columns: Extent[]): number[] {
  const shares = columns.map((column) => {
    const shared = Math.min(column.right, cell.right) - Math.max(column.left, cell.left);
    return shared > 0 ? shared / Math.min(widthOf(column), widthOf(cell)) : shared;
  });
  const enough = Math.min(0.5, Math.max(...shares));
  return shares.flatMap((share, index) => (share >= enough ? [index] : []));
}

/** A line that ends in a hyphen, or in a script with no spaces, goes straight on. */
function unwrappedText({ phrases }: Cell): string {
  return phrases
    .map(({ text }) => text)
    .join("\n")
    .replace(/(?<=\p{L}-)\n|(?<=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])\n(?=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/gu, "")
    .replaceAll("\n", " ");
}

/** A phrase's words. PDF.js does not place them within a span, so their extents are estimated from their lengths. */
function placedWords({ parts }: Phrase): PdfSpan[] {
  return parts.flatMap((part) =>
    [...part.text.matchAll(/\S+/g)].map(({ 0: text, index }) => {
      const at = (offset: number): number => part.left + (widthOf(part) * offset) / part.text.length;
      return { ...part, text, left: at(index), right: at(index + text.length), spaced: index > 0 || part.spaced };
    }),
  );
}

/**
 * Gives a text for each of the columns that a cell lies in, if it is really several cells that nearly touch. That is so
 * if its words fall into those columns, and are numbers, or stand apart, or complete a full row.
 */
function divideCell({ phrases }: Cell, columns: Extent[], completesRow: boolean): string[] | undefined {
  if (columns.length < 2 || phrases.length > 1) return undefined;
  const columnOf = (word: PdfSpan): number | undefined => columnsUnder(word, columns)[0];
  const groups = runsOf(placedWords(phrases[0]), (run, word) => !word.spaced || columnOf(word) === columnOf(last(run)));
  if (groups.length !== columns.length) return undefined;
  const written = ({ text, spaced }: PdfSpan): string => (spaced ? ` ${text}` : text);
  const texts = groups.map((words) => words.map(written).join("").trim());
  const isApart = (word: PdfSpan, before: PdfSpan): boolean =>
    phrases[0].parts.some(({ left }) => left === word.left) && word.left - before.right > ALIGNED_GAP * word.size;
  const standApart = groups.slice(1).every(([word], index) => isApart(word, last(groups[index] as PdfSpan[])));
  return completesRow || standApart || texts.every(isNumeric) ? texts : undefined;
}

function fillRow(row: Cell[], columns: Extent[]): string[] {
  const texts = columns.map(() => "");
  const put = (at: number, text: string): void => {
    texts[at] = texts[at] ? `${texts[at]} ${text}` : text;
  };
  const places = row.map((cell) => columnsUnder(cell, columns));
  const isFull = places.flat().length === columns.length && row.length > Math.max(2, 0.7 * columns.length);
  for (const [index, cell] of row.entries()) {
    const under = places[index] as number[];
    const spanned = under.map((at) => columns[at] as Extent);
    const divided = divideCell(cell, spanned, isFull);
    if (divided) for (const [offset, text] of divided.entries()) put(under[offset] as number, text);
    else put(under.find((at) => texts.slice(at).every((later) => !later)) ?? last(under), unwrappedText(cell));
  }
  return texts;
}

/** Gives each row, whose cells go from left to right, as one text for each column. An empty cell is "". */
export function toGrid(drawn: Cell[][]): string[][] {
  const rows = splitTightCells(drawn);
  const columns = findColumns(rows);
  return rows.map((row) => fillRow(row, columns));
}
