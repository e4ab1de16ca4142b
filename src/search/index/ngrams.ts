// Hashes text into n-grams: runs of four bytes, with ASCII letters in lower case. Runs of three would not do, because a
// large file contains most of those that names are made of, and ripgrep would have many times as much to read.
export const GRAM_BYTES = 4;
export const GRAM_OVERLAP = GRAM_BYTES - 1;
export const HASH_BITS = 18;

const LOWER = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte));
/** The golden ratio. Only the top bits of the product depend on every byte. */
const MULTIPLIER = 0x9e3779b1 | 0;

export function ngramsOf(text: string): number[] {
  let window = 0;
  const hashes = Array.from(Buffer.from(text), (byte) => {
    window = (window << 8) | (LOWER[byte] as number);
    return Math.imul(window, MULTIPLIER) >>> (32 - HASH_BITS);
  });
  return hashes.slice(GRAM_OVERLAP);
}

/** Gathers the distinct grams of one file after another. */
export class NgramSet {
  readonly #seen = new Uint8Array(1 << HASH_BITS);
  readonly #list = new Int32Array((1 << HASH_BITS) + 1);
  #count = 0;

  get grams(): Int32Array {
    return this.#list.subarray(0, this.#count);
  }

  clear(): void {
    for (let index = 0; index < this.#count; index++) this.#seen[this.#list[index] as number] = 0;
    this.#count = 0;
  }

  /** Every byte of the tree goes through this loop, so it has no branch to mispredict. */
  add(bytes: Uint8Array): void {
    const seen = this.#seen;
    const list = this.#list;
    let count = this.#count;
    let window = 0;
    for (let at = 0; at < bytes.length; at++) {
      window = (window << 8) | (LOWER[bytes[at] as number] as number);
      const hash = Math.imul(window, MULTIPLIER) >>> (32 - HASH_BITS);
      list[count] = hash;
      count += 1 - (seen[hash] as number);
      seen[hash] = 1;
    }
    this.#count = count;
  }
}
