// A Bloom filter of grams for each file. Filters of one size lie 32 to a block, each in one bit of every word, so that
// a query tests 32 files with one load.
import { gramsOf, HASH_BITS } from "./grams.ts";
import type { Requirement } from "./requirement.ts";

const LANES = 32;
const ALL_LANES = -1;
const SMALLEST_BITS = 256;
/** Sizes round up to a power of two, so a gram has this many bits or up to twice that. */
const BITS_PER_GRAM = 2;

export interface Block<Owner> {
  readonly words: Int32Array;
  readonly owners: (Owner | undefined)[];
  /** A bit for each lane that has an owner. */
  used: number;
}

/** The lanes of a block that may meet a requirement. */
type Test = (words: Int32Array) => number;

function compile(requirement: Requirement): Test {
  if (typeof requirement === "string") {
    const grams = gramsOf(requirement);
    return (words) => {
      let lanes = ALL_LANES;
      for (let at = 0; at < grams.length && lanes !== 0; at++) {
        lanes &= words[(grams[at] as number) & (words.length - 1)] as number;
      }
      return lanes;
    };
  }
  const parts = ("all" in requirement ? requirement.all : requirement.any).map(compile);
  if ("all" in requirement) return (words) => parts.reduce((lanes, part) => lanes && lanes & part(words), ALL_LANES);
  return (words) => parts.reduce((lanes, part) => lanes | part(words), 0);
}

/** Bytes that may still be taken. Several tables can share it. */
export interface Allowance {
  bytes: number;
}

export class Filters<Owner> {
  readonly #blocks: Block<Owner>[] = [];
  /** The blocks that have a free lane. */
  readonly #open = new Set<Block<Owner>>();

  constructor(private readonly allowance: Allowance) {}

  /** Gives the block that now holds the filter, or undefined if there is no room for it. */
  add(owner: Owner, grams: Int32Array): Block<Owner> | undefined {
    const wanted = 2 ** Math.ceil(Math.log2(Math.max(SMALLEST_BITS, grams.length * BITS_PER_GRAM)));
    const block = this.#blockOf(Math.min(wanted, 1 << HASH_BITS));
    if (!block) return undefined;
    const lane = block.owners.indexOf(undefined);
    const { words } = block;
    const [bit, mask] = [1 << lane, words.length - 1];
    for (let at = 0; at < grams.length; at++) (words[(grams[at] as number) & mask] as number) |= bit;
    block.owners[lane] = owner;
    block.used |= bit;
    if (block.used === ALL_LANES) this.#open.delete(block);
    return block;
  }

  remove(owner: Owner, block: Block<Owner>): void {
    const lane = block.owners.indexOf(owner);
    const { words } = block;
    const others = ~(1 << lane);
    for (let at = 0; at < words.length; at++) (words[at] as number) &= others;
    block.owners[lane] = undefined;
    block.used &= others;
    this.#open.add(block);
  }

  /** Every owner whose text meets the requirement, and a few more. */
  select(requirement: Requirement): Owner[] {
    const test = compile(requirement);
    const selected: Owner[] = [];
    for (const { words, owners, used } of this.#blocks) {
      for (let lanes = test(words) & used; lanes !== 0; lanes &= lanes - 1) {
        selected.push(owners[31 - Math.clz32(lanes & -lanes)] as Owner);
      }
    }
    return selected;
  }

  #blockOf(size: number): Block<Owner> | undefined {
    for (const block of this.#open) if (block.words.length === size) return block;
    const bytes = size * Int32Array.BYTES_PER_ELEMENT;
    if (this.allowance.bytes < bytes) return undefined;
    this.allowance.bytes -= bytes;
    const block = { words: new Int32Array(size), owners: new Array(LANES).fill(undefined), used: 0 };
    this.#blocks.push(block);
    this.#open.add(block);
    return block;
  }
}
