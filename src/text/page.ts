// The one pager. Every list in a result is filled through it, within the call's offset, limit and budget.

/** The bytes that an item takes in the result, after the item before it. */
export type Cost<Item> = (item: Item, previous: Item | undefined) => number;

export function lineCost(line: string): number {
  return Buffer.byteLength(line) + 1;
}

export function jsonCost(item: unknown): number {
  return lineCost(JSON.stringify(item));
}

export interface PageOptions<Item> {
  /** How many items to pass over. */
  offset?: number;
  /** The most items to keep. 0 stands for any number. */
  limit?: number;
  budget: number;
  /** Whether even the first item is turned away if it does not fit. */
  mayBeEmpty?: boolean;
  cost: Cost<Item>;
}

/** Takes items in order, and keeps those that fit. The first always does, so that paging makes progress. */
export class Page<Item> {
  readonly items: Item[] = [];
  /** Whether an item was turned away. */
  truncated = false;
  /** How many items were passed over, and how many of those kept count towards the limit. */
  skipped = 0;
  counted = 0;
  /** What is left of the budget. It is negative once the budget has turned an item away, or the first was too large. */
  room: number;
  /** The cost of the items that were kept. */
  spent = 0;
  readonly #mayBeEmpty: boolean;
  readonly offset: number;
  readonly limit: number;
  readonly cost: Cost<Item>;

  constructor({ offset = 0, limit, budget, cost, mayBeEmpty = false }: PageOptions<Item>) {
    this.offset = offset;
    this.limit = limit || Number.POSITIVE_INFINITY;
    this.room = budget;
    this.cost = cost;
    this.#mayBeEmpty = mayBeEmpty;
  }

  /** How many more items are needed to fill the page and to tell whether another page follows. */
  get wanted(): number {
    return this.offset - this.skipped + this.limit - this.counted + 1;
  }

  get nextOffset(): number | undefined {
    return this.truncated ? this.offset + this.counted : undefined;
  }

  /** Returns true when the page is full. Several items, such as a match and its context, count as one and stay together. */
  add(...group: Item[]): boolean {
    return this.addGroup(group);
  }

  /** As `add`, for a group that may be too large to spread. */
  addGroup(group: Item[]): boolean {
    if (this.skipped < this.offset) {
      this.skipped++;
      return false;
    }
    this.truncated ||= this.counted >= this.limit;
    if (this.truncated) return true;
    const { room } = this;
    for (const [index, item] of group.entries()) this.room -= this.cost(item, group[index - 1] ?? this.items.at(-1));
    this.truncated = this.room < 0 && (this.counted > 0 || this.#mayBeEmpty);
    if (this.truncated) return true;
    for (const item of group) this.items.push(item);
    this.spent += room - this.room;
    this.counted++;
    return false;
  }

  /** Takes items until the page is full. */
  fill(items: Iterable<Item>): this {
    for (const item of items) if (this.add(item)) break;
    return this;
  }
}
