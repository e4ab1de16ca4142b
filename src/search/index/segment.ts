// The two forms that postings take: the delta, to which they are added, and the immutable segments that it is merged
// into. A segment is one block of bytes with no pointers, so it can be written to a file and mapped as it is. In the
// machine's byte order, it holds:
//
//   f64        the number of terms, n
//   f64 × n    the terms, ascending
//   u32 × n+1  where each term's postings start, and where the last ones end
//   bytes      the postings, by ascending file number
//
// A posting is a varint of 4 × the gap from the previous file number, plus its count less one. A count of 4 or more is
// written as 4, and a byte with the count follows.
import type { Pace } from "../../pace.ts";

/** Higher counts add nothing to a BM25 score. */
export const MAX_COUNT = 255;
const INLINE_COUNTS = 4;
const MAX_POSTING_BYTES = 6;
const TERMS_PER_STEP = 256;
const SLOTS = 1 << 17;
const MAX_TERMS = SLOTS * 0.75;
const MAX_POSTINGS = 1 << 19;

export type PostingReceiver = (file: number, count: number) => void;

interface PostingSource {
  /** Ascending. */
  readonly terms: Float64Array;
  /** Gives the postings of `terms[at]`. */
  postingsAt(at: number, receive: PostingReceiver): void;
}

/** A hash table of terms, each with a linked list of postings. */
export class Delta {
  readonly #terms = new Float64Array(SLOTS);
  readonly #first = new Int32Array(SLOTS);
  readonly #last = new Int32Array(SLOTS);
  // Postings are numbered from 1, so that 0 can end a list.
  readonly #files = new Int32Array(MAX_POSTINGS + 1);
  readonly #counts = new Uint8Array(MAX_POSTINGS + 1);
  readonly #next = new Int32Array(MAX_POSTINGS + 1);
  #termCount = 0;
  #postingCount = 0;

  hasRoomFor(terms: number): boolean {
    return this.#termCount + terms <= MAX_TERMS && this.#postingCount + terms <= MAX_POSTINGS;
  }

