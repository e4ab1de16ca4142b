// Keeps a Bloom filter of n-grams for each file. Filters of the same size are stored in groups of 32. Each filter takes
// one bit position, its lane, in every word of the group, so a query tests 32 files with one memory load.
import { MIB } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import type { Requirement } from "./required-text.ts";
import { asBuffer, type PartWriter, type StorePart } from "./store.ts";

/**
 * An n-gram is a run of this many bytes, with ASCII letters in lower case. Three would not do, because a large file
 * contains most of those that names are made of, and ripgrep would have many times as much to read.
 */
export const GRAM_BYTES = 4;
export const GRAM_OVERLAP = GRAM_BYTES - 1;
const HASH_BITS = 18;
const LANES = 32;
const ALL_LANES = -1;
const MIN_BITS = 256;
const BITS_PER_GRAM = 1.25;
/** A false positive costs more for a large file, so a large file gets more bits. */
const BITS_PER_BYTE = 0.05;
/** Groups are written to the store in parts of about this size. */
const PART_BYTES = 16 * MIB;
/** Each save adds a small part. Past this many, they are written again as one. */
const MAX_SMALL_PARTS = 8;

const LOWER = Uint8Array.from({ length: 256 }, (_, byte) => (byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte));
/** The golden ratio. Only the top bits of the product depend on every byte. */
const MULTIPLIER = 0x9e3779b1 | 0;

