import { isPaceDue, type Pace } from "../pace.ts";
import { commonEnds } from "../text/common-ends.ts";

/** Replaces the bytes from `start` up to `end`. Every edit comes down to a sorted list of these. */
export interface Splice {
  start: number;
  end: number;
  bytes: Buffer;
}

export async function applySplices(original: Buffer, splices: readonly Splice[], pace: Pace): Promise<Buffer> {
  const size = splices.reduce((sum, { start, end, bytes }) => sum + bytes.length - (end - start), original.length);
  const result = Buffer.allocUnsafeSlow(size);
  let from = 0;
  let at = 0;
  for (let index = 0; index < splices.length; index++) {
    if (isPaceDue(index)) await pace(index, splices.length);
    const { start, end, bytes } = splices[index] as Splice;
    at += original.copy(result, at, from, start);
    at += bytes.copy(result, at);
    from = end;
  }
  original.copy(result, at, from);
  return result;
}

/** One splice that turns `before` into `after`, cut on whole code units. */
export function spliceBetween(before: Buffer, after: Buffer, unitBytes = 1): Splice {
  const { prefix, suffix } = commonEnds(before, after);
  const isAligned = before.length % unitBytes === 0 && after.length % unitBytes === 0;
  const [start, kept] = [prefix - (prefix % unitBytes), isAligned ? suffix - (suffix % unitBytes) : 0];
  return { start, end: before.length - kept, bytes: after.subarray(start, after.length - kept) };
}
