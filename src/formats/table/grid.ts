// Loads rows of text cells, as a CSV file or a sheet has them. One pass infers the types, and a second stores the rows.
import { ToolError } from "../../errors.ts";
import { counted, listed, quoted } from "../../text/wording.ts";
import { type ColumnPlan, ColumnProfile } from "./column-profile.ts";
import {
  addsUp,
  filledCells,
  findHeader,
  type GridRow,
  type Header,
  isLabelledTotal,
  mayBeFooter,
  startOfRemarks,
} from "./header-and-footer.ts";
import { DEFAULT_TABLE, type TableStore } from "./store.ts";
import type { TableOptions } from "./table-query.ts";
import type { DecimalMark } from "./written-values.ts";

export interface Grid {
  name: string;
  usualMark: DecimalMark | undefined;
  /** A CSV file has rows of one length, and one decimal mark. A sheet has neither: its own numbers have a point. */
  isCsv?: boolean;
  /** What the source assumed. It may add to these as its rows are visited. */
  notes?: Iterable<string>;
  /** Visits the rows until `visit` returns false. It is called several times, so that no one has to hold them all. */
  eachRow(visit: (cells: string[], number: number) => boolean | undefined): void;
}

/** The header is looked for among this many rows. */
const SAMPLE_ROWS = 60;
const MAX_FOOTER_ROWS = 20;

const preview = (row: GridRow): string => quoted(listed(filledCells(row), 4));

class GridLoader {
  #header: Header = { dataFrom: 1 };
  /** The number of the first row after the data. */
  #end = Number.POSITIVE_INFINITY;
  #repeatedHeaders = 0;
  /** How many columns the header has, up to its last name. */
  #namedWidth = 0;
  /** The first row that has a value beyond the header's cells, or ends before its names do. */
  #uneven: number | undefined;
  readonly #profiles: ColumnProfile[] = [];
  readonly #notes: string[] = [];

  constructor(
    readonly grid: Grid,
    readonly options: TableOptions,
    readonly store: TableStore,
  ) {}

  load(): void {
    const sample: GridRow[] = [];
    this.#eachFilledRow((row) => sample.push(row) < SAMPLE_ROWS + (this.options.header ?? 0));
    if (sample.length === 0) return;
    this.#readHeader(sample);
    this.#readFooter(this.#profileRows());
    if (this.#repeatedHeaders > 0)
      this.#notes.push(`Left out ${counted(this.#repeatedHeaders, "repeat")} of the header.`);
    if (this.#uneven && this.grid.isCsv) {
      const cause = "A separator may be missing, or lack quotes around it.";
      this.#notes.push(`Row ${this.#uneven} has more or fewer values than the header. ${cause}`);
    }
    this.#storeRows();
  }

  #eachFilledRow(visit: (row: GridRow) => boolean): void {
    this.grid.eachRow((cells, number) => {
      let isFilled = false;
      for (let column = 0; column < cells.length; column++) {
        const cell = cells[column]?.trim() ?? "";
        cells[column] = cell;
        isFilled ||= cell !== "";
      }
      return !isFilled || visit({ cells, number });
    });
  }

