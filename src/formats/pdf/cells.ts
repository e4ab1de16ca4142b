// Tells a page's paragraphs from what may be the cells of a table. Phrases that are drawn one under the other make a
// stack, which is a paragraph, a cell whose text wraps, or a whole column of a table that is drawn column by column.
import {
  type Band,
  type Extent,
  extentOf,
  holdsForMost,
  isNumeric,
  last,
  overlaps,
  type Phrase,
  runsOf,
  sharesBaseline,
  widthOf,
} from "./span.ts";

/** A stack of phrases. */
export interface Cell extends Extent, Band {
  phrases: [Phrase, ...Phrase[]];
}

// These distances are in multiples of the font size.
const MAX_LEADING = 1.65;
const MIN_PROSE_WIDTH = 10;
const MAX_SCALE_STEP = 5;
const SAME_BASELINE = 0.25;
/** Less than a line, and more than the half line by which a cell that spans two rows misses them. */
const LEVEL = 0.8;
/** A taller stack is no cell, so a page's column of text is never joined into one line. */
const MAX_CELL_LINES = 12;
/** Fewer lines of words side by side are more often addresses, or authors with their institutes, than a table. */
const MIN_WORD_COLUMN_LINES = 5;

export function cellOf(phrases: Cell["phrases"]): Cell {
  const [{ y, size }] = phrases;
  return { phrases, ...extentOf(phrases), top: y, bottom: last(phrases).y, size };
}

/** Whether two cells are at the same height, at least in part. */
export function areLevel(a: Band, b: Band): boolean {
  // With the larger font's size, a big title would count as level with the row below it.
  const slack = LEVEL * Math.min(a.size, b.size);
  return a.top < b.bottom + slack && b.top < a.bottom + slack;
}

const startsInLowerCase = ({ text }: Phrase): boolean => /^\p{Ll}/u.test(text);
/** In a script that has no capitals, any line may. */
const mayContinueSentence = ({ text }: Phrase): boolean => /^[\p{Ll}\p{Lo}]/u.test(text);

function toStacks(phrases: Phrase[]): Cell[] {
  const stacks = runsOf(phrases, (run, phrase, index) => {
    const above = last(run);
    const step = (phrase.y - above.y) / phrase.size;
    if (step < 0.55 || step > MAX_LEADING || !overlaps(above, phrase)) return false;
    if (Math.abs(above.size - phrase.size) > 0.15 * phrase.size) return false;
    if (isNumeric(above.text) && isNumeric(phrase.text)) return false;
    // A line that spans several cells, above or below them, is part of none.
    const [before, after] = [phrases[index - 2], phrases[index + 1]];
    if (before && sharesBaseline(before, above) && overlaps(before, phrase)) return false;
    return !(after && sharesBaseline(after, phrase) && overlaps(after, above));
  });
  return stacks.map(cellOf);
}

/** Whether a stack reads as running text: long lines that fill its width, with sentences going on from one to the next. */
function flows(stack: Cell): boolean {
  const { phrases, size } = stack;
  const width = widthOf(stack);
  // A caption in the margin is narrow, but plainly one sentence.
  const goesOn = (phrase: Phrase): boolean => startsInLowerCase(phrase) && phrase.text.includes(" ");
  if (phrases.length > 2 && /^\p{Lu}.* /u.test(phrases[0].text) && holdsForMost(phrases.slice(1), goesOn)) return true;
  if (phrases.length < 2 || width < MIN_PROSE_WIDTH * size) return false;
  const isFull = holdsForMost(phrases.slice(0, -1), (phrase) => widthOf(phrase) > 0.7 * width);
  return isFull && phrases.filter(mayContinueSentence).length >= (phrases.length - 1) / 4;
}

/** Gives, for each phrase, all those that are on the very same baseline. */
function byBaseline(phrases: Phrase[]): Map<Phrase, Phrase[]> {
  const sorted = phrases.toSorted((a, b) => a.y - b.y);
  const rows = runsOf(sorted, (run, { y, size }) => y - run[0].y < SAME_BASELINE * size);
  return new Map(rows.flatMap((row) => row.map((phrase) => [phrase, row])));
}

