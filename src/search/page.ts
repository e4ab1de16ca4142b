// The third step of a search: one page of its results, within the call's offset, limit and output budget.
import { firstBytes } from "../text/characters.ts";
import { type Cost, jsonCost, Page, type PageOptions } from "../text/page.ts";
import type { Row } from "./ripgrep-output.ts";

export interface PageRequest {
  offset: number;
  /** 0 stands for any number. */
  head_limit: number;
}

export interface Paged {
  truncated: boolean;
  next_offset?: number;
}

/** Room for the fields around a result's list. */
const ENVELOPE_BYTES = 100;

/** Without a `cost`, a page is measured as JSON, which is never shorter than its text. */
export function pageOptions<Item>(
  { offset, head_limit }: PageRequest,
  budget: number,
  cost: Cost<Item> = jsonCost,
): PageOptions<Item> {
  return { offset, limit: head_limit, budget: budget - ENVELOPE_BYTES, cost };
}

export function pastTheEnd(total: number): string {
  return `That offset is past the end: there are ${total} in all.`;
}

/** Says how a page goes on. One that is empty only because its offset is too large gets a note. */
export function finishPage<Item>({ items, skipped, truncated, nextOffset }: Page<Item>, notes: string[]): Paged {
  if (items.length === 0 && skipped > 0) notes.push(pastTheEnd(skipped));
  return truncated ? { truncated, next_offset: nextOffset } : { truncated };
}

/** A page of matching lines. Only matches are counted, and context comes only with a match that is shown. */
export class ContextPage extends Page<Row> {
  /** Context lines that may come before the next match. */
  readonly #leading = new Set<Row>();
  #leadingBytes = 0;
  #lastMatch: Row | undefined;

  constructor(
    private readonly options: PageOptions<Row>,
    private readonly around: { before: number; after: number },
  ) {
    super(options);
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

  /** For rows that have grown since they were added: a page of those that still fit. */
  refilled(): ContextPage {
    const page = new ContextPage(this.options, this.around);
    page.skipped = this.skipped;
    page.fill(this.items);
    page.truncated ||= this.truncated;
    return page;
  }

  #addContext(row: Row): void {
    if (row.path === this.#lastMatch?.path && row.line <= this.#lastMatch.line + this.around.after) {
      this.room -= this.cost(row, this.items.at(-1));
      if (this.room >= 0) this.items.push(row);
      return;
    }
    this.#leading.add(row);
    this.#leadingBytes += this.cost(row, row);
    this.#dropLeading(() => this.#leadingBytes > (this.options.budget + ENVELOPE_BYTES) / 2);
  }

  #addMatch(match: Row): void {
    const row = this.counted === 0 ? this.#cutToFit(match) : match;
    this.#dropLeading(({ path, line }) => path !== row.path || line < row.line - this.around.before);
    if (this.counted === 0) this.#dropLeading(() => this.#leadingBytes + this.cost(row, undefined) > this.room);
    this.addGroup([...this.#leading, row]);
    this.#lastMatch = row;
  }

  /** Drops leading context lines, farthest first, until `unwanted` returns false. */
  #dropLeading(unwanted: (row: Row) => boolean): void {
    for (const row of this.#leading) {
      if (!unwanted(row)) return;
      this.#leading.delete(row);
      this.#leadingBytes -= this.cost(row, row);
    }
  }

  /** Cuts the text of a row so that it fits in the room that is left. */
  #cutToFit(row: Row): Row {
    if (this.cost(row, undefined) <= this.room) return row;
    const text = firstBytes(row.text, Math.max(20, (this.room - this.cost({ ...row, text: "" }, undefined)) >> 1));
    return text === row.text ? row : { ...row, text, cut: true };
  }
}
