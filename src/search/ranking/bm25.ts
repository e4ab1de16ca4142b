// The two halves of BM25, for files and their chunks, and for the sections of a web page.

/** How much a term says, if `holders` of `total` texts have it. */
export function rarityOf(holders: number, total: number): number {
  return Math.log(1 + (total - holders + 0.5) / (holders + 0.5));
}

export interface Bm25 {
  /** k1: how soon repeats stop counting. */
  saturation: number;
  /** b: how much a long text is discounted, from 0 to 1. */
  lengthDiscount: number;
}

/** From 0 to `weight`: the score of a term that a text has `count` times. `length` is 1 for a text of typical length. */
export function termScore({ saturation, lengthDiscount }: Bm25, weight: number, count: number, length = 1): number {
  return (weight * count) / (count + saturation * (1 - lengthDiscount + lengthDiscount * length));
}