  /** Counts one use of a term. Files must come in ascending order. */
  add(term: number, file: number): void {
    const slot = this.#slotOf(term);
    const last = this.#last[slot] as number;
    if (last !== 0 && this.#files[last] === file) {
      if ((this.#counts[last] as number) < MAX_COUNT) (this.#counts[last] as number)++;
      return;
    }
    const posting = ++this.#postingCount;
    this.#files[posting] = file;
    this.#counts[posting] = 1;
    this.#next[posting] = 0;
    this.#last[slot] = posting;
    if (last !== 0) this.#next[last] = posting;
    else {
      this.#terms[slot] = term;
      this.#first[slot] = posting;
      this.#termCount++;
    }
  }

  postingsOf(term: number, receive: PostingReceiver): void {
    for (let at = this.#first[this.#slotOf(term)] as number; at !== 0; at = this.#next[at] as number) {
      receive(this.#files[at] as number, this.#counts[at] as number);
    }
  }

  sorted(): PostingSource {
    const terms = this.#terms.filter((term) => term !== 0).sort();
    return { terms, postingsAt: (at, receive) => this.postingsOf(terms[at] as number, receive) };
  }

  clear(): void {
    for (const table of [this.#terms, this.#first, this.#last]) table.fill(0);
    this.#termCount = this.#postingCount = 0;
  }

  #slotOf(term: number): number {
    const terms = this.#terms;
    let slot = Math.imul(term | 0, 0x9e3779b1) >>> Math.clz32(SLOTS - 1);
    while (terms[slot] !== term && terms[slot] !== 0) slot = (slot + 1) & (SLOTS - 1);
    return slot;
  }
}

function segmentViews(
  bytes: Uint8Array,
  count: number,
): [terms: Float64Array, starts: Uint32Array, postings: Uint8Array] {
  const terms = new Float64Array(bytes.buffer, bytes.byteOffset + 8, count);
  const starts = new Uint32Array(bytes.buffer, terms.byteOffset + terms.byteLength, count + 1);
  return [terms, starts, bytes.subarray(headerBytes(count))];
}

function headerBytes(termCount: number): number {
  return 12 * (termCount + 1);
}

export class Segment implements PostingSource {
  readonly terms: Float64Array;
  readonly #starts: Uint32Array;
  readonly #postings: Uint8Array;

  /** `bytes` must start at a multiple of 8. */
  constructor(readonly bytes: Uint8Array) {
    const [count = 0] = new Float64Array(bytes.buffer, bytes.byteOffset, 1);
    [this.terms, this.#starts, this.#postings] = segmentViews(bytes, count);
  }

  postingsOf(term: number, receive: PostingReceiver): void {
    let [low, high] = [0, this.terms.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.terms[middle] as number) < term) low = middle + 1;
      else high = middle;
    }
    if (this.terms[low] === term) this.postingsAt(low, receive);
  }

  postingsAt(index: number, receive: PostingReceiver): void {
    const bytes = this.#postings;
    const end = this.#starts[index + 1] as number;
    for (let at = this.#starts[index] as number, file = 0; at < end; ) {
      let value = 0;
      for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
        byte = bytes[at++] as number;
        value |= (byte & 0x7f) << shift;
      }
      file += value >>> 2;
      const count = (value & 3) + 1;
      receive(file, count < INLINE_COUNTS ? count : (bytes[at++] as number));
    }
  }
}

class PostingWriter {
  bytes = new Uint8Array(1 << 16);
  length = 0;
  previousFile = 0;

  add(file: number, count: number): void {
    if (this.length + MAX_POSTING_BYTES > this.bytes.length) {
      this.bytes = new Uint8Array(this.bytes.buffer.transfer(2 * this.length));
    }
    let value = (file - this.previousFile) * 4 + Math.min(count, INLINE_COUNTS) - 1;
    for (; value >= 0x80; value >>>= 7) this.bytes[this.length++] = value | 0x80;
    this.bytes[this.length++] = value;
    if (count >= INLINE_COUNTS) this.bytes[this.length++] = count;
    this.previousFile = file;
  }
}

/** Merges sources, oldest first, leaving out the files that are gone. */
export async function mergeIntoSegment(
  sources: PostingSource[],
  isLive: (file: number) => boolean,
  pace: Pace,
): Promise<Segment> {
  const most = sources.reduce((sum, { terms }) => sum + terms.length, 0);
  const [terms, starts] = [new Float64Array(most), new Uint32Array(most + 1)];
  const cursors = sources.map((source) => ({ source, at: 0 }));
  const writer = new PostingWriter();
  const write: PostingReceiver = (file, count) => {
    if (isLive(file)) writer.add(file, count);
  };
  let count = 0;
  for (let step = 1; ; step++) {
    let term = Number.POSITIVE_INFINITY;
    for (const { source, at } of cursors)
      if (at < source.terms.length) term = Math.min(term, source.terms[at] as number);
    if (term === Number.POSITIVE_INFINITY) break;
    writer.previousFile = 0;
    for (const cursor of cursors)
      if (cursor.source.terms[cursor.at] === term) cursor.source.postingsAt(cursor.at++, write);
    if (writer.length > (starts[count] as number)) {
      terms[count++] = term;
      starts[count] = writer.length;
    }
    if (step % TERMS_PER_STEP === 0) await pace(step, most);
  }
  const bytes = new Uint8Array(headerBytes(count) + writer.length);
  new Float64Array(bytes.buffer, 0, 1)[0] = count;
  const parts = [terms.subarray(0, count), starts.subarray(0, count + 1), writer.bytes.subarray(0, writer.length)];
  for (const [at, part] of segmentViews(bytes, count).entries()) part.set(parts[at] as ArrayLike<number>);
  return new Segment(bytes);
}
