import { GifReader } from "omggif";
import type { ImageHeader } from "./image-header.ts";
import type { Pixels } from "./pixels.ts";

const MAX_CODE_BITS = 12;

/** Joins the GIF sub-blocks that start at `at`. Each begins with its length. */
function joinSubBlocks(bytes: Buffer, at: number): Buffer {
  const blocks: Buffer[] = [];
  for (let size = bytes[at]; size; at += size + 1, size = bytes[at]) blocks.push(bytes.subarray(at + 1, at + 1 + size));
  return Buffer.concat(blocks);
}

/**
 * Whether the LZW data decodes to this many pixels. omggif loops forever on some invalid codes and silently accepts the
 * others.
 */
function isValidLzw(data: Buffer, pixelBits: number, pixels: number): boolean {
  const clear = 1 << pixelBits;
  const firstFree = clear + 2;
  /** How many pixels each code stands for. */
  const lengths = new Uint16Array(1 << MAX_CODE_BITS).fill(1);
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
    if (next >= 1 << bits && bits < MAX_CODE_BITS && previous > 0) bits++;
    previous = lengths[code] as number;
    left -= previous;
  }
  return true;
}

/** Gives the first frame. */
export function decodeGif(bytes: Buffer, { width, height }: ImageHeader): Pixels & { animated: boolean } {
  const gif = new GifReader(bytes);
  const frame = gif.frameInfo(0);
  if (frame.x + frame.width > width || frame.y + frame.height > height) throw new Error("a frame lies outside the GIF");
  const pixelBits = bytes.readUInt8(frame.data_offset);
  const codes = joinSubBlocks(bytes, frame.data_offset + 1);
  if (pixelBits >= MAX_CODE_BITS || !isValidLzw(codes, pixelBits, frame.width * frame.height)) {
    throw new Error("the GIF data cannot be decoded");
  }
  const data = new Uint8Array(width * height * 4);
  gif.decodeAndBlitFrameRGBA(0, data);
  return { data, width, height, animated: gif.numFrames() > 1 };
}
