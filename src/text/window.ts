// Renders ranges of lines as one page of output that fits a budget of bytes. A page ends at the last whole line that
// fits. A line is cut to the budget only if it is the first on the page, so that every read makes progress.
import { LIMITS } from "../limits.ts";
import type { Pace } from "../pace.ts";
import { countCharacters, firstBytes } from "./characters.ts";
import { type Line, linesIn, readBatches } from "./line-reader.ts";
import { splitLines } from "./newlines.ts";
import type { LineRange } from "./ranges.ts";
import { numberedRow, numberedRows, type RenderedLine, type Style } from "./styles.ts";
import type { TextSource } from "./text-source.ts";

export interface WindowOptions {
  style: Style;
  /** The maximum size of `content`, in bytes. */
  budget: number;
  /** The column at which to start in the first line, counted from 1. */
  column: number;
  /** Told of each line that is shown. */
  onLine?: (line: Line, number: number) => void;
  pace: Pace;
}

export interface TextWindow {
  content: string;
  shown: LineRange[];
  /** What was asked for but did not fit the budget. */
  rest: LineRange[];
  nextOffset: number | null;
  nextColumn?: number;
  totalLines: number | null;
  /** Those of the lines shown that are not whole. */
  cuts: CutLine[];
}

/** The part of a line from `column` up to `nextColumn`, or else to its end. */
export interface CutLine {
  line: number;
  column: number;
  nextColumn: number | undefined;
}

/** Cuts a line that is over the budget by itself. */
function rowCutToBudget(line: Line, number: number, { style, budget }: WindowOptions): RenderedLine {
  if (style === "raw") {
    const text = firstBytes(line.text, budget - line.ending.length) || ([...line.text.slice(0, 2)][0] ?? "");
    if (text === line.text && line.omitted === 0) return { text: text + line.ending };
    return { text, cutAt: line.skipped + countCharacters(text) + 1 };
  }
  let maxCharacters: number = Math.min(LIMITS.line_characters, line.text.length);
  let row = numberedRow(line, number, style, maxCharacters);
  while (maxCharacters > 1 && Buffer.byteLength(row.text) > budget) {
    maxCharacters = Math.floor(maxCharacters * 0.9);
    row = numberedRow(line, number, style, maxCharacters);
  }
  return row;
}

function wholeRow(line: Line, number: number, style: Style): RenderedLine {
  return style === "raw" ? { text: line.text + line.ending } : numberedRow(line, number, style);
}

/** The rows of a batch's `rest`, which never need a cut. */
function shortRows(lines: string, firstNumber: number, style: Style): string[] {
  return style === "raw" ? splitLines(lines) : numberedRows(lines, firstNumber, style);
}

function separatorOf(style: Style): string {
  return style === "raw" ? "" : "\n";
}

/** The maximum characters of one line that a page could show. */
function charactersToKeep({ style, budget }: WindowOptions): number {
  return style === "raw" ? budget + 1 : LIMITS.line_characters;
}

/** Collects rows until the budget is spent. */
class WindowRows {
  content = "";
  readonly shown: LineRange[] = [];
  readonly cuts: CutLine[] = [];
  /** Where a raw line was cut. */
  nextColumn: number | undefined;
  /** The size of the rows so far, each with the separator after it. */
  #bytes = 0;

  constructor(readonly options: WindowOptions) {}