  #eachDataRow(visit: (row: GridRow) => void, end = this.#end): void {
    const { dataFrom, names } = this.#header;
    // Files that were joined end to end repeat their header. In a single column, that may just be a value.
    const header = names && filledCells(names).length > 1 ? names.cells : undefined;
    this.#repeatedHeaders = 0;
    this.#eachFilledRow((row) => {
      if (row.number < dataFrom || row.number >= end) return true;
      const { cells } = row;
      if (header && cells[0] === header[0] && header.every((name, column) => name === cells[column])) {
        this.#repeatedHeaders++;
      } else visit(row);
      return true;
    });
  }

  #readHeader(sample: GridRow[]): void {
    const { header: asked } = this.options;
    if (asked !== undefined) {
      const names = sample.find(({ number }) => number === asked);
      // One sheet of a workbook may be shorter than the one that is meant.
      if (asked > 0 && !names && this.grid.name === DEFAULT_TABLE) {
        const message = `Row ${asked} of ${this.store.shown} is empty or missing. Give the header's row, counting from 1.`;
        throw new ToolError("invalid_arguments", message);
      }
      this.#header = { names, dataFrom: asked + 1 };
      return;
    }
    this.#header = findHeader(sample);
    const { names, isGuess, units, dataFrom } = this.#header;
    const above = sample.filter(({ number }) => number < (names?.number ?? dataFrom));
    const fix = "If that is wrong, put header=N& before q=, where N is the header's row or 0 for none.";
    const title = above[0] ? ` Left out ${counted(above.length, "row")} above, from ${preview(above[0])}.` : "";
    if (!names) this.#notes.push(`Row ${dataFrom} looks like data, so there is no header.${title} ${fix}`);
    else if (title) this.#notes.push(`Row ${names.number} is the header.${title} ${fix}`);
    else if (isGuess)
      this.#notes.push(`Row ${names.number} is taken as the header. If it is data, put header=0& before q=.`);
    if (units) this.#notes.push(`Left out row ${units.number}, which looks like units: ${preview(units)}.`);
  }

  #profile({ cells, number }: GridRow): void {
    if (cells.length < this.#namedWidth) this.#uneven ??= number;
    for (let column = 0; column < cells.length; column++) {
      const cell = cells[column];
      if (!cell) continue;
      if (column >= this.#profiles.length) this.#widen(column + 1);
      if (column >= (this.#header.names?.cells.length ?? cells.length)) this.#uneven ??= number;
      this.#profiles[column]?.add(cell, number);
    }
  }

  #widen(width: number): void {
    this.store.requireWidth(width);
    while (this.#profiles.length < width) this.#profiles.push(new ColumnProfile());
  }

  /** Profiles the data, except for the last rows, which may be a footer and are returned. */
  #profileRows(): { last: GridRow[]; lastDataRow: number } {
    this.#namedWidth = (this.#header.names?.cells.findLastIndex(Boolean) ?? -1) + 1;
    this.#widen(this.#namedWidth);
    const last: GridRow[] = [];
    let lastDataRow = this.#header.dataFrom - 1;
    this.#eachDataRow((row) => {
      last.push(row);
      const held = mayBeFooter(row) ? MAX_FOOTER_ROWS : 0;
      while (last.length > held) {
        const data = last.shift() as GridRow;
        this.#profile(data);
        lastDataRow = data.number;
      }
    });
    return { last, lastDataRow };
  }

  #readFooter({ last, lastDataRow }: { last: GridRow[]; lastDataRow: number }): void {
    const remarks = last.splice(startOfRemarks(last, lastDataRow, this.#profiles.length));
    if (remarks[0]) {
      this.#end = remarks[0].number;
      this.#notes.push(`Left out ${counted(remarks.length, "row")} below the data, from ${preview(remarks[0])}.`);
    }
    const total = last.slice(-1).find(isLabelledTotal);
    for (const row of last) if (row !== total) this.#profile(row);
    if (!total) return;
    if (addsUp(total, this.#plans(), (visit) => this.#eachDataRow(visit, total.number))) {
      this.#end = total.number;
      this.#notes.push(`Left out row ${total.number}, which is the total of the rows above.`);
    } else {
      this.#profile(total);
      this.#notes.push(`Row ${total.number} is kept, since it is not the sum of the rows above: ${preview(total)}.`);
    }
  }

  #plans(): ColumnPlan[] {
    const marks = new Set(this.#profiles.flatMap(({ mark }) => mark ?? []));
    const hints = {
      elsewhere: this.grid.isCsv && marks.size === 1 ? [...marks][0] : undefined,
      usual: this.grid.usualMark,
    };
    return this.#profiles.map((profile) => profile.plan(this.options, hints));
  }

  #storeRows(): void {
    const { store } = this;
    const table = store.nameTable(this.grid.name);
    const written = this.#profiles.map((_, place) => this.#header.names?.cells[place] ?? "");
    const names = store.nameColumns(table, written);
    const columns = this.#plans()
      .map((plan, place) => ({ ...plan, place, name: names[place] as string }))
      .filter(({ place }) => written[place] || this.#profiles[place]?.filled);
    if (columns.length === 0) return;
    const unnamed = columns.filter(({ place }) => !written[place]).map(({ name }) => name);
    if (this.#header.names && unnamed.length > 0) this.#notes.push(`Columns with no name became ${listed(unnamed)}.`);
    for (const note of [...this.#notes, ...(this.grid.notes ?? [])]) store.assumptions.push({ table, note });
    const writer = store.create(table, columns);
    this.#eachDataRow(({ cells }) => {
      for (const { place, convert } of columns) {
        const cell = cells[place];
        writer.add(cell ? convert(cell) : null);
      }
    });
    writer.finish();
  }
}

/** A grid with no values makes no table. */
export function loadGrid(grid: Grid, options: TableOptions, store: TableStore): void {
  new GridLoader(grid, options, store).load();
}
