// The tags of a TIFF file, which is also the form of EXIF data. utif2's own parser trusts every count and link, so one
// wrong byte can make it loop until memory runs out.
import { hasBytesAt } from "../signatures.ts";

/** One picture's tags, named as utif2 names them: `t256` holds the values of tag 256. */
export type TiffTags = Record<`t${number}`, ArrayLike<number> | undefined>;

/** The size of each integer type: BYTE, SHORT, LONG and UNDEFINED. Decoding needs no other. */
const TYPE_BYTES: Record<number, number> = { 1: 1, 3: 2, 4: 4, 7: 1 };

export interface TiffDirectory {
  /** Gives a tag's first value. */
  first(tag: number): number | undefined;
  all(): TiffTags;
}

/** Yields a directory for each picture of the file. Values are read only when they are asked for. */
export function* tiffDirectories(bytes: Buffer): Generator<TiffDirectory> {
  const isLittleEndian = hasBytesAt(bytes, 0, "II");
  const integer = (at: number, size: number): number => {
    if (at + size > bytes.length) throw new Error("the TIFF data ends early");
    return isLittleEndian ? bytes.readUIntLE(at, size) : bytes.readUIntBE(at, size);
  };
  const values = (entry: number, max = Number.POSITIVE_INFINITY): ArrayLike<number> | undefined => {
    const [size, count] = [TYPE_BYTES[integer(entry + 2, 2)], integer(entry + 4, 4)];
    const start = size && size * count > 4 ? integer(entry + 8, 4) : entry + 8;
    if (!size || start + size * count > bytes.length) return undefined;
    if (size === 1) return bytes.subarray(start, start + count);
    return Array.from({ length: Math.min(count, max) }, (_, index) => integer(start + index * size, size));
  };
  const seen = new Set([0]);
  for (let at = integer(4, 4); !seen.has(at); at = integer(at + 2 + 12 * integer(at, 2), 4)) {
    seen.add(at);
    const entries = Array.from({ length: integer(at, 2) }, (_, index) => at + 2 + 12 * index);
    yield {
      first(tag) {
        const entry = entries.find((each) => integer(each, 2) === tag);
        return entry && values(entry, 1)?.[0];
      },
      all: () => Object.fromEntries(entries.map((entry) => [`t${integer(entry, 2)}`, values(entry)])),
    };
  }
}
