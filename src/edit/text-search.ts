// `indexOf` for a text that may be searched thousands of times, as by a large patch or batch of edits.
//
// Each plain search may scan the whole text, so many of them take quadratic time. Once they have cost more than an index
// would, the text is indexed, a little with each search. The index lists where each 4-gram occurs in each segment of the
// text, and a search tries only the places of the needle's rarest 4-gram.
import { partitionPoint } from "../text/line-map.ts";

const GRAM = 4;
const HASH_BITS = 14;
/** Only the grams that start this early in a needle are looked up. */
const MAX_GRAMS = 255;
/** A segment also lists the grams of a needle that starts at its end, and each offset must fit in 16 bits. */
const SEGMENT = 0xffff - MAX_GRAMS;
/** Indexing starts after this many scans of the text. From then on, this many characters scanned pay for one indexed. */
const SCANS_PER_INDEXING = 16;
/** With more candidates than this in a segment, scanning it is quicker. */
const MAX_CANDIDATES = 1024;

/** The offsets of the grams with hash `h` are those of `offsets` from `starts[h]` up to `starts[h + 1]`, ascending. */
interface GramTable {
  starts: Uint16Array;
  offsets: Uint16Array;
}

function gramHashes(text: string, from: number, maxCount: number): Uint16Array {
  const hashes = new Uint16Array(Math.max(0, Math.min(maxCount, text.length - from - GRAM + 1)));
  let gram = 0;
  for (let at = 1 - GRAM; at < hashes.length; at++) {
    gram = (gram << 8) | (text.charCodeAt(from + at + GRAM - 1) & 0xff);
    if (at >= 0) hashes[at] = Math.imul(gram, 0x9e3779b1) >>> (32 - HASH_BITS);
  }
  return hashes;
}

/** A counting sort of the offsets by their gram's hash. */
function indexSegment(text: string, from: number): GramTable {
  const hashes = gramHashes(text, from, SEGMENT + MAX_GRAMS);
  const starts = new Uint16Array(2 ** HASH_BITS + 1);
  const offsets = new Uint16Array(hashes.length);
  for (let at = 0; at < hashes.length; at++) (starts[hashes[at] as number] as number)++;
  for (let hash = 1; hash < starts.length; hash++) (starts[hash] as number) += starts[hash - 1] as number;
  for (let at = hashes.length - 1; at >= 0; at--) offsets[--(starts[hashes[at] as number] as number)] = at;
  return { starts, offsets };
}

export class TextSearch {
  readonly #segments: GramTable[] = [];
  #scanned = 0;

  constructor(readonly text: string) {}

  indexOf(needle: string, from: number): number {
    let start = from;
    if (needle.length >= GRAM && start < this.#segments.length * SEGMENT) {
      const hashes = gramHashes(needle, 0, MAX_GRAMS);
      for (let index = Math.floor(start / SEGMENT); index < this.#segments.length; start = ++index * SEGMENT) {
        const found = this.#findInSegment(index, needle, hashes, start);
        if (found >= 0) return found;
      }
    }
    const found = this.text.indexOf(needle, start);
    if (needle.length >= GRAM) this.#indexAfterScanning(Math.max(0, (found < 0 ? this.text.length : found) - start));
    return found;
  }

  #indexAfterScanning(characters: number): void {
    const { length } = this.text;
    this.#scanned += characters;
    const paidFor = Math.min(length, this.#scanned / SCANS_PER_INDEXING - length);
    while (this.#segments.length * SEGMENT < paidFor) {
      this.#segments.push(indexSegment(this.text, this.#segments.length * SEGMENT));
    }
  }

  #findInSegment(index: number, needle: string, hashes: Uint16Array, from: number): number {
    const { starts, offsets } = this.#segments[index] as GramTable;
    const base = index * SEGMENT;
    let [gram, first, count] = [0, 0, Number.POSITIVE_INFINITY];
    for (let at = 0; at < hashes.length && count > 1; at++) {
      const start = starts[hashes[at] as number] as number;
      const size = (starts[(hashes[at] as number) + 1] as number) - start;
      if (size < count) [gram, first, count] = [at, start, size];
    }
    if (count === 0) return -1;
    if (count > MAX_CANDIDATES) {
      const found = this.text.slice(from, base + SEGMENT + needle.length - 1).indexOf(needle);
      return found < 0 ? -1 : from + found;
    }
    const candidates = offsets.subarray(first, first + count);
    for (let next = partitionPoint(candidates, (offset) => base + offset - gram < from); next < count; next++) {
      const at = base + (candidates[next] as number) - gram;
      if (this.text.startsWith(needle, at)) return at;
    }
    return -1;
  }
}
