// Pictures come from PDFium. PDF.js needs a native canvas to draw a page, and cannot list images without decoding them.
import { LIMITS } from "../../limits.ts";
import { sha256 } from "../../platform/hash.ts";
import { MOST_IMAGE_SIDE } from "../figures.ts";
import { type Pixels, upright } from "../image/pixels.ts";
import { imageTypeOf } from "../signatures.ts";
import { type Matrix, multiply } from "./library.ts";
import type { Calls, Document, Handle } from "./pdfium.ts";
import * as pdfium from "./pdfium.ts";

export interface EmbeddedImage {
  /** The same wherever this image is drawn at this size. */
  key: string;
  isPhoto: boolean;
  /** Upright, and no larger than a result can show. Undefined if it cannot be decoded. */
  draw(): Pixels | undefined;
}

interface Placed {
  image: Handle;
  /** From the image's unit square to the screen, in points. */
  matrix: Matrix;
}

/** Smaller ones are bullets, rules and spacers. */
const LEAST_SIDE_POINTS = 12;
const [IMAGE_OBJECT, FORM_OBJECT] = [3, 5];
/** From a page to the screen, where y grows downward, by the page's quarter turns. */
const TO_SCREEN: Matrix[] = [
  [1, 0, 0, -1, 0, 0],
  [0, 1, 1, 0, 0, 0],
  [-1, 0, 0, 1, 0, 0],
  [0, -1, -1, 0, 0, 0],
];

/** An image is a stream, whose dictionary is never compressed or encrypted, so the bytes tell whether there is any. */
function mayHoldImages(bytes: Buffer): boolean {
  for (let at = bytes.indexOf("/Image"); at >= 0; at = bytes.indexOf("/Image", at + 1)) {
    if (!/\w/.test(bytes.toString("latin1", at + 6, at + 7))) return true;
  }
  return false;
}

/** The EXIF orientation that shows an image as this matrix puts it on the screen. */
function orientationOf([a, b, c, d]: Matrix): number {
  if (Math.abs(a) >= Math.abs(b)) return d < 0 ? (a > 0 ? 1 : 2) : a > 0 ? 4 : 3;
  return c < 0 ? (b > 0 ? 5 : 8) : b > 0 ? 6 : 7;
}

function placedImages(calls: Calls, page: Handle): Placed[] {
  const placed: Placed[] = [];
  const visit = (object: Handle, outer: Matrix): void => {
    const type = calls._FPDFPageObj_GetType(object);
    if (type !== IMAGE_OBJECT && type !== FORM_OBJECT) return;
    const matrix = multiply(outer, pdfium.matrixOf(calls, object));
    if (type === IMAGE_OBJECT) return void placed.push({ image: object, matrix });
    const count = calls._FPDFFormObj_CountObjects(object);
    for (let index = 0; index < count; index++) visit(calls._FPDFFormObj_GetObject(object, index), matrix);
  };
  const toScreen = TO_SCREEN[calls._FPDFPage_GetRotation(page)] as Matrix;
  const count = calls._FPDFPage_CountObjects(page);
  for (let index = 0; index < count; index++) visit(calls._FPDFPage_GetObject(page, index), toScreen);
  return placed;
}

function scaled(sides: number[], scale: number): [width: number, height: number] {
  return sides.map((side) => Math.max(1, Math.round(side * scale))) as [number, number];
}

function drawImage(document: Document, number: number, index: number): Pixels | undefined {
  return pdfium.withPage(document, number, (calls, page, of) => {
    const { image, matrix } = placedImages(calls, page)[index] as Placed;
    const size = pdfium.pixelSizeOf(calls, image);
    if (size[0] * size[1] > LIMITS.image_pixels) return undefined;
    // An image is drawn, through its mask, at the size of its matrix.
    const [width, height] = scaled(size, Math.min(1, MOST_IMAGE_SIDE / Math.max(...size)));
    calls._FPDFImageObj_SetMatrix(image, width, 0, 0, height, 0, 0);
    const bitmap = calls._FPDFImageObj_GetRenderedBitmap(of, page, image);
    const pixels = bitmap ? pdfium.takePixels(calls, bitmap) : undefined;
    // Data that cannot be decoded leaves the bitmap empty.
    return pixels?.data.some(Boolean) ? upright(pixels, orientationOf(matrix)) : undefined;
  });
}

/** The pictures of one PDF. PDFium is loaded only if there is one to find or to draw. */
export class Pictures {
  #opening: Promise<Document | undefined> | undefined;
  readonly #hasImages: boolean;

  constructor(readonly bytes: Buffer) {
    this.#hasImages = mayHoldImages(bytes);
  }

  /** Undefined for a damaged file that only PDF.js can mend. */
  #open(): Promise<Document | undefined> {
    this.#opening ??= pdfium.loadDocument(this.bytes).catch((error) => {
      if (error instanceof WebAssembly.RuntimeError) throw error;
      return undefined;
    });
    return this.#opening;
  }

  async drawPage(number: number): Promise<Pixels | undefined> {
    const page = (await this.#open())?.getPage(number - 1);
    const { originalWidth = 0, originalHeight = 0 } = page?.getOriginalSize() ?? {};
    if (!page || !(originalWidth > 0 && originalHeight > 0)) return undefined;
    const size = [originalWidth, originalHeight];
    const [width, height] = scaled(size, MOST_IMAGE_SIDE / Math.max(...size));
    return page.render({ width, height, scale: 1, render: "bitmap", renderFormFields: true });
  }

  /** The different images on a page, up to `most` of them. None is decoded yet. */
  async imagesOn(number: number, most: number): Promise<EmbeddedImage[]> {
    const document = this.#hasImages ? await this.#open() : undefined;
    if (!document) return [];
    return pdfium.withPage(document, number, (calls, page) => {
      const images = new Map<string, EmbeddedImage>();
      for (const [index, { image, matrix }] of placedImages(calls, page).entries()) {
        const [a, b, c, d] = matrix;
        const sides = [Math.hypot(a, b), Math.hypot(c, d)].map(Math.round);
        if (Math.min(...sides) < LEAST_SIDE_POINTS || images.size === most) continue;
        const stored = pdfium.storedBytesOf(calls, image);
        const key = `${sha256(stored)} ${sides}`;
        const draw = (): Pixels | undefined => drawImage(document, number, index);
        images.set(key, { key, isPhoto: imageTypeOf(stored) === "jpeg", draw });
      }
      return [...images.values()];
    });
  }

  async close(): Promise<void> {
    (await this.#opening)?.destroy();
  }
}