/** Cuts a stack that is really a column, at each line that has the rest of a row beside it. */
function cutColumn(stack: Cell, rows: Map<Phrase, Phrase[]>): Cell[] {
  const { phrases } = stack;
  const isLong = phrases.length >= MIN_WORD_COLUMN_LINES;
  const startsRow = phrases.map((phrase) => {
    const row = rows.get(phrase) ?? [];
    return (isLong && row.length >= 3) || (row.length > 1 && row.some(({ text }) => isNumeric(text)));
  });
  const count = startsRow.filter(Boolean).length;
  if (count >= Math.max(2, phrases.length / 3)) return runsOf(phrases, (_, __, index) => !startsRow[index]).map(cellOf);
  // A heading, or a row with only its first cell, is drawn just before the row below it.
  const end = last(phrases);
  const isAlone = (phrase: Phrase): boolean => rows.get(phrase)?.length === 1;
  const endsInRow = last(startsRow) || (!isAlone(end) && phrases.slice(0, -1).every(isAlone));
  if (!endsInRow || startsInLowerCase(end)) return [stack];
  return [cellOf(phrases.slice(0, -1) as Cell["phrases"]), cellOf([end])];
}

/** Groups cells that are drawn one after the other and side by side, as most tables draw a row. */
function drawnRows(cells: Cell[]): Cell[][] {
  return runsOf(cells, (row, cell, index) => {
    const before = last(row);
    // A caption in the margin may be drawn right after a row, but it reaches up past the row before.
    const previous = cells[index - row.length - 1];
    if (previous && previous.top > cell.top && previous.bottom < row[0].top - cell.size) return false;
    if (Math.max(before.phrases.length, cell.phrases.length) > MAX_CELL_LINES) return false;
    const isLevel = areLevel(before, cell) || areLevel(row[0], cell);
    return isLevel && !row.some((other) => overlaps(other, cell));
  });
}

/**
 * Finds lines that are drawn as a column but keep their own spacing, out of step with whatever is beside them: the scale
 * of a chart, or text with wide leading.
 */
function findLoneColumns(drawn: Cell[][], rows: Map<Phrase, Phrase[]>): Cell[] {
  const columns = runsOf(drawn, (run, row) => {
    const [[before, beside], [cell, next]] = [last(run), row] as [[Cell, Cell?], [Cell, Cell?]];
    return !beside && !next && overlaps(before, cell) && Math.abs(cell.top - before.top) < MAX_SCALE_STEP * cell.size;
  });
  const isInRow = ({ phrases }: Cell): boolean => phrases.some((phrase) => (rows.get(phrase)?.length ?? 0) > 1);
  return columns
    .filter((column) => column.length >= MIN_WORD_COLUMN_LINES)
    .map((column) => column.flat())
    .filter((cells) => cells.filter(isInRow).length < 0.6 * cells.length)
    .flat();
}

/** Sorts phrases, given in drawing order, into paragraphs and the pieces of rows that were drawn together. */
export function findCells(phrases: Phrase[]): { paragraphs: Cell[]; pieces: Cell[][] } {
  const stacks = toStacks(phrases);
  const flowing = new Set(stacks.filter(flows));
  const rows = byBaseline(stacks.flatMap((stack) => (flowing.has(stack) ? [] : stack.phrases)));
  const cells = stacks.flatMap((stack) =>
    flowing.has(stack) || stack.phrases.length === 1 ? [stack] : cutColumn(stack, rows),
  );
  const drawn = drawnRows(cells);
  const lone = new Set(findLoneColumns(drawn, rows));
  const isText = (cell: Cell): boolean => flowing.has(cell) || lone.has(cell) || cell.phrases.length > MAX_CELL_LINES;
  const { paragraphs = [], pieces = [] } = Object.groupBy(drawn, (row) =>
    row.every(isText) ? "paragraphs" : "pieces",
  );
  // A chart's scale is in no table, but neither does it part the rows beside it.
  return {
    paragraphs: paragraphs.flat().filter(({ phrases }) => !isNumeric(phrases[0].text) || phrases.length > 1),
    pieces,
  };
}
