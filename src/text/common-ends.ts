// The one way to find what two versions start and end with alike.
type Sequence = string | Buffer | readonly unknown[];

/** A power of 8. Long texts and buffers are compared a stride at a time, which is far quicker than item by item. */
const MAX_STRIDE = 8 ** 6;

function isAlike<T extends Sequence>(a: T, aAt: number, b: T, bAt: number, length: number): boolean {
  if (length === 1) return a[aAt] === b[bAt];
  if (typeof a === "string") return a.slice(aAt, aAt + length) === b.slice(bAt, bAt + length);
  // On Deno, `compare` with ranges fails where the second buffer is the longer.
  return Buffer.isBuffer(a) && a.subarray(aAt, aAt + length).equals((b as Buffer).subarray(bAt, bAt + length));
}

function lengthWhile(max: number, isAlikeAt: (from: number, length: number) => boolean): number {
  let count = 0;
  for (let stride = MAX_STRIDE; stride >= 1; stride /= 8)
    while (count + stride <= max && isAlikeAt(count, stride)) count += stride;
  return count;
}

export function commonPrefix<T extends Sequence>(a: T, b: T): number {
  return lengthWhile(Math.min(a.length, b.length), (from, length) => isAlike(a, from, b, from, length));
}

/** The suffix does not overlap the prefix. */
export function commonEnds<T extends Sequence>(a: T, b: T): { prefix: number; suffix: number } {
  const prefix = commonPrefix(a, b);
  const suffix = lengthWhile(Math.min(a.length, b.length) - prefix, (from, length) =>
    isAlike(a, a.length - from - length, b, b.length - from - length, length),
  );
  return { prefix, suffix };
}
