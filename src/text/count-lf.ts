// Counts LF bytes with wasm SIMD, which is many times as fast as a loop over `indexOf`.

/** count-lf.wat, assembled. It is inline so that the build needs no assembler; a test checks that the two agree. */
export const WASM_BASE64: string =
  "AGFzbQEAAAABBwFgAn9/AX8DAgEABQMBAAkHEgIGbWVtb3J5AgAFY291bnQAAApwAW4BAntBCv0PIQIDQCAA/QAEACAC/SMgAP0ABBAgAv0j/W4gAP0ABCAgAv0j/W4gAP0ABDAgAv0j/W79Yf19/X8gA/2uASEDIABBwABqIQAgACABSQ0ACyAD/RsAIAP9GwFqIAP9GwIgA/0bA2pqCw==";

const PAGE_BYTES = 65536;
/** How many bytes the wasm function reads in one step. */
const STEP_BYTES = 64;

interface Counter {
  /** The first page of the wasm memory. Bytes from elsewhere are copied here to be counted. */
  copies: Buffer;
  /** The rest of the wasm memory, which `countingBuffer` gives out. */
  shared: Buffer;
  count(at: number, end: number): number;
}

function instantiate(): Counter {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(WASM_BASE64, "base64")));
  const { buffer } = exports.memory as WebAssembly.Memory;
  const count = exports.count as Counter["count"];
  return { copies: Buffer.from(buffer, 0, PAGE_BYTES), shared: Buffer.from(buffer, PAGE_BYTES), count };
}

let counter: Counter | undefined;

/**
 * A buffer inside the wasm memory, so that bytes read into it are counted without being copied. All callers share it,
 * so do not rely on its contents after an `await`.
 */
export function countingBuffer(): Buffer {
  counter ??= instantiate();
  return counter.shared;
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
