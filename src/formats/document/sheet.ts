import { type Block, heading, table } from "../markdown.ts";

export const MOST_COLUMNS = 16_384;
/** A wider gap is closed, so that one stray cell far to the right does not fill every row with empty ones. */
const MOST_EMPTY_COLUMNS = 26;

/** 0 is A. */
function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : "") + String.fromCharCode(65 + (index % 26));
}

/** The cells of one sheet that hold something, given row by row. */
export class Sheet {
  readonly #rows: { number: number; columns: number[]; texts: string[] }[] = [];
  readonly #used = new Set<number>();

  /** Rows count from 1, as a spreadsheet shows them, and columns from 0. */
  set(number: number, column: number, text: string): void {
    if (text.trim() === "" || column >= MOST_COLUMNS) return;
    if (this.#rows.at(-1)?.number !== number) this.#rows.push({ number, columns: [], texts: [] });
    const row = this.#rows.at(-1);
    row?.columns.push(column);
    row?.texts.push(text.trimEnd());
    this.#used.add(column);
  }

  blocks(title: string): Block[] {
    const named = heading(2, [{ text: title }]);
    const [first, last] = [this.#rows[0]?.number, this.#rows.at(-1)?.number];
    if (!first || !last) return [...named, { text: "This sheet is empty." }];
    const places = new Map<number, number>();
    const closed: string[] = [];
    let [width, previous] = [0, -1];
    for (const column of [...this.#used].sort((a, b) => a - b)) {
      const gap = column - previous - 1;
      if (gap > MOST_EMPTY_COLUMNS) closed.push(`columns ${columnName(previous + 1)} to ${columnName(column - 1)}`);
      else width += gap;
      places.set(column, width++);
      previous = column;
    }
    if (this.#rows.length <= last - first) closed.push("rows");
    const gaps = closed.length > 0 ? `, without the empty ${closed.join(" and ")}` : "";
    const extent = { text: `Cells A${first}:${columnName(previous)}${last}${gaps}.` };
    return [...named, extent, ...table(this.#placed(places), width)];
  }

  *#placed(places: Map<number, number>): Generator<string[]> {
    for (const { columns, texts } of this.#rows) {
      const cells: string[] = [];
      for (const [index, column] of columns.entries()) cells[places.get(column) as number] = texts[index] as string;
      yield cells;
    }
  }
}
