import { isPaceDue } from "../pace.ts";
import type { Paced } from "./paced.ts";

/** Replaces the bytes from `start` up to `end`. Every edit comes down to a sorted list of these. */
export interface Splice {
  start: number;
  end: number;
  bytes: Buffer;
}

/** Up to this many bytes, a loop is quicker than a call into the runtime. That counts with a million splices. */
export const SHORT_BYTES = 64;

function copy(source: Buffer, from: number, to: number, target: Buffer, at: number): number {
  if (to - from > SHORT_BYTES) return source.copy(target, at, from, to);
  for (let index = from; index < to; index++) target[at + index - from] = source[index] as number;
  return to - from;
}

export function* applySplices(original: Buffer, splices: readonly Splice[]): Paced<Buffer> {
  const size = splices.reduce((sum, { start, end, bytes }) => sum + bytes.length - (end - start), original.length);
  const result = Buffer.allocUnsafeSlow(size);
  let from = 0;
  let at = 0;
  for (let index = 0; index < splices.length; index++) {
    if (isPaceDue(index)) yield [index, splices.length];
    const { start, end, bytes } = splices[index] as Splice;
    at += copy(original, from, start, result, at);
    at += copy(bytes, 0, bytes.length, result, at);
    from = end;
  }
  original.copy(result, at, from);
  return result;
}

/** A power of 8. Each step makes two objects, so short strides over a large file leave megabytes of garbage. */
const MAX_STRIDE = 8 ** 6;

/** Counts the equal bytes at one end of two buffers, up to `max`. `slice` chooses the end that offsets count from. */
function commonLength(
  a: Buffer,
  b: Buffer,
  max: number,
  slice: (bytes: Buffer, from: number, to: number) => Buffer,
): number {
  let count = 0;
  for (let stride = MAX_STRIDE; stride >= 1; stride /= 8) {
    while (count + stride <= max && slice(a, count, count + stride).equals(slice(b, count, count + stride))) {
      count += stride;
    }
  }
  return count;
}

/** How many bytes of whole code units both buffers start with. */
export function commonPrefix(a: Buffer, b: Buffer, unitBytes: number): number {
  const length = commonLength(a, b, Math.min(a.length, b.length), (bytes, from, to) => bytes.subarray(from, to));
  return length - (length % unitBytes);
}

/** One splice that turns `before` into `after`, cut on whole code units. */
export function spliceBetween(before: Buffer, after: Buffer, unitBytes = 1): Splice {
  const shorter = Math.min(before.length, after.length);
  const prefix = commonPrefix(before, after, unitBytes);
  const aligned = before.length % unitBytes === 0 && after.length % unitBytes === 0;
  let suffix = commonLength(before, after, aligned ? shorter - prefix : 0, (bytes, from, to) =>
    bytes.subarray(bytes.length - to, bytes.length - from),
  );
  suffix -= suffix % unitBytes;
  return { start: prefix, end: before.length - suffix, bytes: after.subarray(prefix, after.length - suffix) };
}