  /** Adds a line. Returns false if the page is full, in which case the next page starts at or inside this line. */
  #addLine(line: Line, number: number): boolean {
    const { style, budget } = this.options;
    let row = wholeRow(line, number, style);
    if (this.#bytes + Buffer.byteLength(row.text) > budget) {
      if (this.shown.length > 0) return false;
      row = rowCutToBudget(line, number, this.options);
    }
    this.#append(row.text, number, 1);
    this.options.onLine?.(line, number);
    if (row.cutAt !== undefined || line.skipped > 0)
      this.cuts.push({ line: number, column: line.skipped + 1, nextColumn: row.cutAt });
    if (style === "raw") this.nextColumn = row.cutAt;
    return this.nextColumn === undefined;
  }

  /** Adds as many of these rows as fit, and returns their count. */
  #addRows(rows: string[], number: number): number {
    const separator = separatorOf(this.options.style);
    let room = this.options.budget - this.#bytes;
    let text = rows.join(separator);
    let count = rows.length;
    if (count > 0 && Buffer.byteLength(text) > room) {
      count = rows.findIndex((row, index) => {
        room -= Buffer.byteLength(row) + (index > 0 ? separator.length : 0);
        return room < 0;
      });
      text = rows.slice(0, count).join(separator);
    }
    if (count > 0) this.#append(text, number, count);
    return count;
  }

  #append(text: string, start: number, count: number): void {
    const separator = separatorOf(this.options.style);
    this.content += this.shown.length > 0 ? separator + text : text;
    this.#bytes += Buffer.byteLength(text) + separator.length;
    const last = this.shown.at(-1);
    if (last?.end === start - 1) last.end += count;
    else this.shown.push({ start, end: start + count - 1 });
  }

  /** Adds the lines of a range that starts at `position`. Returns the line that did not fit, if any. */
  async fill(text: TextSource, position: number, { start, end }: LineRange): Promise<number | undefined> {
    const { style, column, onLine, pace } = this.options;
    const lineOptions = {
      skip: this.shown.length > 0 ? 0 : column - 1,
      keep: charactersToKeep(this.options),
      measure: style !== "raw",
      expected: end - start + 1,
      pace,
    };
    let number = start;
    for await (const { first, rest } of readBatches(text.bytes, text.codec, position, lineOptions)) {
      if (!this.#addLine(first, number)) return number;
      const rows = shortRows(rest, ++number, style).slice(0, end - number + 1);
      const added = this.#addRows(rows, number);
      if (onLine) for (const [index, line] of linesIn(rest, added).entries()) onLine(line, number + index);
      number += added;
      if (added < rows.length) return number;
      if (number > end) break;
    }
    return undefined;
  }
}

/** Resolves a range that counts from the end, and finds the byte position at which it starts. */
async function locateFromEnd(text: TextSource, range: LineRange, pace: Pace): Promise<[number | undefined, LineRange]> {
  const { position, line, count } = await text.seekBack(-range.start, pace);
  const length = Math.min(range.end - range.start + 1, count);
  return [count > 0 ? position : undefined, { start: line, end: line + length - 1 }];
}

/** The number of the line after the page, or null if the page reaches the end of the text. */
async function lineAfter(text: TextSource, shown: LineRange[], pace: Pace): Promise<number | null> {
  const line = shown.at(-1)?.end;
  if (line === undefined || line === -1) return null;
  return line < 0 || (await text.seek(line + 1, pace)) !== undefined ? line + 1 : null;
}

/** Renders sorted, merged ranges of lines, as far as the budget goes. */
export async function readWindow(text: TextSource, ranges: LineRange[], options: WindowOptions): Promise<TextWindow> {
  const { pace } = options;
  const page = new WindowRows(options);
  let rest: LineRange[] = [];
  for (const [index, asked] of ranges.entries()) {
    const [position, range] =
      asked.start > 0 ? [await text.seek(asked.start, pace), asked] : await locateFromEnd(text, asked, pace);
    if (position === undefined) break;
    const stoppedAt = await page.fill(text, position, range);
    if (stoppedAt === undefined) continue;
    rest = [{ start: stoppedAt, end: range.end }, ...ranges.slice(index + 1)];
    break;
  }
  const { content, shown, nextColumn, cuts } = page;
  const nextOffset = rest[0]?.start ?? (await lineAfter(text, shown, pace));
  // This comes last, since looking for the next line may have reached the end of a large file.
  const totalLines = await text.totalLines(pace);
  return { content, shown, rest, nextOffset, nextColumn, totalLines, cuts };
}

/** The range of the last `maxLines` lines, without the oldest ones if they do not all fit the budget. */
export async function tailRange(text: TextSource, maxLines: number, options: WindowOptions): Promise<LineRange> {
  const { style, budget, pace } = options;
  // A lower bound on the size of the rows stops the backward scan soon after it has passed what can be shown.
  let minBytes = 0;
  const { position, line, count } = await text.seekBack(maxLines, pace, (lineBytes) => {
    minBytes += Math.min(Math.ceil(lineBytes / 4), style === "raw" ? budget : LIMITS.line_characters);
    return minBytes > budget;
  });
  const sizes: number[] = [];
  const lineOptions = { skip: 0, keep: charactersToKeep(options), measure: true, expected: count, pace };
  for await (const { first, rest } of readBatches(text.bytes, text.codec, position, lineOptions)) {
    sizes.push(Buffer.byteLength(wholeRow(first, line + sizes.length, style).text));
    for (const row of shortRows(rest, line + sizes.length, style)) sizes.push(Buffer.byteLength(row));
  }
  let fitting = 1;
  for (let bytes = sizes.at(-1) ?? 0; fitting < count; fitting++) {
    bytes += (sizes.at(-1 - fitting) ?? 0) + separatorOf(style).length;
    if (bytes > budget) break;
  }
  return { start: -fitting, end: -1 };
}
