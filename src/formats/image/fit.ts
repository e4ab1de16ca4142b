import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { MOST_IMAGE_SIDE } from "../figures.ts";
import type { Image } from "../format.ts";
import { type ImageType, imageTypeOf } from "../signatures.ts";
import { DECODERS, encodeJpeg, encodePng } from "./codecs.ts";
import { HEADERS, pngSize } from "./header.ts";
import { onWhite, type Pixels, shrink, upright } from "./pixels.ts";

interface Size {
  width: number;
  height: number;
}

export interface Fitted {
  image: Image;
  /** The file's own type, and its size when upright. */
  original: Size & { type: ImageType; animated: boolean };
}

const GOOD_QUALITY = 82;
const LEAST_QUALITY = 55;

function imageOf(type: ImageType, bytes: Uint8Array, { width, height }: Size): Image {
  return { mime_type: `image/${type}`, data: Buffer.from(bytes).toString("base64"), width, height };
}

function requirePixelLimit({ width, height }: Size, shown: string): void {
  const limit = LIMITS.image_pixels;
  if (width * height <= limit) return;
  const message = `${shown} is ${width}x${height} px, over the limit of ${limit / 1e6} megapixels. Scale or crop it first.`;
  throw new ToolError("too_large", message, { width, height, limit });
}

/** Encodes within `mostBytes`: losslessly if that fits and it is no photograph, else giving up quality, then size. */
export async function fitPixels(source: Pixels, mostBytes: number, isPhoto = false): Promise<Image> {
  const sized = shrink(source, MOST_IMAGE_SIDE);
  const png = isPhoto ? undefined : await encodePng(sized);
  if (png && png.length <= mostBytes) return imageOf("png", png, sized);
  const opaque = onWhite(sized);
  let pixels = opaque;
  let jpeg = await encodeJpeg(pixels, GOOD_QUALITY);
  // The lower quality alone saves about two fifths.
  for (let expected = jpeg.length * 0.6; jpeg.length > mostBytes; expected = jpeg.length) {
    const scale = 0.95 * Math.sqrt(mostBytes / expected);
    pixels = shrink(opaque, Math.floor(Math.max(pixels.width, pixels.height) * scale));
    jpeg = await encodeJpeg(pixels, LEAST_QUALITY);
  }
  return imageOf("jpeg", jpeg, pixels);
}

/** Decodes an image file whole, and gives it upright and within the limits: with its own bytes, if they are so. */
export async function fitImage(bytes: Buffer, mostBytes: number, shown: string): Promise<Fitted> {
  const type = imageTypeOf(bytes);
  if (!type) throw new Error("it does not begin as a PNG, JPEG, GIF or WebP image does");
  // A PNG's size comes first, so that one which is both huge and cut short is refused as huge.
  if (type === "png") requirePixelLimit(pngSize(bytes), shown);
  const header = HEADERS[type](bytes);
  const { orientation } = header;
  requirePixelLimit(header, shown);
  if (header.width * header.height === 0) throw new Error("the image has no pixels");
  const pixels = await DECODERS[type](bytes, header);
  const [width, height] = orientation >= 5 ? [header.height, header.width] : [header.width, header.height];
  const original = { type, width, height, animated: !!(header.animated || pixels.animated) };
  if (orientation === 1 && Math.max(width, height) <= MOST_IMAGE_SIDE && bytes.length <= mostBytes) {
    return { image: imageOf(type, bytes, original), original };
  }
  const shownPixels = upright(shrink(pixels, MOST_IMAGE_SIDE), orientation);
  return { image: await fitPixels(shownPixels, mostBytes, type === "jpeg"), original };
}
