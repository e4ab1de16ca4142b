// The newest postings, until there are enough for a segment. It is a hash table of terms, each with a linked list.
import { MAX_COUNT, type PostingReceiver, type PostingSource } from "./segment.ts";

const SLOTS = 1 << 17;
const MAX_TERMS = SLOTS * 0.75;
const MAX_POSTINGS = 1 << 19;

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
