// Reads an image's size and orientation from its header, so that a huge image can be refused before it is decoded.

import { crc32 } from "node:zlib";
import type { Size } from "../format.ts";
import { hasBytesAt, type ImageType } from "../signatures.ts";

/** One picture's tags, named as utif2 names them: `t256` holds the values of tag 256. */
export type TiffTags = Record<`t${number}`, ArrayLike<number> | undefined>;

interface TiffDirectory {
  /** Gives a tag's first value. */
  first(tag: number): number | undefined;
  all(): TiffTags;
}

export interface ImageHeader extends Size {
  /** As in EXIF: 1 is upright, and 5 to 8 swap the sides. */
  orientation: number;
  animated?: boolean;
  /** A JPEG of four channels. */
  cmyk?: boolean;
  /** The tags of a TIFF's page. */
  directory?: TiffDirectory;
}

const TAGS = { subfileType: 254, width: 256, height: 257, orientation: 274 };
/** The bits of `subfileType` that mark a thumbnail and a mask. */
const NOT_A_PAGE = 0b101;
/** The size of each integer type: BYTE, SHORT, LONG and UNDEFINED. Decoding needs no other. */
const TYPE_BYTES: Record<number, number> = { 1: 1, 3: 2, 4: 4, 7: 1 };

/**
 * Yields a directory for each picture of a TIFF file, or of EXIF data. Values are read only when they are asked for.
 * utif2's own parser trusts every count and link, so one wrong byte can make it loop until memory runs out.
 */
function* tiffDirectories(bytes: Buffer): Generator<TiffDirectory> {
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

function orientationIn(directory: TiffDirectory | undefined): number {
  const orientation = directory?.first(TAGS.orientation) ?? 1;
  return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

function exifOrientation(exif: Buffer | undefined): number {
  if (!exif) return 1;
  try {
    const [directory] = tiffDirectories(exif.subarray(hasBytesAt(exif, 0, "Exif") ? 6 : 0));
    return orientationIn(directory);
  } catch {
    // Broken metadata does not spoil the picture.
    return 1;
  }
}

function pngHeader(bytes: Buffer): ImageHeader {
  const chunks = new Map<string, Buffer>();
  for (let at = 8; !chunks.has("IEND"); at += 12 + bytes.readUInt32BE(at)) {
    const end = at + 12 > bytes.length ? bytes.length : at + 8 + bytes.readUInt32BE(at);
    if (end + 4 > bytes.length) throw new Error("the PNG data ends early");
    const name = bytes.toString("latin1", at + 4, at + 8);
    // Our decoder ignores checksums. The host's does not, and a bad one would make it refuse the whole result.
    if (/^(IHDR|PLTE|IDAT)$/.test(name) && crc32(bytes.subarray(at + 4, end)) !== bytes.readUInt32BE(end)) {
      throw new Error("the PNG data fails its checksum");
    }
    chunks.set(name, bytes.subarray(at + 8, end));
  }
  return { ...pngSize(bytes), orientation: exifOrientation(chunks.get("eXIf")), animated: chunks.has("acTL") };
}

export function pngSize(bytes: Buffer): Size {
  if (!hasBytesAt(bytes, 12, "IHDR") || bytes.length < 24) throw new Error("the PNG signature has no header after it");
  return { width: bytes.readUInt32BE(16), height: bytes.readUInt32BE(20) };
}

function jpegHeader(bytes: Buffer): ImageHeader {
  let exif: Buffer | undefined;
  for (let at = 2; at + 10 <= bytes.length; ) {
    const marker = bytes[at + 1] as number;
    if (bytes[at] !== 0xff || marker === 0xff || marker === 0) {
      at++;
      continue;
    }
    const body = bytes.subarray(at + 4, at + 2 + bytes.readUInt16BE(at + 2));
    if (marker === 0xe1 && hasBytesAt(body, 0, "Exif")) exif ??= body;
    const isFrame = marker >= 0xc0 && marker <= 0xcf && ![0xc4, 0xc8, 0xcc].includes(marker);
    if (isFrame) {
      const [height, width] = [body.readUInt16BE(1), body.readUInt16BE(3)];
      return { width, height, orientation: exifOrientation(exif), cmyk: body[5] === 4 };
    }
    at += 4 + body.length;
  }
  throw new Error("the JPEG data holds no picture");
}

function gifHeader(bytes: Buffer): ImageHeader {
  return { width: bytes.readUInt16LE(6), height: bytes.readUInt16LE(8), orientation: 1 };
}

/** Maps each chunk name to the first chunk that has it. */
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
  if (hasBytesAt(bytes, 12, "VP8X")) return [bytes.readUIntLE(24, 3) + 1, bytes.readUIntLE(27, 3) + 1];
  if (hasBytesAt(bytes, 12, "VP8 ")) return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
  const bits = bytes.readUInt32LE(21);
  return [(bits & 0x3fff) + 1, ((bits >> 14) & 0x3fff) + 1];
}

function webpHeader(bytes: Buffer): ImageHeader {
  const [width, height] = webpSize(bytes);
  const chunks = webpChunks(bytes);
  return { width, height, orientation: exifOrientation(chunks.get("EXIF")), animated: chunks.has("ANMF") };
}

function tiffHeaders(bytes: Buffer): ImageHeader[] {
  const all = [...tiffDirectories(bytes)];
  const pages = all.filter((directory) => !((directory.first(TAGS.subfileType) ?? 0) & NOT_A_PAGE));
  if (all.length === 0) throw new Error("the TIFF data holds no picture");
  return (pages.length > 0 ? pages : all).map((directory) => ({
    width: directory.first(TAGS.width) ?? 0,
    height: directory.first(TAGS.height) ?? 0,
    orientation: orientationIn(directory),
    directory,
  }));
}

/** The height is negative when the rows are stored from the top. */
function bmpHeader(bytes: Buffer): ImageHeader {
  if (bytes.length < 54 || bytes.readUInt32LE(14) < 40) throw new Error("the BMP header is cut short, or is of OS/2");
  return { width: bytes.readUInt32LE(18), height: Math.abs(bytes.readInt32LE(22)), orientation: 1 };
}

const HEADER_PARSERS = { png: pngHeader, jpeg: jpegHeader, gif: gifHeader, webp: webpHeader, bmp: bmpHeader };

/** Gives a header for each page. Only a TIFF can have several. */
export function readHeaders(bytes: Buffer, type: ImageType): ImageHeader[] {
  return type === "tiff" ? tiffHeaders(bytes) : [HEADER_PARSERS[type](bytes)];
}
