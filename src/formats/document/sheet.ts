// One sheet of any kind of workbook, as a Markdown table or as rows for a query.
import type { Job } from "../job.ts";
import { heading, listItem, type MarkdownBlock, table } from "../markdown-writer.ts";

export const MAX_COLUMNS = 16_384;
/**
 * A longer run of empty columns is omitted, so that one stray cell far to the right does not fill every row with empty
 * cells.
 */
const MAX_EMPTY_COLUMNS = 26;

/** Returns a column's letters, where 0 is A. */
function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));
}

/** A block of merged cells, counted as in `Sheet.set`. Its top left cell holds the value. */
interface MergedCells {
  top: number;
  left: number;
  bottom: number;
  right: number;
}

const MERGE_KEY = " ← and ↑ continue the merged cell to the left or above.";

export function cellNote(what: "Link" | "Comment", reference: string | undefined, text: string): MarkdownBlock[] {
  return listItem(0, "-", `${what} on ${reference}: ${text}`);
}

/** The non-empty cells of one sheet. They must be added in row order. */
export class Sheet {
  readonly #rows: { number: number; columns: number[]; texts: string[] }[] = [];
  readonly #used = new Set<number>();
  readonly #merges: MergedCells[] = [];
  #showsMerge = false;

  /** Rows count from 1, as a spreadsheet shows them, and columns from 0. */
  set(number: number, column: number, text: string): void {
    if (text.trim() === "" || column >= MAX_COLUMNS) return;
    if (this.#rows.at(-1)?.number !== number) this.#rows.push({ number, columns: [], texts: [] });
    const row = this.#rows.at(-1);
    row?.columns.push(column);
    row?.texts.push(text.trimEnd());
    this.#used.add(column);
  }

  /**
   * Visits the rows that have cells, until `visit` returns false. A cell that is merged down several rows is in each of
   * them, if `repeats` says so of its text.
   */
  eachRow(visit: (cells: string[], number: number) => boolean | undefined, repeats: (text: string) => boolean): void {
    const order = [...this.#used].sort((a, b) => a - b);
    const places = new Map(order.map((column, place) => [column, place]));
    const tall = this.#merges.filter(({ top, bottom }) => bottom > top);
    const startingIn = Map.groupBy(tall, ({ top }) => top);
    let open: { place: number; text: string; bottom: number }[] = [];
    let index = 0;
    for (const cells of this.#placed(places)) {
      const number = this.#rows[index++]?.number ?? 0;
      open = open.filter(({ bottom }) => bottom >= number);
      for (const { place, text } of open) cells[place] ??= text;
      for (const { left, bottom } of startingIn.get(number) ?? []) {
        const place = places.get(left) ?? -1;
        const text = cells[place];
        if (text && repeats(text)) open.push({ place, text, bottom });
      }
      if (visit(cells, number) === false) return;
    }
  }

  merge(cells: MergedCells): void {
    this.#merges.push(cells);
  }

  /** Returns the sheet as text, followed by its `extras`. A query takes its cells instead, and no text is made. */
  finish({ takeSheet }: Job, name: string, isHidden = false, extras = (): MarkdownBlock[] => []): MarkdownBlock[] {
    takeSheet?.(name, this);
    return takeSheet ? [] : [...this.#blocks(isHidden ? `${name} (hidden)` : name), ...extras()];
  }

  #blocks(title: string): MarkdownBlock[] {
    const named = heading(2, [{ text: title }]);
    const [first, last] = [this.#rows[0]?.number, this.#rows.at(-1)?.number];
    if (!first || !last) return [...named, { text: "This sheet is empty." }];
    const places = new Map<number, number>();
    const omitted: string[] = [];
    let [width, previous] = [0, -1];
    for (const column of [...this.#used].sort((a, b) => a - b)) {
      const gap = column - previous - 1;
      if (gap > MAX_EMPTY_COLUMNS) omitted.push(`columns ${columnName(previous + 1)} to ${columnName(column - 1)}`);
      else for (let empty = previous + 1; empty < column; empty++) places.set(empty, width++);
      places.set(column, width++);
      previous = column;
    }
    if (this.#rows.length <= last - first) omitted.push("rows");
    const gaps = omitted.length > 0 ? `, without the empty ${omitted.join(" and ")}` : "";
    const rows = table(this.#placed(places, this.#merges, previous), width);
    const key = this.#showsMerge ? MERGE_KEY : "";
    return [...named, { text: `Cells A${first}:${columnName(previous)}${last}${gaps}.${key}` }, ...rows];
  }

  /** Yields each row with its cells in the table's columns, which `places` gives for the sheet's. */
  *#placed(places: Map<number, number>, merges: MergedCells[] = [], lastColumn = 0): Generator<string[]> {
    const below = merges.toSorted((a, b) => b.top - a.top);
    let open: MergedCells[] = [];
    for (const { number, columns, texts } of this.#rows) {
      while ((below.at(-1)?.top ?? Number.POSITIVE_INFINITY) <= number) open.push(below.pop() as MergedCells);
      open = open.filter(({ bottom }) => bottom >= number);
      const cells: string[] = [];
      for (const { top, left, right } of open) {
        for (let column = number === top ? left + 1 : left; column <= Math.min(right, lastColumn); column++) {
          const place = places.get(column);
          if (place === undefined) continue;
          cells[place] = column === left ? "↑" : "←";
          this.#showsMerge = true;
        }
      }
      for (const [index, column] of columns.entries()) cells[places.get(column) as number] = texts[index] as string;
      yield cells;
    }
  }
}
