// Counts LF bytes with wasm SIMD, many times as fast as `indexOf`. The module is small enough to spell out here, which
// spares a wasm toolchain.
const PAGE_BYTES = 65536;
const LANES = 16;
const STEP_BYTES = 4 * LANES;
/** The first page takes copies of other bytes. The rest is lent out. */
const LENT_BYTES = 8 * PAGE_BYTES;

const I32 = 0x7f;
const V128 = 0x7b;
const [AT, END, LF, SUMS] = [0, 1, 2, 3];
const get = (local: number): number[] => [0x20, local];
const set = (local: number): number[] => [0x21, local];
/** -1 in each lane that holds an LF, and 0 in the others. */
const matchesAt = (offset: number): number[] => [...get(AT), 0xfd, 0x00, 0, offset, ...get(LF), 0xfd, 0x23];
const sumInLane = (lane: number): number[] => [...get(SUMS), 0xfd, 0x1b, lane];
const op = {
  loop: [0x03, 0x40],
  end: [0x0b],
  repeatIfLess: [0x49, 0x0d, 0],
  add: [0x6a],
  lfInEveryLane: [0x41, 0x0a, 0xfd, 0x0f],
  stepBytes: [0x41, 0x80 | STEP_BYTES, 0],
  addBytes: [0xfd, 0x6e],
  negateBytes: [0xfd, 0x61],
  sumBytesIntoWords: [0xfd, 0x7d, 0xfd, 0x7f],
  addWords: [0xfd, 0xae, 0x01],
};

// count(at, end), for a whole number of steps
const BODY = [
  [1, 2, V128],
  [op.lfInEveryLane, set(LF)],
  op.loop,
  [matchesAt(0), matchesAt(LANES), op.addBytes, matchesAt(2 * LANES), op.addBytes, matchesAt(3 * LANES), op.addBytes],
  [op.negateBytes, op.sumBytesIntoWords, get(SUMS), op.addWords, set(SUMS)],
  [get(AT), op.stepBytes, op.add, set(AT)],
  [get(AT), get(END), op.repeatIfLess],
  op.end,
  [sumInLane(0), sumInLane(1), op.add, sumInLane(2), op.add, sumInLane(3), op.add],
  op.end,
].flat(2);

interface Counter {
  copies: Buffer;
  lent: Buffer;
  count(at: number, end: number): number;
}

function instantiate(): Counter {
  const sized = (bytes: number[]): number[] => [0x80 | (bytes.length & 0x7f), bytes.length >> 7, ...bytes];
  const name = (text: string): number[] => sized([...Buffer.from(text)]);
  const module = [
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    [/* types */ 1, sized([1, 0x60, 2, I32, I32, 1, I32])],
    [/* functions */ 3, sized([1, 0])],
    [/* memories */ 5, sized([1, 0, 1 + LENT_BYTES / PAGE_BYTES])],
    [/* exports */ 7, sized([2, ...name("count"), 0, 0, ...name("memory"), 2, 0])],
    [/* code */ 10, sized([1, ...sized(BODY)])],
  ].flat(2);
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(module)));
  const { buffer } = exports.memory as WebAssembly.Memory;
  const count = exports.count as Counter["count"];
  return { copies: Buffer.from(buffer, 0, PAGE_BYTES), lent: Buffer.from(buffer, PAGE_BYTES, LENT_BYTES), count };
}

let counter: Counter | undefined;

/** A buffer whose bytes are counted where they lie. There is one, so it holds nothing across an `await`. */
export function countingBuffer(): Buffer {
  counter ??= instantiate();
  return counter.lent;
}

export function countLf(bytes: Uint8Array): number {
  counter ??= instantiate();
  const { copies, count } = counter;
  const { length, byteOffset } = bytes;
  if (length > 0 && length % STEP_BYTES === 0 && bytes.buffer === copies.buffer)
    return count(byteOffset, byteOffset + length);
  let total = 0;
  for (let start = 0; start < length; start += PAGE_BYTES) {
    const part = bytes.subarray(start, start + PAGE_BYTES);
    copies.set(part);
    copies.fill(0, part.length, Math.min(PAGE_BYTES, part.length + STEP_BYTES));
    total += count(0, part.length);
  }
  return total;
}
