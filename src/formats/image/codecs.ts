// Decodes each type of image, and encodes PNG and JPEG. Each library is loaded when first needed. Most of them accept
// some kind of damage in silence, so that is checked here.

import type { IFD } from "utif2";
import { ToolError } from "../../errors.ts";
import { once, readAsset } from "../../platform/assets.ts";
import type { ImageType } from "../signatures.ts";
import { type ImageHeader, type TiffTags, webpChunks } from "./image-header.ts";
import type { Pixels } from "./pixels.ts";

type DecodedImage = Pixels & { animated?: boolean };
type EmscriptenInit = (module: WebAssembly.Module, options?: object) => Promise<void>;

async function initCodec<Codec extends { init: unknown }>(
  codec: Codec,
  name: string,
  options?: object,
): Promise<Codec> {
  const wasm = await WebAssembly.compile(readAsset(`node_modules/@jsquash/${name}.wasm`));
  await (codec.init as EmscriptenInit)(wasm, options);
  return codec;
}

/** libjpeg fills missing data with grey and only prints a warning, so the warning is kept here to detect damage. */
let jpegWarning: string | undefined;

const png = once(async () => {
  const codec = await import("@jsquash/png/codec/pkg/squoosh_png.js");
  await codec.default(readAsset("node_modules/@jsquash/png/codec/pkg/squoosh_png_bg.wasm"));
  return codec;
});
const jpegDecoder = once(async () =>
  initCodec(await import("@jsquash/jpeg/decode.js"), "jpeg/codec/dec/mozjpeg_dec", {
    printErr: (line: string) => (jpegWarning = line),
  }),
);
const jpegEncoder = once(async () => initCodec(await import("@jsquash/jpeg/encode.js"), "jpeg/codec/enc/mozjpeg_enc"));
const webpDecoder = once(async () => initCodec(await import("@jsquash/webp/decode.js"), "webp/codec/dec/webp_dec"));

/** The emscripten codecs are typed for an ArrayBuffer, but copy from any view. */
function asInput(bytes: Buffer): ArrayBuffer {
  return bytes as unknown as ArrayBuffer;
}

async function decodePng(bytes: Buffer): Promise<DecodedImage> {
  const { decode } = await png();
  try {
    return decode(bytes);
  } catch (error) {
    // The decoder aborts when it cannot allocate. For bad data it throws, naming only a line of Rust.
    throw new Error(error instanceof WebAssembly.RuntimeError ? "out of memory" : "the PNG data cannot be decoded");
  }
}

async function decodeJpeg(bytes: Buffer, { cmyk }: ImageHeader): Promise<DecodedImage> {
  if (cmyk) {
    // mozjpeg aborts on CMYK images, so jpeg-js decodes them. Its limits are raised, as the size is already checked.
    const options = { useTArray: true, maxResolutionInMP: 200, maxMemoryUsageInMB: 8192 } as const;
    return (await import("jpeg-js")).decode(bytes, options);
  }
  const { default: decode } = await jpegDecoder();
  jpegWarning = undefined;
  const pixels = await decode(asInput(bytes)).catch(() => undefined);
  if (pixels && !/premature end|bad huffman|instead of RST/i.test(jpegWarning ?? "")) return pixels;
  throw new Error(jpegWarning ?? "the JPEG data cannot be decoded");
}

/** The decoder takes no animations, so the first frame is wrapped as a file of its own. */
function firstWebpFrame(bytes: Buffer): Buffer {
  const frame = webpChunks(bytes).get("ANMF") as Buffer;
  const [sizeField, picture] = [frame.subarray(6, 12), frame.subarray(16)];
  const still = Buffer.concat([Buffer.from("RIFF....WEBPVP8X\n\0\0\0\x10\0\0\0"), sizeField, picture]);
  still.writeUInt32LE(still.length - 8, 4);
  return still;
}

async function decodeWebp(bytes: Buffer, { animated }: ImageHeader): Promise<DecodedImage> {
  return (await webpDecoder()).default(asInput(animated ? firstWebpFrame(bytes) : bytes));
}

async function decodeBmp(bytes: Buffer): Promise<DecodedImage> {
  const { decode } = await import("bmp-ts");
  // The size is already checked.
  const { data, width, height } = decode(bytes, { toRGBA: true, maxResolutionInMP: Number.POSITIVE_INFINITY });
  // Most BMPs have no alpha, and leave its bytes at zero.
  const isOpaque = data.every((value, at) => at % 4 !== 3 || value === 0);
  if (isOpaque) for (let at = 3; at < data.length; at += 4) data[at] = 255;
  return { data, width, height };
}

