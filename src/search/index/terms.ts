// Cuts text into terms: the stems of its words, with identifiers split. The index, a scan and a query all use this, so
// they count the same things. A term is handled as a hash, which is wide enough that two terms never share one in practice.
import { stemmer } from "stemmer";

/** Longer words are encoded data. */
const MAX_WORD_LENGTH = 64;
/** Longer numbers are addresses, masks and checksums, which would fill the index. */
const MAX_NUMBER_LENGTH = 4;
/** A run is a stretch of ASCII letters, digits and bytes outside ASCII. In Chinese it may be a whole paragraph. */
const MAX_RUN_BYTES = 8192;
const CACHE_SLOTS = 1 << 16;

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`([${UNSPACED}]+)|[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`, "gv");
/** The parts of `parseHTTP2Headers` are parse, HTTP, 2 and Headers. `URLs` is one part. */
const PART = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;
/** Hashes and base64 mix letters and digits as names do not. */
const ENCODED = /\d{5}|\d\D+\d+\D+\d/;

/** The start that every word with this stem has. A stem may end in letters that the word lacks: `happy` gives `happi`. */
export function prefixOf(stem: string): string {
  return stem.length > 2 ? stem.replace(/(?<=.b)le?$|[ie]$/, "") : stem;
}

export function stemOf(word: string): string {
  if (word.length < 3 || /[^a-z]/.test(word)) return word;
  const stem = stemmer(word);
  return stem.length >= 2 && word.startsWith(prefixOf(stem)) ? stem : word;
}

function pairsOf(items: string[]): string[] {
  return items.slice(1).map((item, at) => items[at] + item);
}

/** The parts of a word, in lower case. Encoded data has none. */
function splitWord(word: string): string[] {
  if (word.length > (/^\d/.test(word) ? MAX_NUMBER_LENGTH : MAX_WORD_LENGTH)) return [];
  return ENCODED.test(word) ? [] : (word.match(PART) ?? []).map((part) => part.toLowerCase());
}

/** The parts of each word. A script without spaces has no words, so it gives each pair of characters. */
export function wordsOf(text: string): string[][] {
  const words: string[][] = [];
  for (const [word, unspaced] of text.normalize().matchAll(WORD)) {
    if (unspaced) for (const pair of pairsOf([...word])) words.push([pair]);
    else words.push(splitWord(word));
  }
  return words;
}

/** Neighbouring parts also count joined, so that `websocket` finds `WebSocketServer`. */
export function stemsOf(text: string): string[] {
  const found: string[] = [];
  for (const parts of wordsOf(text)) {
    for (const part of parts.length > 1 ? parts.concat(pairsOf(parts)) : parts)
      if (part.length > 1) found.push(stemOf(part));
  }
  return found;
}

const [FNV_PRIME, MURMUR_PRIME] = [0x01000193, 0x5bd1e995];

/** Joins two 32-bit hashes into a positive integer that a double holds exactly. */
function joinHashes(first: number, second: number): number {
  return (second >>> 12) * 2 ** 32 + (first >>> 0) + 1;
}

export function termOf(stem: string): number {
  let [first, second] = [1, 1];
  for (let at = 0; at < stem.length; at++) {
    first = Math.imul(first ^ stem.charCodeAt(at), FNV_PRIME);
    second = Math.imul(second ^ (second >>> 15) ^ stem.charCodeAt(at), MURMUR_PRIME);
  }
  return joinHashes(first, second);
}

const IN_RUN = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 0x7f || /[a-z\d]/i.test(String.fromCharCode(byte))),
);
const SEVERAL = -1;
/** Stemming is slow and words repeat. Each slot has a run's hash, then its one term or `SEVERAL`. */
const cache = new Float64Array(2 * CACHE_SLOTS);
const severalBySlot = new Array<number[]>(CACHE_SLOTS).fill([]);

type TermReceiver = (term: number) => void;

/** Gives each term of some UTF-8 text. Every byte of the tree goes through this loop. */
export function eachTerm(bytes: Buffer, receive: TermReceiver, length = bytes.length): void {
  for (let at = 0; at < length; at++) {
    let byte = bytes[at] as number;
    if (IN_RUN[byte] === 0) continue;
    const start = at;
    let first = 1;
    let second = 1;
    let bits = 0;
    do {
      bits |= byte;
      first = Math.imul(first ^ byte, FNV_PRIME);
      second = Math.imul(second ^ (second >>> 15) ^ byte, MURMUR_PRIME);
      byte = ++at < length ? (bytes[at] as number) : 0;
    } while (IN_RUN[byte] === 1);
    const longest =
      bits > 0x7f ? MAX_RUN_BYTES : (bytes[start] as number) <= 0x39 ? MAX_NUMBER_LENGTH : MAX_WORD_LENGTH;
    if (at - start < 2 || at - start > longest) continue;
    const key = joinHashes(first, second);
    const slot = (second >>> 8) & (CACHE_SLOTS - 1);
    if (cache[2 * slot] !== key) {
      const terms = stemsOf(bytes.toString("utf8", start, at)).map(termOf);
      // A long run seldom repeats, so its terms are not kept for later.
      if (at - start > MAX_WORD_LENGTH) {
        for (const term of terms) receive(term);
        continue;
      }
      cache[2 * slot] = key;
      cache[2 * slot + 1] = terms.length === 1 ? (terms[0] as number) : SEVERAL;
      if (terms.length !== 1) severalBySlot[slot] = terms;
    }
    const only = cache[2 * slot + 1] as number;
    if (only !== SEVERAL) receive(only);
    else for (const term of severalBySlot[slot] as number[]) receive(term);
  }
}

/** Gives the terms of text that arrives in pieces, wherever they are cut. */
export class TermStream {
  #unfinished: Buffer = Buffer.alloc(0);

  constructor(private readonly receive: TermReceiver) {}

  write(piece: Buffer): void {
    const bytes = this.#unfinished.length > 0 ? Buffer.concat([this.#unfinished, piece]) : piece;
    const end = bytes.findLastIndex((byte) => IN_RUN[byte] === 0) + 1;
    eachTerm(bytes.subarray(0, end), this.receive);
    // One byte past the limit is enough for the run to be dropped.
    this.#unfinished = Buffer.from(bytes.subarray(end, end + MAX_RUN_BYTES + 1));
  }

  end(): void {
    eachTerm(this.#unfinished, this.receive);
  }
}

/** The words of a path count apart from those of the text. Each field has its own terms. */
export type TermField = "text" | "name" | "folder";

export function inField(term: number, field: TermField): number {
  return field === "text" ? term : term + (field === "name" ? 1 : 2);
}

/** Splits a path from the root into its folders and its name. A file such as `router/mod.rs` is named by its folder. */
export function nameAndFolder(relative: string): { name: string; folder: string } {
  const names = relative.replace(/(?<=[^/])\.\w+$/, "").split("/");
  if (names.length > 1 && /^(mod|index|__init__|init)$/.test(names.at(-1) as string)) names.pop();
  return { name: names.pop() as string, folder: names.join("/") };
}

export function eachPathTerm(relative: string, receive: TermReceiver): void {
  const { name, folder } = nameAndFolder(relative);
  eachTerm(Buffer.from(name), (term) => receive(inField(term, "name")));
  eachTerm(Buffer.from(folder), (term) => receive(inField(term, "folder")));
}
