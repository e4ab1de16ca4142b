// A Bloom filter of grams for each file. Filters of one size lie 32 to a block, each in one bit of every word, so that
// a query tests 32 files with one load.
import { gramsOf, HASH_BITS } from "./grams.ts";
import type { Requirement } from "./requirement.ts";

const LANES = 32;
const ALL_LANES = -1;
const SMALLEST_BITS = 256;
const BITS_PER_GRAM = 1.25;
/** A large file costs more when it passes by mistake, so it gets more bits. */
const BITS_PER_BYTE = 0.05;

export interface Block<Owner> {
  readonly words: Int32Array;
  readonly owners: (Owner | undefined)[];
  /** A bit for each lane that has an owner. */
  used: number;
}

/** The lanes of a block that may meet a requirement. */
type Test = (words: Int32Array) => number;

function shiftFor(words: Int32Array): number {
  return HASH_BITS - (31 - Math.clz32(words.length));
}

function compile(requirement: Requirement): Test {
  if (typeof requirement === "string") {
    const grams = gramsOf(requirement);
    return (words) => {
      const shift = shiftFor(words);
      let lanes = ALL_LANES;
      for (let at = 0; at < grams.length && lanes !== 0; at++) {
        lanes &= words[(grams[at] as number) >> shift] as number;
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

export class Filters<Owner extends { size: number }> {
  readonly #blocks: Block<Owner>[] = [];
  /** The blocks that have a free lane. */
  readonly #open = new Set<Block<Owner>>();

  constructor(private readonly allowance: Allowance) {}

  /** Gives the block that now holds the filter, or undefined if there is no room for it. */
  add(owner: Owner, grams: Int32Array): Block<Owner> | undefined {
    const bits = grams.length * BITS_PER_GRAM + owner.size * BITS_PER_BYTE;
    const wanted = 2 ** Math.ceil(Math.log2(Math.max(SMALLEST_BITS, bits)));
    const block = this.#blockOf(Math.min(wanted, 1 << HASH_BITS));
    if (!block) return undefined;
    const lane = block.owners.indexOf(undefined);
    const { words } = block;
    const [bit, shift] = [1 << lane, shiftFor(words)];
    for (let at = 0; at < grams.length; at++) (words[(grams[at] as number) >> shift] as number) |= bit;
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
