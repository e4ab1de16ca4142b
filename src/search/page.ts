import { firstBytes } from "../text/characters.ts";
import type { Row } from "./rows.ts";

/** Room for the fields around a result's list. */
const ENVELOPE_BYTES = 100;

/** An item is charged as JSON, which is never shorter than its line of the model's text. */
function sizeOf(item: unknown): number {
  return Buffer.byteLength(JSON.stringify(item)) + 1;
}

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
  ) {
    this.limit = limit || Number.POSITIVE_INFINITY;
    this.room = budget - ENVELOPE_BYTES;
  }

  /** How many more items would show whether the page is the last. */
  get wanted(): number {
    return this.offset - this.skipped + this.limit - this.counted + 1;
  }

  get paging(): Paged {
    return this.truncated ? { truncated: true, next_offset: this.offset + this.counted } : { truncated: false };
  }

  /** What an empty page says, if it is empty only because of its offset. */
  get pastTheEnd(): string | undefined {
    return this.skipped > 0 ? `That offset is past the end: there are ${this.skipped} in all.` : undefined;
  }

  /** Returns true when the page is full. The first item always gets in, so that paging makes progress. */
  add(item: Item): boolean {
    if (this.skipped < this.offset) this.skipped++;
    else this.take([item]);
    return this.truncated;
  }

  /** Adds one counted item with whatever goes with it. */
  protected take(group: Item[]): void {
    this.room -= sizeOf(group) - 2;
    this.truncated ||= this.counted >= this.limit || (this.room < 0 && this.counted > 0);
    if (this.truncated) return;
    for (const item of group) this.items.push(item);
    this.counted++;
  }
}

/** A page of lines. Only matches are counted, and context comes only with a match that is shown. */
export class RowPage extends Page<Row> {
  /** Context that the next match may want, and its size. */
  readonly #leading = new Set<Row>();
  #leadingBytes = 0;
  #lastMatch: Row | undefined;

  constructor(
    offset: number,
    limit: number,
    budget: number,
    private readonly around: { before: number; after: number },
  ) {
    super(offset, limit, budget);
  }

  /** Whether context was left out of the last match for want of room. */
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
      this.room -= sizeOf(row);
      if (this.room >= 0) this.items.push(row);
      return;
    }
    this.#leading.add(row);
    this.#leadingBytes += sizeOf(row);
    this.#dropLeading(() => this.#leadingBytes > this.budget / 2);
  }

  #addMatch(match: Row): void {
    const row = this.counted === 0 ? shrunk(match, this.room) : match;
    this.#dropLeading(({ path, line }) => path !== row.path || line < row.line - this.around.before);
    if (this.counted === 0) this.#dropLeading(() => this.#leadingBytes + sizeOf(row) > this.room);
    this.take([...this.#leading, row]);
    this.#lastMatch = row;
  }

  /** Drops the farthest context for as long as `unwanted` says so. */
  #dropLeading(unwanted: (row: Row) => boolean): void {
    for (const row of this.#leading) {
      if (!unwanted(row)) return;
      this.#leading.delete(row);
      this.#leadingBytes -= sizeOf(row);
    }
  }
}

function shrunk(row: Row, room: number): Row {
  if (sizeOf(row) <= room) return row;
  const text = firstBytes(row.text, Math.max(20, (room - sizeOf({ ...row, text: "" })) >> 1));
  return text === row.text ? row : { ...row, text, cut: true };
}
