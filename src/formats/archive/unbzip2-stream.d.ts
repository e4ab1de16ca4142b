declare module "unbzip2-stream/lib/bit_iterator.js" {
  export type Bits = ((count: number | null) => number) & { bytesRead: number };
  export default function bitIterator(nextChunk: () => Uint8Array): Bits;
}

declare module "unbzip2-stream/lib/bzip2.js" {
  import type { Bits } from "unbzip2-stream/lib/bit_iterator.js";

  const bzip2: {
    /** Reads a stream's header, and returns its block size in units of 100,000 bytes. */
    header(bits: Bits): number;
    /** Unpacks one block. Returns the stream's checksum so far, or null at its end. */
    decompress(bits: Bits, write: (byte: number) => void, work: Int32Array, size: number, crc: number): number | null;
  };
  export default bzip2;
}
