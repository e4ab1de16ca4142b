import { LIMITS } from "../limits.ts";
import { countCharacters, firstBytes } from "./characters.ts";
import { type Line, readLines } from "./line-reader.ts";
import type { LineRange } from "./ranges.ts";
import type { Pace } from "./source.ts";
import { numberedRow, type Row, type Style } from "./styles.ts";
import type { TextSource } from "./text-source.ts";

export interface WindowOptions {
  style: Style;
  /** The most bytes of `content`. */
  budget: number;
  /** Where to start in the first line, from 1. */
  column: number;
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
  /** Whether every character of the text is in `content`. */
  whole: boolean;
}

/** A line too long for the budget by itself is cut to fit, so that every read makes progress. */
function rowCutToBudget(line: Line, number: number, { style, budget }: WindowOptions): Row {
  if (style === "raw") {
    const text = firstBytes(line.text, budget - line.ending.length) || ([...line.text.slice(0, 2)][0] ?? "");
    if (text === line.text && line.omitted === 0) return { text: text + line.ending };
    return { text, cutAt: line.skipped + countCharacters(text) + 1 };
  }
  let most: number = Math.min(LIMITS.line_characters, line.text.length);
  let row = numberedRow(line, number, style, most);
  while (most > 1 && Buffer.byteLength(row.text) > budget) {
    most = Math.floor(most * 0.9);
    row = numberedRow(line, number, style, most);
  }
  return row;
}

function wholeRow(line: Line, number: number, style: Style): Row {
  return style === "raw" ? { text: line.text + line.ending } : numberedRow(line, number, style);
}

function separatorOf(style: Style): string {
  return style === "raw" ? "" : "\n";
}

/** How much of one line a page could show. */
function charactersToKeep({ style, budget }: WindowOptions): number {
  return style === "raw" ? budget + 1 : LIMITS.line_characters;
}

/** Collects rows until the budget is spent. */
class Page {
  readonly rows: string[] = [];
  readonly shown: LineRange[] = [];
  cutAny = false;
  /** Whether a line has been seen after the last one shown. */
  seenToGoOn = false;
  /** Where a raw line was cut. */
  nextColumn: number | undefined;
  /** The size of the first rows, and the most that all of them can come to. */
  #measured = { rows: 0, bytes: 0 };
  #mostBytes = 0;

  constructor(readonly options: WindowOptions) {}

  /** Returns whether the line is done with: if not, the page is full and the next one starts in this line. */
  add(line: Line, number: number): boolean {
    const { style } = this.options;
    let row = wholeRow(line, number, style);
    if (!this.#hasRoomFor(row.text)) {
      if (this.rows.length > 0) return false;
      row = rowCutToBudget(line, number, this.options);
    }
    this.rows.push(row.text);
    this.cutAny ||= row.cutAt !== undefined || line.skipped > 0;
    const last = this.shown.at(-1);
    if (last?.end === number - 1) last.end = number;
    else this.shown.push({ start: number, end: number });
    if (style === "raw") this.nextColumn = row.cutAt;
    return this.nextColumn === undefined;
  }

  /** Most reads are far below the budget, so rows are measured only once they might reach it. */
  #hasRoomFor(row: string): boolean {
    const { style, budget } = this.options;
    const gap = separatorOf(style).length;
    this.#mostBytes += 3 * row.length + gap;
    if (this.#mostBytes <= budget) return true;
    const measured = this.#measured;
    while (measured.rows < this.rows.length)
      measured.bytes += Buffer.byteLength(this.rows[measured.rows++] ?? "") + gap;
    return measured.bytes + Buffer.byteLength(row) <= budget;
  }

  /** Adds the lines of a range that starts at `position`. Returns the line that did not fit, if any. */
  async fill(text: TextSource, position: number, { start, end }: LineRange): Promise<number | undefined> {
    const { style, column, pace } = this.options;
    const reading = {
      skip: this.rows.length ? 0 : column - 1,
      keep: charactersToKeep(this.options),
      measure: style !== "raw",
      expected: end - start + 1,
      pace,
    };
    let number = start;
    this.seenToGoOn = false;
    for await (const lines of readLines(text.bytes, text.codec, position, reading)) {
      for (const line of lines) {
        if (!this.add(line, number)) return number;
        if (++number <= end) continue;
        this.seenToGoOn = line !== lines.at(-1);
        return undefined;
      }
    }
    return undefined;
  }
}

async function locate(text: TextSource, range: LineRange, pace: Pace): Promise<[number | undefined, LineRange]> {
  if (range.start > 0) return [await text.seek(range.start, pace), range];
  const { position, line, count } = await text.seekBack(-range.start, pace);
  const length = Math.min(range.end - range.start + 1, count);
  return [count > 0 ? position : undefined, { start: line, end: line + length - 1 }];
}

async function lineAfter(text: TextSource, { shown, seenToGoOn, options }: Page): Promise<number | null> {
  const line = shown.at(-1)?.end;
  if (line === undefined || line === -1) return null;
  return line < 0 || seenToGoOn || (await text.seek(line + 1, options.pace)) !== undefined ? line + 1 : null;
}

/** Renders sorted, merged ranges of lines, as far as the budget goes. */
export async function readWindow(text: TextSource, ranges: LineRange[], options: WindowOptions): Promise<TextWindow> {
  const { pace } = options;
  const page = new Page(options);
  let rest: LineRange[] = [];
  for (const [index, asked] of ranges.entries()) {
    const [position, range] = await locate(text, asked, pace);
    if (position === undefined) break;
    const stoppedAt = await page.fill(text, position, range);
    if (stoppedAt === undefined) continue;
    rest = [{ start: stoppedAt, end: range.end }, ...ranges.slice(index + 1)];
    break;
  }
  const { rows, shown, nextColumn, cutAny } = page;
  const nextOffset = rest[0]?.start ?? (await lineAfter(text, page));
  const totalLines = await text.totalLines(pace);
  const content = rows.join(separatorOf(options.style));
  return { content, shown, rest, nextOffset, nextColumn, totalLines, whole: rows.length === totalLines && !cutAny };
}

/** The last `most` lines, less the oldest of them that the budget has no room for. */
export async function tailRange(text: TextSource, most: number, options: WindowOptions): Promise<LineRange> {
  const { style, budget, pace } = options;
  // A floor on each row's size keeps the backward scan from going much further than can be shown.
  let floor = 0;
  const { position, line, count } = await text.seekBack(most, pace, (lineBytes) => {
    floor += Math.min(Math.ceil(lineBytes / 4), style === "raw" ? budget : LIMITS.line_characters);
    return floor > budget;
  });
  const sizes: number[] = [];
  const reading = { skip: 0, keep: charactersToKeep(options), measure: true, expected: count, pace };
  for await (const lines of readLines(text.bytes, text.codec, position, reading)) {
    for (const each of lines) sizes.push(Buffer.byteLength(wholeRow(each, line + sizes.length, style).text));
  }
  let fitting = 1;
  for (let bytes = sizes.at(-1) ?? 0; fitting < count; fitting++) {
    bytes += (sizes.at(-1 - fitting) ?? 0) + separatorOf(style).length;
    if (bytes > budget) break;
  }
  return { start: -fitting, end: -1 };
}
