// Puts a page's pieces of text in reading order. Most PDFs draw them in that order, which alone keeps the lines of a
// table's cell together, so it is kept except where the geometry contradicts it.
import { superscript } from "../markdown.ts";

/** Text on one baseline. `y` grows downward. */
export interface Span {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
  /** Whether a space was drawn before it, however narrow. */
  spaced: boolean;
  /** The width of one character, in a font where all have the same. */
  pitch?: number;
}

/** A line's spans, left to right, with wide gaps between them: the cells of a table's row. */
type Line = [Span, ...Span[]];

interface Block {
  lines: Line[];
  left: number;
  right: number;
  top: number;
  bottom: number;
}

// In multiples of the font size.
const WORD_GAP = 0.15;
const CELL_GAP = 1.2;
const PARAGRAPH_STEP = 1.7;
const BLOCK_STEP = 2.6;
/** Ordering compares every pair, and a page with more is a map or a chart. */
const MOST_ORDERED_BLOCKS = 1500;
const MOST_INDENT = 32;
const DOT_LEADER = / ?(?:\. ?){8,}/g;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}]/u;

const last = <T>(items: T[]): T => items.at(-1) as T;

function sharesBaseline(a: Span, b: Span): boolean {
  return Math.abs(a.y - b.y) < 0.55 * Math.max(a.size, b.size);
}

/** Adds a span to a line if it goes on from the line's end. */
function extend(line: Line, span: Span): boolean {
  const end = last(line);
  if (!sharesBaseline(end, span)) return false;
  const size = Math.max(end.size, span.size);
  // Bold is sometimes faked by printing twice.
  if (end.text.endsWith(span.text) && Math.abs(end.right - span.right) < 0.1 * size) return true;
  const leftward = span.right <= end.left + size && RIGHT_TO_LEFT.test(end.text + span.text);
  const gap = leftward ? end.left - span.right : span.left - end.right;
  if (gap < -size) return false;
  if (gap > CELL_GAP * size) line.push({ ...span });
  else {
    const raised = span.size < 0.85 * end.size && end.y - span.y > 0.2 * end.size;
    end.text += (span.spaced || gap > WORD_GAP * size ? " " : "") + (raised ? superscript(span.text) : span.text);
    if (!span.pitch) end.pitch = undefined;
    end.left = Math.min(end.left, span.left);
    end.right = Math.max(end.right, span.right);
    // A raised footnote mark must not set the baseline.
    if (span.size > end.size) Object.assign(end, { y: span.y, size: span.size });
  }
  return true;
}

function toLines(spans: Span[]): Line[] {
  const lines: Line[] = [];
  for (const span of spans) if (lines.length === 0 || !extend(last(lines), span)) lines.push([{ ...span }]);
  return lines;
}

/** Whether these lines mostly go on with the sentence of the line before. */
function isProse(spans: Span[]): boolean {
  const flowing = spans.filter(({ text }) => /^\p{Ll}/u.test(text) && text.split(" ").length >= 4);
  return flowing.length > spans.length / 2;
}

/** Two columns that were drawn row by row look like a table, but for the sentences that run down them. */
function separateColumns(lines: Line[]): Line[] {
  const separated: Line[] = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    const gutter = lines[start]?.[1];
    const fits = (line?: Line): boolean => line?.length === 2 && Math.abs(last(line).left - (gutter?.left ?? 0)) < 20;
    if (fits(lines[start])) while (fits(lines[end])) end++;
    const rows = lines.slice(start, end);
    const columns = [rows.map((row) => row[0]), rows.map(last)];
    if (rows.length >= 4 && columns.every(isProse)) for (const span of columns.flat()) separated.push([span]);
    else for (const row of rows) separated.push(row);
  }
  return separated;
}

function toBlocks(lines: Line[]): Block[] {
  const blocks: Block[] = [];
  for (const line of lines) {
    const { y, size } = line[0];
    const left = Math.min(line[0].left, last(line).left);
    const right = Math.max(line[0].right, last(line).right);
    const block = blocks.at(-1);
    if (block && y > block.bottom && y - block.bottom < BLOCK_STEP * size && left < block.right && right > block.left) {
      block.lines.push(line);
      Object.assign(block, { left: Math.min(block.left, left), right: Math.max(block.right, right), bottom: y });
    } else blocks.push({ lines: [line], left, right, top: y - 0.7 * size, bottom: y });
  }
  return blocks;
}

function mustPrecede(a: Block, b: Block, rightToLeft: boolean): boolean {
  if (a.left < b.right && b.left < a.right) return a.bottom <= b.top;
  return a.top < b.bottom && b.top < a.bottom && a.left < b.left !== rightToLeft;
}

/** Again and again takes the first block drawn that has nothing left above it or before it. */
function inReadingOrder(blocks: Block[], rightToLeft: boolean): Block[] {
  if (blocks.length > MOST_ORDERED_BLOCKS) return blocks;
  const waiting = blocks.map((block) => ({
    block,
    blockers: blocks.filter((other) => other !== block && mustPrecede(other, block, rightToLeft)).length,
  }));
  const ordered: Block[] = [];
  while (waiting.length > 0) {
    const ready = waiting.findIndex(({ blockers }) => blockers === 0);
    const [{ block }] = waiting.splice(Math.max(0, ready), 1) as [{ block: Block; blockers: number }];
    ordered.push(block);
    for (const other of waiting) if (mustPrecede(block, other.block, rightToLeft)) other.blockers--;
  }
  return ordered;
}

/** Indents each run of lines in a typewriter font from its leftmost, since in code that carries meaning. */
function indentCode(lines: Line[]): void {
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (lines[end]?.every(({ pitch }) => pitch)) end++;
    const firsts = lines.slice(start, end).map(([first]) => first);
    const margin = firsts.reduce((least, { left }) => Math.min(least, left), Number.POSITIVE_INFINITY);
    for (const span of firsts) {
      const columns = Math.round((span.left - margin) / (span.pitch as number));
      if (columns <= MOST_INDENT) span.text = " ".repeat(columns) + span.text;
    }
  }
}

/** Lines of text, with a tab between cells and a blank line between paragraphs. */
export function layOut(spans: Span[]): string {
  const rightToLeft = spans.filter(({ text }) => RIGHT_TO_LEFT.test(text)).length > spans.length / 2;
  const blocks = inReadingOrder(toBlocks(separateColumns(toLines(spans))), rightToLeft);
  // Ordering can bring the pieces of one line together, so lines are formed again.
  const lines = toLines(blocks.flatMap((block) => block.lines.flat()));
  indentCode(lines);
  const steps = lines.map((line, index) => (line[0].y - (lines[index - 1]?.[0].y ?? line[0].y)) / line[0].size);
  const downward = steps.filter((step) => step > 0.5).sort((a, b) => a - b);
  // Double-spaced text has no paragraph at each line.
  const paragraphStep = Math.max(PARAGRAPH_STEP, 1.3 * (downward[downward.length >> 2] ?? 0));
  return lines
    .map((line, index) => {
      const step = steps[index] as number;
      const isNextRow = line.length > 1 && (lines[index - 1]?.length ?? 0) > 1 && step < BLOCK_STEP;
      const startsParagraph = (step > paragraphStep && !isNextRow) || step < -2 * BLOCK_STEP;
      return (startsParagraph ? "\n" : "") + line.map(({ text }) => text).join("\t");
    })
    .join("\n")
    .replace(DOT_LEADER, " … ");
}