const MAX_LZW_BITS = 12;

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
  const lengths = new Uint16Array(1 << MAX_LZW_BITS).fill(1);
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
    if (next >= 1 << bits && bits < MAX_LZW_BITS && previous > 0) bits++;
    previous = lengths[code] as number;
    left -= previous;
  }
  return true;
}

/** Gives the first frame. */
async function decodeGif(bytes: Buffer, { width, height }: ImageHeader): Promise<DecodedImage> {
  const { GifReader } = await import("omggif");
  const gif = new GifReader(bytes);
  const frame = gif.frameInfo(0);
  if (frame.x + frame.width > width || frame.y + frame.height > height) throw new Error("a frame lies outside the GIF");
  const pixelBits = bytes.readUInt8(frame.data_offset);
  const codes = joinSubBlocks(bytes, frame.data_offset + 1);
  if (pixelBits >= MAX_LZW_BITS || !isValidLzw(codes, pixelBits, frame.width * frame.height)) {
    throw new Error("the GIF data cannot be decoded");
  }
  const data = new Uint8Array(width * height * 4);
  gif.decodeAndBlitFrameRGBA(0, data);
  return { data, width, height, animated: gif.numFrames() > 1 };
}

/** None, the three of fax machines, LZW, old and new JPEG, Deflate under its two numbers, and PackBits. */
const TIFF_COMPRESSIONS = [1, 2, 3, 4, 5, 6, 7, 8, 32946, 32773];
const SEPARATE_PLANES = 2;

/** utif2 logs to stdout, which carries a child's replies, and looks for a colour profile on `window`. */
function asInBrowser<T>(run: () => T): T {
  const { log } = console;
  console.log = () => {};
  Reflect.set(globalThis, "window", {});
  try {
    return run();
  } finally {
    console.log = log;
    Reflect.deleteProperty(globalThis, "window");
  }
}

/** utif2 takes missing bytes for black, so the strips or tiles are checked first. */
function requireAllData(tags: TiffTags, length: number): void {
  const [offsets, sizes] = tags.t322 ? [tags.t324, tags.t325] : [tags.t273, tags.t279];
  if (!offsets || Array.from(offsets).some((offset, index) => offset + (sizes?.[index] ?? 0) > length)) {
    throw new Error("the TIFF data ends early");
  }
}

async function decodeTiff(bytes: Buffer, { width, height, directory }: ImageHeader, shown: string): Promise<Pixels> {
  const { default: UTIF } = await import("utif2");
  const unsupported = (what: string): ToolError =>
    new ToolError("unsupported", `${shown} is a TIFF with ${what}. Convert it to PNG or JPEG with another program.`);
  const tags = directory?.all() ?? {};
  const compression = tags.t259?.[0] ?? 1;
  if (!TIFF_COMPRESSIONS.includes(compression)) throw unsupported(`compression ${compression}, which is not read`);
  if (tags.t284?.[0] === SEPARATE_PLANES && (tags.t277?.[0] ?? 1) > 1) throw unsupported("a plane for each colour");
  requireAllData(tags, bytes.length);
  const data = asInBrowser(() => {
    UTIF.decodeImage(bytes, tags as unknown as IFD);
    return UTIF.toRGBA8(tags as unknown as IFD);
  });
  // utif2 leaves the pixels empty when it does not know their layout.
  if (!data.some(Boolean)) throw unsupported("no visible pixels, or a kind of colour that is not read");
  return { data, width, height };
}

type Decode = (bytes: Buffer, header: ImageHeader, shown: string) => Promise<DecodedImage>;

export const DECODERS: Record<ImageType, Decode> = {
  png: decodePng,
  jpeg: decodeJpeg,
  gif: decodeGif,
  webp: decodeWebp,
  tiff: decodeTiff,
  bmp: decodeBmp,
};

export async function encodePng({ data, width, height }: Pixels): Promise<Uint8Array> {
  return (await png()).encode(new Uint8Array(data.buffer, data.byteOffset, data.length), width, height, 8);
}

export async function encodeJpeg(pixels: Pixels, quality: number): Promise<Uint8Array> {
  const { default: encode } = await jpegEncoder();
  return new Uint8Array(await encode(pixels as ImageData, { quality, progressive: false, baseline: true }));
}
