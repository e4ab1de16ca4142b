import { GifReader } from "omggif";
import type { Header } from "./header.ts";
import type { Pixels } from "./pixels.ts";

const MOST_CODE_BITS = 12;

/** The bytes of the blocks that start at `at`, each of which is led by its length. */
function joinedBlocks(bytes: Buffer, at: number): Buffer {
  const blocks: Buffer[] = [];
  for (let size = bytes[at]; size; at += size + 1, size = bytes[at]) blocks.push(bytes.subarray(at + 1, at + 1 + size));
  return Buffer.concat(blocks);
}

/** Whether LZW data is sound for so many pixels. omggif never returns from some bad codes, and accepts the others. */
function fills(data: Buffer, pixelBits: number, pixels: number): boolean {
  const clear = 1 << pixelBits;
  const firstFree = clear + 2;
  /** How many pixels each code stands for. */
  const lengths = new Uint16Array(1 << MOST_CODE_BITS).fill(1);
  let [next, bits, previous, left] = [firstFree, pixelBits + 1, 0, pixels];
  for (let at = 0; left > 0; ) {
    if (at + bits > 8 * data.length) return false;
    const code = (data.readUIntLE(at >> 3, Math.min(3, data.length - (at >> 3))) >> (at & 7)) & ((1 << bits) - 1);
    at += bits;
    if (code === clear) {
      [next, bits, previous] = [firstFree, pixelBits + 1, 0];
      continue;
    }
    if (previous > 0 && next < lengths.length) lengths[next++] = previous + 1;
    if (code === clear + 1 || code >= next) return false;
    if (next >= 1 << bits && bits < MOST_CODE_BITS && previous > 0) bits++;
    previous = lengths[code] as number;
    left -= previous;
  }
  return true;
}

/** Gives the first frame. */
export function decodeGif(bytes: Buffer, { width, height }: Header): Pixels & { animated: boolean } {
  const gif = new GifReader(bytes);
  const frame = gif.frameInfo(0);
  if (frame.x + frame.width > width || frame.y + frame.height > height) throw new Error("a frame lies outside the GIF");
  const pixelBits = bytes.readUInt8(frame.data_offset);
  const codes = joinedBlocks(bytes, frame.data_offset + 1);
  if (pixelBits >= MOST_CODE_BITS || !fills(codes, pixelBits, frame.width * frame.height)) {
    throw new Error("the GIF data cannot be decoded");
  }
  const data = new Uint8Array(width * height * 4);
  gif.decodeAndBlitFrameRGBA(0, data);
  return { data, width, height, animated: gif.numFrames() > 1 };
}
