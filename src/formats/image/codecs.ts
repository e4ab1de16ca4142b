// The wasm codecs, each loaded when first needed.
import { packageFile } from "../package-file.ts";
import type { ImageType } from "../signatures.ts";
import { type Header, webpChunks } from "./header.ts";
import type { Pixels } from "./pixels.ts";

type Decoded = Pixels & { animated?: boolean };
type EmscriptenInit = (module: WebAssembly.Module, options?: object) => Promise<void>;

export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}

async function started<Codec extends { init: unknown }>(codec: Codec, wasm: string, options?: object): Promise<Codec> {
  await (codec.init as EmscriptenInit)(await WebAssembly.compile(packageFile(`@jsquash/${wasm}.wasm`)), options);
  return codec;
}

/** libjpeg paints what is missing grey, and only prints that it has done so. */
let jpegComplaint: string | undefined;

const png = once(async () => {
  const codec = await import("@jsquash/png/codec/pkg/squoosh_png.js");
  await codec.default(packageFile("@jsquash/png/codec/pkg/squoosh_png_bg.wasm"));
  return codec;
});
const jpegDecoder = once(async () =>
  started(await import("@jsquash/jpeg/decode.js"), "jpeg/codec/dec/mozjpeg_dec", {
    printErr: (line: string) => (jpegComplaint = line),
  }),
);
const jpegEncoder = once(async () => started(await import("@jsquash/jpeg/encode.js"), "jpeg/codec/enc/mozjpeg_enc"));
const webpDecoder = once(async () => started(await import("@jsquash/webp/decode.js"), "webp/codec/dec/webp_dec"));

/** The emscripten codecs are typed for an ArrayBuffer, but copy from any view. */
function asInput(bytes: Buffer): ArrayBuffer {
  return bytes as unknown as ArrayBuffer;
}

async function decodePng(bytes: Buffer): Promise<Decoded> {
  const { decode } = await png();
  try {
    return decode(bytes);
  } catch (error) {
    // The decoder aborts when it cannot allocate. For bad data it throws, naming only a line of Rust.
    throw new Error(error instanceof WebAssembly.RuntimeError ? "out of memory" : "the PNG data cannot be decoded");
  }
}

async function decodeJpeg(bytes: Buffer, { cmyk }: Header): Promise<Decoded> {
  if (cmyk) {
    // mozjpeg aborts on these. The size has been checked already, so jpeg-js's own limits are lifted.
    const options = { useTArray: true, maxResolutionInMP: 200, maxMemoryUsageInMB: 8192 } as const;
    return (await import("jpeg-js")).decode(bytes, options);
  }
  const { default: decode } = await jpegDecoder();
  jpegComplaint = undefined;
  const pixels = await decode(asInput(bytes)).catch(() => undefined);
  if (pixels && !/premature end|bad huffman|instead of RST/i.test(jpegComplaint ?? "")) return pixels;
  throw new Error(jpegComplaint ?? "the JPEG data cannot be decoded");
}

/** The decoder takes no animations, so the first frame is wrapped as a file of its own. */
function firstWebpFrame(bytes: Buffer): Buffer {
  const frame = webpChunks(bytes).get("ANMF") as Buffer;
  const [sizeField, picture] = [frame.subarray(6, 12), frame.subarray(16)];
  const still = Buffer.concat([Buffer.from("RIFF....WEBPVP8X\n\0\0\0\x10\0\0\0"), sizeField, picture]);
  still.writeUInt32LE(still.length - 8, 4);
  return still;
}

async function decodeWebp(bytes: Buffer, { animated }: Header): Promise<Decoded> {
  return (await webpDecoder()).default(asInput(animated ? firstWebpFrame(bytes) : bytes));
}

export const DECODERS: Record<ImageType, (bytes: Buffer, header: Header) => Promise<Decoded>> = {
  png: decodePng,
  jpeg: decodeJpeg,
  gif: async (bytes, header) => (await import("./gif.ts")).decodeGif(bytes, header),
  webp: decodeWebp,
};

export async function encodePng({ data, width, height }: Pixels): Promise<Uint8Array> {
  return (await png()).encode(new Uint8Array(data.buffer, data.byteOffset, data.length), width, height, 8);
}

export async function encodeJpeg(pixels: Pixels, quality: number): Promise<Uint8Array> {
  const { default: encode } = await jpegEncoder();
  return new Uint8Array(await encode(pixels as ImageData, { quality, progressive: false, baseline: true }));
}
