// The wasm codecs, each loaded when first needed.
import { once, readAsset } from "../../platform/assets.ts";
import type { ImageType } from "../signatures.ts";
import { type ImageHeader, webpChunks } from "./image-header.ts";
import type { Pixels } from "./pixels.ts";

type DecodedImage = Pixels & { animated?: boolean };
type EmscriptenInit = (module: WebAssembly.Module, options?: object) => Promise<void>;

async function initCodec<Codec extends { init: unknown }>(
  codec: Codec,
  wasm: string,
  options?: object,
): Promise<Codec> {
  await (codec.init as EmscriptenInit)(
    await WebAssembly.compile(readAsset(`node_modules/@jsquash/${wasm}.wasm`)),
    options,
  );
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
    // mozjpeg aborts on CMYK images, so jpeg-js decodes them. Its own limits are raised because the size is already
    // checked.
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

type Decode = (bytes: Buffer, header: ImageHeader, shown: string) => Promise<DecodedImage>;

export const DECODERS: Record<ImageType, Decode> = {
  png: decodePng,
  jpeg: decodeJpeg,
  gif: async (bytes, header) => (await import("./gif.ts")).decodeGif(bytes, header),
  webp: decodeWebp,
  tiff: async (bytes, header, shown) => (await import("./tiff.ts")).decodeTiff(bytes, header, shown),
  bmp: decodeBmp,
};

export async function encodePng({ data, width, height }: Pixels): Promise<Uint8Array> {
  return (await png()).encode(new Uint8Array(data.buffer, data.byteOffset, data.length), width, height, 8);
}

export async function encodeJpeg(pixels: Pixels, quality: number): Promise<Uint8Array> {
  const { default: encode } = await jpegEncoder();
  return new Uint8Array(await encode(pixels as ImageData, { quality, progressive: false, baseline: true }));
}
