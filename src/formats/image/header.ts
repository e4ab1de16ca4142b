// What must be known before decoding: the size, to refuse a huge image unread, and which way is up.
import { crc32 } from "node:zlib";
import { hasAt, type ImageType } from "../signatures.ts";

export interface Header {
  width: number;
  height: number;
  /** As in EXIF: 1 is upright, and 5 to 8 swap the sides. */
  orientation: number;
  animated?: boolean;
  /** A JPEG of four channels. */
  cmyk?: boolean;
}

const ORIENTATION_TAG = 0x0112;

function exifOrientation(exif: Buffer | undefined): number {
  if (!exif) return 1;
  const start = hasAt(exif, 0, "Exif") ? 6 : 0;
  try {
    const tiff = new DataView(exif.buffer, exif.byteOffset + start, exif.length - start);
    const little = hasAt(exif, start, "II");
    const directory = tiff.getUint32(4, little);
    for (let index = 0; index < tiff.getUint16(directory, little); index++) {
      const entry = directory + 2 + index * 12;
      if (tiff.getUint16(entry, little) !== ORIENTATION_TAG) continue;
      const orientation = tiff.getUint16(entry + 8, little);
      return orientation >= 1 && orientation <= 8 ? orientation : 1;
    }
  } catch {
    // Broken metadata does not spoil the picture.
  }
  return 1;
}

function pngHeader(bytes: Buffer): Header {
  const chunks = new Map<string, Buffer>();
  for (let at = 8; !chunks.has("IEND"); at += 12 + bytes.readUInt32BE(at)) {
    const end = at + 12 > bytes.length ? bytes.length : at + 8 + bytes.readUInt32BE(at);
    if (end + 4 > bytes.length) throw new Error("the PNG data ends early");
    const name = bytes.toString("latin1", at + 4, at + 8);
    // The decoder checks no checksum, but a host's does, and would refuse the whole result.
    if (/^(IHDR|PLTE|IDAT)$/.test(name) && crc32(bytes.subarray(at + 4, end)) !== bytes.readUInt32BE(end)) {
      throw new Error("the PNG data fails its checksum");
    }
    chunks.set(name, bytes.subarray(at + 8, end));
  }
  return { ...pngSize(bytes), orientation: exifOrientation(chunks.get("eXIf")), animated: chunks.has("acTL") };
}

export function pngSize(bytes: Buffer): { width: number; height: number } {
  if (!hasAt(bytes, 12, "IHDR") || bytes.length < 24) throw new Error("the PNG signature has no header after it");
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
}

function jpegHeader(bytes: Buffer): Header {
  let exif: Buffer | undefined;
  for (let at = 2; at + 10 <= bytes.length; ) {
    const marker = bytes[at + 1] as number;
    if (bytes[at] !== 0xff || marker === 0xff || marker === 0) {
      at++;
      continue;
    }
    const body = bytes.subarray(at + 4, at + 2 + bytes.readUInt16BE(at + 2));
    if (marker === 0xe1 && hasAt(body, 0, "Exif")) exif ??= body;
    const isFrame = marker >= 0xc0 && marker <= 0xcf && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (isFrame) {
      const [height, width] = [body.readUInt16BE(1), body.readUInt16BE(3)];
      return { width, height, orientation: exifOrientation(exif), cmyk: body[5] === 4 };
    }
    at += 4 + body.length;
  }
  throw new Error("the JPEG data holds no picture");
}

function gifHeader(bytes: Buffer): Header {
  return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8), orientation: 1 };
}

/** The first chunk of each name. */
export function webpChunks(bytes: Buffer): Map<string, Buffer> {
  const chunks = new Map<string, Buffer>();
  for (let at = 12; at + 8 <= bytes.length; ) {
    const [name, size] = [bytes.toString("latin1", at, at + 4), bytes.readUInt32LE(at + 4)];
    if (!chunks.has(name)) chunks.set(name, bytes.subarray(at + 8, at + 8 + size));
    at += 8 + size + (size % 2);
  }
  return chunks;
}

function webpSize(bytes: Buffer): [width: number, height: number] {
  if (hasAt(bytes, 12, "VP8X")) return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (hasAt(bytes, 12, "VP8 ")) return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const bits = bytes.readUInt32LE(21);
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1];
}

function webpHeader(bytes: Buffer): Header {
  const [width, height] = webpSize(bytes);
  const chunks = webpChunks(bytes);
  return { width, height, orientation: exifOrientation(chunks.get("EXIF")), animated: chunks.has("ANMF") };
}

export const HEADERS: Record<ImageType, (bytes: Buffer) => Header> = {
  png: pngHeader,
  jpeg: jpegHeader,
  gif: gifHeader,
  webp: webpHeader,
};
