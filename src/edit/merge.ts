import { type Codec, codecFor } from "../text/encoding.ts";
import { changedBlocks, lengthOf } from "./changed-blocks.ts";
import { type Paced, sortPaced } from "./paced.ts";
import { byPlace } from "./replacement.ts";
import { applySplices, type Splice, spliceBetween } from "./splice.ts";

/** The runs of whole lines that differ, as splices of `base`. No two of them touch. */
function* lineSplices(base: Buffer, changed: Buffer, codec: Codec): Paced<Splice[]> {
  const splices: Splice[] = [];
  let shift = 0;
  const blocks = changedBlocks(base, changed, [spliceBetween(base, changed, codec.newline.length)], codec);
  for (const { start, removed, added } of blocks) {
    const touching = splices.at(-1)?.end === start ? splices.pop() : undefined;
    const newStart = start + shift - (touching?.bytes.length ?? 0);
    const end = start + lengthOf(removed);
    shift += lengthOf(added) - lengthOf(removed);
    splices.push({ start: touching?.start ?? start, end, bytes: changed.subarray(newStart, end + shift) });
    yield [end, base.length];
  }
  return splices;
}

function isSameSplice(a: Splice, b: Splice | undefined): boolean {
  return a.start === b?.start && a.end === b.end && a.bytes.equals(b.bytes);
}

/**
 * A three-way merge by lines: `base` with the changes of both `ours` and `theirs`. Changes to neighbouring lines merge.
 * It gives undefined if the sides changed one line in different ways, or added different lines at one place, since their
 * order is unknown. It also does if the result would mix two encodings, or have a BOM after its start.
 */
export function* merge(base: Buffer, ours: Buffer, theirs: Buffer, codec: Codec): Paced<Buffer | undefined> {
  if ([ours, theirs].some((side) => codecFor(side).name !== codecFor(base).name)) return undefined;
  const both = [...(yield* lineSplices(base, ours, codec)), ...(yield* lineSplices(base, theirs, codec))];
  const splices = (yield* sortPaced(both, byPlace)).filter(
    (splice, index, all) => !isSameSplice(splice, all[index - 1]),
  );
  const lacksNewline = ({ bytes }: Splice): boolean =>
    bytes.length > 0 && !bytes.subarray(-codec.newline.length).equals(codec.newline);
  const conflicts = splices.some(({ start, end, bytes }, index) => {
    const previous = splices[index - 1];
    const bringsBom = start === 0 && codecFor(bytes).bomLength > 0;
    // If one side dropped the final newline where the other added lines, two lines would be joined.
    return previous && (previous.end > start || previous.start === end || lacksNewline(previous) || bringsBom);
  });
  return conflicts ? undefined : yield* applySplices(base, splices);
}
