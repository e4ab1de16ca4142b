// Puts a page's pieces of text in reading order. Tables are found by position. Most PDFs draw the rest in reading order,
// so that is kept except where the geometry contradicts it.
import { drawnLines, toLines } from "./lines.ts";
import { type Extent, extentOf, holdsForMost, last, overlaps, type PdfLine, type PdfSpan, runsOf } from "./span.ts";
import { findTables, type PageTable, type PageTableRow } from "./tables.ts";

/** Lines that lie one under the other, or a table. */
interface TextBlock extends Extent {
  lines: PdfLine[];
  table?: PageTable;
  top: number;
  bottom: number;
}

// These two distances are in multiples of the font size.
const PARAGRAPH_STEP = 1.7;
const BLOCK_STEP = 2.6;
/**
 * Ordering takes quadratic time, so a page with more blocks keeps its drawing order. Such a page is usually a map or a
 * chart.
 */
const MAX_ORDERED_BLOCKS = 1500;
const MAX_INDENT = 32;
const DOT_LEADER_TO_CELL = /(?<!\. ?) ?(?:\. ?){4,}(?=\t)/g;
const DOT_LEADER = / ?(?:\. ?){8,}/g;

/** Whether most of these lines look like the middle of a sentence: several words, starting in lower case. */
function isProse(spans: PdfSpan[]): boolean {
  return holdsForMost(spans, ({ text }) => /^\p{Ll}/u.test(text) && text.split(" ").length >= 4);
}

/**
 * Separates two columns of prose that were drawn row by row. They differ from a table in that sentences continue down
 * each column.
 */
function separateColumns(lines: PdfLine[]): PdfLine[] {
  const sharesGutter = (first: PdfLine, line: PdfLine): boolean =>
    first.length === 2 && line.length === 2 && Math.abs(last(line).left - last(first).left) < 20;
  return runsOf(lines, ([first], line) => sharesGutter(first, line)).flatMap((rows) => {
    const columns = [rows.map((row) => row[0]), rows.map(last)];
    return rows.length >= 4 && columns.every(isProse) ? columns.flat().map((phrase): PdfLine => [phrase]) : rows;
  });
}

/**
 * The block's top is the last line of the first row. If a cell of that row wraps, a heading that is level with the cell's
 * first line is then ordered before the table.
 */
function tableBlock(table: PageTable): TextBlock {
  const { left, right, rows } = table;
  return { lines: [], table, left, right, top: rows[0].bottom - 0.7 * rows[0].size, bottom: last(rows).bottom };
}

/** A table takes the place of the first of its phrases to be drawn. */
function toBlocks(lines: PdfLine[], tables: PageTable[]): TextBlock[] {
  const tableOf = new Map(tables.flatMap((table) => table.phrases.map((phrase) => [phrase, table])));
  const unplaced = new Set<PageTable | undefined>(tables);
  const blocks: TextBlock[] = [];
  for (const drawn of lines) {
    for (const phrase of drawn)
      if (unplaced.delete(tableOf.get(phrase))) blocks.push(tableBlock(tableOf.get(phrase) as PageTable));
    const line = drawn.filter((phrase) => !tableOf.has(phrase)) as PdfLine;
    if (line.length === 0) continue;
    const { y, size } = line[0];
    const extent = extentOf(line);
    const block = blocks.at(-1);
    if (block && !block.table && y > block.bottom && y - block.bottom < BLOCK_STEP * size && overlaps(block, extent)) {
      block.lines.push(line);
      Object.assign(block, extentOf([block, extent]), { bottom: y });
    } else blocks.push({ lines: [line], ...extent, top: y - 0.7 * size, bottom: y });
  }
  return blocks;
}

function mustPrecede(a: TextBlock, b: TextBlock): boolean {
  if (overlaps(a, b)) return a.bottom <= b.top;
  return a.top < b.bottom && b.top < a.bottom && a.left < b.left;
}

/**
 * Sorts blocks topologically: each step takes the earliest drawn block that has no remaining block above it or before
 * it on its row.
 */
function inReadingOrder(blocks: TextBlock[]): TextBlock[] {
  if (blocks.length > MAX_ORDERED_BLOCKS) return blocks;
  const waiting = blocks.map((block) => ({
    block,
    blockers: blocks.filter((other) => other !== block && mustPrecede(other, block)).length,
  }));
  const ordered: TextBlock[] = [];
  while (waiting.length > 0) {
    const ready = waiting.findIndex(({ blockers }) => blockers === 0);
    const [{ block }] = waiting.splice(Math.max(0, ready), 1) as [{ block: TextBlock; blockers: number }];
    ordered.push(block);
    for (const other of waiting) if (mustPrecede(block, other.block)) other.blockers--;
  }
  return ordered;
}

/**
 * Restores the indentation of monospaced lines, relative to the leftmost of them, since indentation matters in code.
 */
function indentCode(lines: PdfLine[]): void {
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (lines[end]?.every(({ pitch }) => pitch)) end++;
    const firsts = lines.slice(start, end).map(([first]) => first);
    const margin = extentOf(firsts).left;
    for (const span of firsts) {
      const columns = Math.round((span.left - margin) / (span.pitch as number));
      if (columns <= MAX_INDENT) span.text = " ".repeat(columns) + span.text;
    }
  }
}

/** A line of the result, with the first and last baselines of what it holds. */
type TextLine = PageTableRow & { table?: PageTable };

function toTextLines(blocks: TextBlock[]): TextLine[] {
  return runsOf(blocks, (run, block) => !block.table && !last(run).table).flatMap((run): TextLine[] => {
    const [{ table }] = run;
    if (table) return table.rows.map((row) => ({ ...row, table }));
    // Ordering can bring the pieces of one line together, so lines are formed again.
    const lines = toLines(run.flatMap((block) => block.lines.flat()));
    indentCode(lines);
    return lines.map((line) => ({
      texts: line.map(({ text }) => text),
      top: line[0].y,
      bottom: line[0].y,
      size: line[0].size,
    }));
  });
}

/** Lines of text, with a tab between cells and a blank line between paragraphs. */
export function layOut(spans: PdfSpan[]): string {
  const drawn = separateColumns(drawnLines(spans));
  const blocks = inReadingOrder(toBlocks(drawn, findTables(drawn.flat())));
  const lines = toTextLines(blocks);
  const steps = lines.map(({ top, size }, index) => (top - (lines[index - 1]?.bottom ?? top)) / size);
  const downward = steps.filter((step) => step > 0.5).sort((a, b) => a - b);
  // The threshold follows the page's usual line spacing, so that double-spaced text does not start a paragraph on every
  // line.
  const paragraphStep = Math.max(PARAGRAPH_STEP, 1.3 * (downward[downward.length >> 2] ?? 0));
  return lines
    .map(({ texts, table }, index) => {
      const [step, before] = [steps[index] as number, lines[index - 1]];
      const isNextRow = texts.length > 1 && (before?.texts.length ?? 0) > 1 && step < BLOCK_STEP;
      const isApart = (step > paragraphStep && !isNextRow) || step < -2 * BLOCK_STEP;
      const startsParagraph = table && before?.table ? table !== before.table : isApart;
      return (startsParagraph ? "\n" : "") + texts.join("\t");
    })
    .join("\n")
    .replace(DOT_LEADER_TO_CELL, "")
    .replace(DOT_LEADER, " … ");
}
