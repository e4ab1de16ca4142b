// Collects one page of results, within the call's offset, limit and output budget.
import { firstBytes } from "../text/characters.ts";
import type { Row } from "./ripgrep-output.ts";

/** Room for the fields around a result's list. */
const ENVELOPE_BYTES = 100;

/** Gives the text that an item takes in the result, after the item before it. */
export type Render<Item> = (item: Item, previous: Item | undefined) => string;

/** JSON is what a program gets, and it is never shorter than a model's text. */
const asJson: Render<unknown> = (item) => JSON.stringify(item);

export interface Paged {
  truncated: boolean;
  next_offset?: number;
}

/** Takes items in order and keeps those from `offset` on, up to `limit` (0 for any number) and the budget. */
export class Page<Item> {
  readonly items: Item[] = [];
  truncated = false;
  protected readonly limit: number;
  protected room: number;
  protected skipped = 0;
  protected counted = 0;

  constructor(
    protected readonly offset: number,
    limit: number,
    protected readonly budget: number,
    private readonly render: Render<Item> = asJson,
  ) {
    this.limit = limit || Number.POSITIVE_INFINITY;
    this.room = budget - ENVELOPE_BYTES;
  }

  /** How many more items are needed to fill the page and to tell whether another page follows. */
  get wanted(): number {
    return this.offset - this.skipped + this.limit - this.counted + 1;
  }

  get paging(): Paged {
    return this.truncated ? { truncated: true, next_offset: this.offset + this.counted } : { truncated: false };
  }

  /** The note for a page that is empty only because its offset is too large. */
  get pastTheEnd(): string | undefined {
    return this.skipped > 0 ? `That offset is past the end: there are ${this.skipped} in all.` : undefined;
  }

  /** Returns true when the page is full. The first item always gets in, so that paging makes progress. */
  add(item: Item): boolean {
    if (this.skipped < this.offset) this.skipped++;
    else this.take([item]);
    return this.truncated;
  }

  /** Counts items that come before the offset, for a caller that need not make them. */
  skip(count: number): void {
    this.skipped += count;
  }

  /** Takes the items of a page with the same offset, which have grown since it took them, as far as they still fit. */
  refill(from: Page<Item>): this {
    this.skip(from.skipped);
    from.items.some((item) => this.add(item));
    this.truncated ||= from.truncated;
    return this;
  }

  protected sizeOf(item: Item, previous?: Item): number {
    return Buffer.byteLength(this.render(item, previous)) + 1;
  }

  /** Adds one counted item with whatever goes with it. */
  protected take(group: Item[]): void {
    for (const [index, item] of group.entries()) this.room -= this.sizeOf(item, group[index - 1] ?? this.items.at(-1));
    this.truncated ||= this.counted >= this.limit || (this.room < 0 && this.counted > 0);
    if (this.truncated) return;
    for (const item of group) this.items.push(item);
    this.counted++;
  }
}

/** A page of lines. Only matches are counted, and context comes only with a match that is shown. */
export class RowPage extends Page<Row> {
  /** Context lines that may come before the next match. */
  readonly #leading = new Set<Row>();
  #leadingBytes = 0;
  #lastMatch: Row | undefined;

  constructor(
    offset: number,
    limit: number,
    budget: number,
    private readonly around: { before: number; after: number },
    render?: Render<Row>,
  ) {
    super(offset, limit, budget, render);
  }

  /** Whether the budget ran out during the context after the last match. */
  get lacksContext(): boolean {
    return this.room < 0 && !this.truncated && this.around.after > 0;
  }

  override add(row: Row): boolean {
    if (row.context) this.#addContext(row);
    else {
      if (this.skipped < this.offset) this.skipped++;
      else this.#addMatch(row);
      this.#dropLeading(() => true);
    }
    return this.truncated;
  }

  #addContext(row: Row): void {
    if (row.path === this.#lastMatch?.path && row.line <= this.#lastMatch.line + this.around.after) {
      this.room -= this.sizeOf(row, this.items.at(-1));
      if (this.room >= 0) this.items.push(row);
      return;
    }
    this.#leading.add(row);
    this.#leadingBytes += this.sizeOf(row, row);
    this.#dropLeading(() => this.#leadingBytes > this.budget / 2);
  }

  #addMatch(match: Row): void {
    const row = this.counted === 0 ? this.#cutToFit(match) : match;
    this.#dropLeading(({ path, line }) => path !== row.path || line < row.line - this.around.before);
    if (this.counted === 0) this.#dropLeading(() => this.#leadingBytes + this.sizeOf(row) > this.room);
    this.take([...this.#leading, row]);
    this.#lastMatch = row;
  }

  /** Drops leading context lines, farthest first, until `unwanted` returns false. */
  #dropLeading(unwanted: (row: Row) => boolean): void {
    for (const row of this.#leading) {
      if (!unwanted(row)) return;
      this.#leading.delete(row);
      this.#leadingBytes -= this.sizeOf(row, row);
    }
  }

  /** Cuts the text of a row so that it fits in the room that is left. */
  #cutToFit(row: Row): Row {
    if (this.sizeOf(row) <= this.room) return row;
    const text = firstBytes(row.text, Math.max(20, (this.room - this.sizeOf({ ...row, text: "" })) >> 1));
    return text === row.text ? row : { ...row, text, cut: true };
  }
}
