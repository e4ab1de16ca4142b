/** Replaces the bytes from `start` up to `end`. Every edit comes down to a sorted list of these. */
export interface Splice {
  start: number;
  end: number;
  bytes: Buffer;
}

export function applySplices(original: Buffer, splices: readonly Splice[]): Buffer {
  const size = splices.reduce((sum, { start, end, bytes }) => sum + bytes.length - (end - start), original.length);
  const result = Buffer.allocUnsafeSlow(size);
  let from = 0;
  let at = 0;
  for (const { start, end, bytes } of splices) {
    at += original.copy(result, at, from, start);
    at += bytes.copy(result, at);
    from = end;
  }
  original.copy(result, at, from);
  return result;
}

const STRIDE = 4096;

/** How many bytes agree, up to `most`, where `part` cuts a stretch from one end of a buffer. */
function agreeing(
  a: Buffer,
  b: Buffer,
  most: number,
  part: (bytes: Buffer, from: number, to: number) => Buffer,
): number {
  let count = 0;
  for (let stride = STRIDE; stride >= 1; stride /= 8) {
    while (count + stride <= most && part(a, count, count + stride).equals(part(b, count, count + stride))) {
      count += stride;
    }
  }
  return count;
}

/** One splice that turns `before` into `after`, cut on whole code units. */
export function spliceBetween(before: Buffer, after: Buffer, unitBytes = 1): Splice {
  const shorter = Math.min(before.length, after.length);
  let prefix = agreeing(before, after, shorter, (bytes, from, to) => bytes.subarray(from, to));
  prefix -= prefix % unitBytes;
  const aligned = before.length % unitBytes === 0 && after.length % unitBytes === 0;
  let suffix = agreeing(before, after, aligned ? shorter - prefix : 0, (bytes, from, to) =>
    bytes.subarray(bytes.length - to, bytes.length - from),
  );
  suffix -= suffix % unitBytes;
  return { start: prefix, end: before.length - suffix, bytes: after.subarray(prefix, after.length - suffix) };
}