function ngramsOf(text: string): number[] {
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

export interface FilterGroup<Owner> {
  words: Int32Array;
  /** The part that `words` is a view of. Such words are read-only, and may have bits in lanes that have no owner. */
  part: StorePart | undefined;
  /** Its place among the groups. */
  place: number;
  readonly owners: (Owner | undefined)[];
  /** A bit for each lane that has an owner. */
  used: number;
}

export type StoredGroup = [part: string, byteOffset: number, words: number];

function wordsIn({ file: { bytes } }: StorePart, byteOffset: number, length: number): Int32Array {
  return new Int32Array(bytes.buffer, byteOffset, length);
}

function sizeOf(groups: FilterGroup<unknown>[]): number {
  return groups.reduce((sum, { words }) => sum + words.byteLength, 0);
}

function shiftFor(words: Int32Array): number {
  return HASH_BITS - (31 - Math.clz32(words.length));
}

/**
 * Clears the lanes that cannot meet the requirement. `lanes` has a word for each group. Nearly every load misses the
 * cache, so one gram is tested in all groups before the next, which lets the processor overlap those loads.
 */
function keepLanes(requirement: Requirement, groups: Int32Array[], lanes: Int32Array): void {
  if (typeof requirement === "string") {
    for (const gram of ngramsOf(requirement)) {
      for (let at = 0; at < lanes.length; at++) {
        const words = groups[at] as Int32Array;
        if (lanes[at] !== 0) (lanes[at] as number) &= words[gram >> shiftFor(words)] as number;
      }
    }
  } else if ("all" in requirement) {
    for (const part of requirement.all) keepLanes(part, groups, lanes);
  } else {
    const untried = lanes.slice();
    lanes.fill(0);
    for (const part of requirement.any) {
      const kept = untried.slice();
      keepLanes(part, groups, kept);
      for (let at = 0; at < lanes.length; at++) (lanes[at] as number) |= kept[at] as number;
    }
  }
}

/** The bytes that an index may still allocate. Its filters and its file records draw on the same budget. */
export interface MemoryBudget {
  bytes: number;
}

export class BloomFilters<Owner extends { size: number }> {
  #groups: FilterGroup<Owner>[] = [];
  /** The groups that have a free lane. */
  readonly #open = new Set<FilterGroup<Owner>>();
  /** The bytes of the groups that have filled up since any were last stored. */
  #filledBytes = 0;

  constructor(
    private readonly memory: MemoryBudget,
    private readonly writePart: PartWriter = () => undefined,
  ) {}

  get parts(): StorePart[] {
    return [...new Set(this.#groups.map(({ part }) => part))].filter((part) => part !== undefined);
  }

  /** Gives the group that now holds the filter, or undefined if there is no room for it. */
  add(owner: Owner, grams: Int32Array): FilterGroup<Owner> | undefined {
    const bits = grams.length * BITS_PER_GRAM + owner.size * BITS_PER_BYTE;
    const wanted = 2 ** Math.ceil(Math.log2(Math.max(MIN_BITS, bits)));
    const group = this.#groupWithRoom(Math.min(wanted, 1 << HASH_BITS));
    if (!group) return undefined;
    const lane = group.owners.indexOf(undefined);
    const { words } = group;
    const [bit, shift] = [1 << lane, shiftFor(words)];
    for (let at = 0; at < grams.length; at++) (words[(grams[at] as number) >> shift] as number) |= bit;
    this.#assign(group, lane, owner);
    if (group.used === ALL_LANES) this.#filledBytes += words.byteLength;
    if (this.#filledBytes >= PART_BYTES)
      this.#write(this.#groups.filter((each) => !each.part && each.used === ALL_LANES));
    return group;
  }

  remove(owner: Owner, group: FilterGroup<Owner>): void {
    const lane = group.owners.indexOf(owner);
    const { words } = group;
    const others = ~(1 << lane);
    if (!group.part) for (let at = 0; at < words.length; at++) (words[at] as number) &= others;
    group.owners[lane] = undefined;
    group.used &= others;
    this.#open.add(group);
  }

  /** Returns every owner whose text meets the requirement, and some false positives. */
  select(requirement: Requirement): Owner[] {
    const groups = this.#groups;
    const kept = new Int32Array(groups.map(({ used }) => used));
    keepLanes(
      requirement,
      groups.map(({ words }) => words),
      kept,
    );
    const selected: Owner[] = [];
    for (let at = 0; at < kept.length; at++) {
      for (let lanes = kept[at] as number; lanes !== 0; lanes &= lanes - 1) {
        selected.push(groups[at]?.owners[31 - Math.clz32(lanes & -lanes)] as Owner);
      }
    }
    return selected;
  }

  /** Puts every group in the store, and says where each is. It gives undefined if the store takes no more. */
  async store(pace: Pace): Promise<StoredGroup[] | undefined> {
    for (const group of this.#groups.filter(({ used }) => used === 0)) {
      this.#open.delete(group);
      if (!group.part) this.memory.bytes += group.words.byteLength;
    }
    this.#groups = this.#groups.filter(({ used }) => used !== 0);
    for (const [place, group] of this.#groups.entries()) group.place = place;
    const byPart = [...Map.groupBy(this.#groups, ({ part }) => part)];
    const small = byPart.filter(([, groups]) => sizeOf(groups) < PART_BYTES / 4);
    const isMostlyUnused = ([part, groups]: (typeof byPart)[number]): boolean =>
      !part || sizeOf(groups) < part.file.bytes.length / 2;
    const pending = byPart
      .filter((entry) => isMostlyUnused(entry) || (small.length > MAX_SMALL_PARTS && small.includes(entry)))
      .flatMap(([, groups]) => groups);
    while (pending.length > 0) {
      const groups: FilterGroup<Owner>[] = [];
      for (let bytes = 0; bytes < PART_BYTES && pending.length > 0; bytes += sizeOf(groups.slice(-1))) {
        groups.push(pending.pop() as FilterGroup<Owner>);
      }
      if (!this.#write(groups)) return undefined;
      await pace(0, 1);
    }
    return this.#groups.map(({ part, words }) => [(part as StorePart).name, words.byteOffset, words.length]);
  }

  /** Where a filter is among the groups that `store` gave. */
  slotOf(owner: Owner, group: FilterGroup<Owner>): number {
    return group.place * LANES + group.owners.indexOf(owner);
  }

  /** Takes over stored groups. Their filters count once `claim` has given them owners. */
  restore(groups: StoredGroup[], partNamed: (name: string) => StorePart): void {
    for (const [name, byteOffset, length] of groups) {
      const part = partNamed(name);
      this.#addGroup(wordsIn(part, byteOffset, length), part);
    }
  }

  claim(slot: number, owner: Owner): FilterGroup<Owner> {
    const group = this.#groups[Math.floor(slot / LANES)] as FilterGroup<Owner>;
    this.#assign(group, slot % LANES, owner);
    return group;
  }

  #assign(group: FilterGroup<Owner>, lane: number, owner: Owner): void {
    group.owners[lane] = owner;
    group.used |= 1 << lane;
    if (group.used === ALL_LANES) this.#open.delete(group);
  }

  #write(groups: FilterGroup<Owner>[]): boolean {
    this.#filledBytes = 0;
    const part = this.writePart(groups.map(({ words }) => asBuffer(words)));
    if (!part) return false;
    let byteOffset = 0;
    for (const group of groups) {
      if (!group.part) this.memory.bytes += group.words.byteLength;
      group.words = wordsIn(part, byteOffset, group.words.length);
      group.part = part;
      byteOffset += group.words.byteLength;
    }
    return true;
  }

  /** A stored group is copied before it takes a new filter. */
  #groupWithRoom(size: number): FilterGroup<Owner> | undefined {
    let stored: FilterGroup<Owner> | undefined;
    for (const group of this.#open) {
      if (group.words.length !== size) continue;
      if (!group.part) return group;
      stored = group;
    }
    const bytes = size * Int32Array.BYTES_PER_ELEMENT;
    if (this.memory.bytes < bytes) return undefined;
    this.memory.bytes -= bytes;
    if (!stored) return this.#addGroup(new Int32Array(size), undefined);
    const { used } = stored;
    return Object.assign(stored, { words: stored.words.map((word) => word & used), part: undefined });
  }

  #addGroup(words: Int32Array, part: StorePart | undefined): FilterGroup<Owner> {
    const group = { words, part, place: this.#groups.length, owners: new Array(LANES).fill(undefined), used: 0 };
    this.#groups.push(group);
    this.#open.add(group);
    return group;
  }
}
