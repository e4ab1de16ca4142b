// Turns an image into one that a model can be sent: checked, upright, and within the limits on size and bytes.
import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import { sizeInWords } from "../../text/wording.ts";
import { bytesPerImage, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE, TextWithFigures } from "../figures.ts";
import {
  type ConvertedText,
  type Image,
  type PagesRequest,
  type Region,
  SENDABLE_TYPES,
  type SendableType,
  type Size,
} from "../format.ts";
import { type Job, readAll } from "../job.ts";
import { choosePages, clipRegion, isUnderHalf, requireOnePage } from "../pages.ts";
import { type ImageType, imageTypeOf } from "../signatures.ts";
import { DECODERS, encodeJpeg, encodePng } from "./codecs.ts";
import { type ImageHeader, pngSize, readHeaders } from "./image-header.ts";
import { crop, onWhite, type Pixels, shrink, upright } from "./pixels.ts";

interface ImageFile {
  bytes: Buffer;
  type: ImageType;
  pages: ImageHeader[];
  shown: string;
}

interface FittedPage {
  image: Image;
  /** A line that says what the original is, and how much of it `image` shows. */
  description: string;
  isShrunk: boolean;
}

const TYPE_NAMES = { png: "PNG", jpeg: "JPEG", gif: "GIF", webp: "WebP", tiff: "TIFF", bmp: "BMP" };
const GOOD_QUALITY = 82;
const MIN_QUALITY = 55;
const ZOOM_NOTE =
  "Shown at under half its size. To zoom in, pass region [left, top, width, height] in the original's pixels.";

function imageOf(type: SendableType, bytes: Uint8Array, { width, height }: Size): Image {
  return { mime_type: `image/${type}`, data: Buffer.from(bytes).toString("base64"), width, height };
}

function requirePixelLimit({ width, height }: Size, shown: string): void {
  const limit = LIMITS.image_pixels;
  if (width * height <= limit) return;
  const message = `${shown} is ${width}x${height} px, over the limit of ${limit / 1e6} megapixels. Scale or crop it first.`;
  throw new ToolError("too_large", message, { width, height, limit });
}

/**
 * Encodes pixels within `maxBytes`. It tries PNG first, except for a photograph, then JPEG, and then JPEG at a lower
 * quality and smaller sizes.
 */
export async function fitPixels(source: Pixels, maxBytes: number, isPhoto = false): Promise<Image> {
  const sized = shrink(source, MAX_IMAGE_SIDE);
  const png = isPhoto ? undefined : await encodePng(sized);
  if (png && png.length <= maxBytes) return imageOf("png", png, sized);
  const opaque = onWhite(sized);
  let pixels = opaque;
  let jpeg = await encodeJpeg(pixels, GOOD_QUALITY);
  // The lower quality alone saves about two fifths.
  for (let expected = jpeg.length * 0.6; jpeg.length > maxBytes; expected = jpeg.length) {
    const scale = 0.95 * Math.sqrt(maxBytes / expected);
    pixels = shrink(opaque, Math.floor(Math.max(pixels.width, pixels.height) * scale));
    jpeg = await encodeJpeg(pixels, MIN_QUALITY);
  }
  return imageOf("jpeg", jpeg, pixels);
}

function openImage(bytes: Buffer, shown: string): ImageFile {
  const type = imageTypeOf(bytes);
  if (!type) throw new Error("it does not begin as a PNG, JPEG, GIF, WebP, TIFF or BMP image does");
  // A PNG's size is checked before its chunks, so that one which is both huge and truncated is reported as too large.
  if (type === "png") requirePixelLimit(pngSize(bytes), shown);
  return { bytes, type, pages: readHeaders(bytes, type), shown };
}

/**
 * Decodes the whole page to prove that it is valid. An image that is upright and within the limits keeps its bytes. Any
 * other is encoded again.
 */
async function fitPage(file: ImageFile, number: number, maxBytes: number, asked?: Region): Promise<FittedPage> {
  const { bytes, type, pages, shown } = file;
  const header = pages[number - 1] as ImageHeader;
  const { orientation } = header;
  requirePixelLimit(header, shown);
  if (header.width * header.height === 0) throw new Error("the image has no pixels");
  const [width, height] = orientation >= 5 ? [header.height, header.width] : [header.width, header.height];
  const region: Region = asked ? clipRegion(asked, { width, height }, "px", shown) : [0, 0, width, height];
  const pixels = await DECODERS[type](bytes, header, shown);
  const part = asked ? crop(pixels, region, orientation) : pixels;
  const fits = Math.max(width, height) <= MAX_IMAGE_SIDE && bytes.length <= maxBytes;
  const sendable = SENDABLE_TYPES.find((each) => each === type);
  const image =
    fits && !asked && orientation === 1 && sendable
      ? imageOf(sendable, bytes, header)
      : await fitPixels(upright(shrink(part, MAX_IMAGE_SIDE), orientation), maxBytes, type === "jpeg");

  const [, , partWidth, partHeight] = region;
  const facts = [
    `${TYPE_NAMES[type]} image`,
    pages.length > 1 && `page ${number} of ${pages.length}`,
    `${width}x${height} px`,
    sizeInWords(bytes.length),
    (header.animated || pixels.animated) && "animated",
    (partWidth !== width || partHeight !== height) && `region [${region.join(", ")}]`,
    (image.width !== partWidth || image.height !== partHeight) && `shown at ${image.width}x${image.height}`,
  ];
  const isShrunk = isUnderHalf(image, Math.max(partWidth, partHeight));
  return { image, description: facts.filter(Boolean).join(", "), isShrunk };
}

export async function fitImage(bytes: Buffer, maxBytes: number, shown: string): Promise<Image> {
  return (await fitPage(openImage(bytes, shown), 1, maxBytes)).image;
}

export async function convertImage({ bytes, shown }: Job, { pages, region }: PagesRequest): Promise<ConvertedText> {
  const file = openImage(readAll(bytes), shown);
  const count = file.pages.length;
  const isPaged = count > 1;
  const numbers = isPaged && pages ? choosePages(pages, count, shown) : [1];
  if (region) requireOnePage(numbers, count, shown);
  const notes = new Set(isPaged && !pages ? ['To see other pages, pass pages, such as "2" or "1-3".'] : []);
  const maxBytes = bytesPerImage(MAX_IMAGE_BYTES, numbers.length);
  const output = new TextWithFigures();
  for (const number of numbers) {
    const { image, description, isShrunk } = await fitPage(file, number, maxBytes, region);
    output.addFigure(description, isPaged ? `page ${number}` : "the image", image);
    if (isShrunk) notes.add(ZOOM_NOTE);
  }
  return { ...output.finish("image", [...notes]), isPaged };
}
