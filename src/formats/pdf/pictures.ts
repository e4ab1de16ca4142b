// Pictures come from PDFium. PDF.js needs a native canvas to draw a page, and cannot list images without decoding them.
import { LIMITS } from "../../limits.ts";
import { sha256 } from "../../platform/hash.ts";
import { MAX_IMAGE_SIDE } from "../figures.ts";
import type { Region } from "../format.ts";
import { type Pixels, upright } from "../image/pixels.ts";
import { imageTypeOf } from "../signatures.ts";
import type { Document, Handle, PdfiumModule } from "./pdfium.ts";
import * as pdfium from "./pdfium.ts";
import { type Matrix, multiply } from "./pdfjs.ts";

export interface EmbeddedImage {
  /** Identifies the image's data and displayed size, so that a repeated image is shown once. */
  key: string;
  isPhoto: boolean;
  /** Renders the image upright and within the size limit. Returns undefined if it cannot be decoded. */
  draw(): Drawing | undefined;
}

export interface Drawing {
  pixels: Pixels;
  /** The longer side that would show all of its detail. */
  fullSide: number;
}

interface PlacedImage {
  image: Handle;
  /** Maps the image's unit square to the screen, in points. */
  matrix: Matrix;
}

/** Smaller images are skipped, since they are bullets, rules and spacers. */
const MIN_SIDE_POINTS = 12;
/** Pixels to a point. More would only make a small region cost more. */
const MAX_ZOOM = 16;
const [DRAW_ANNOTATIONS, WHITE] = [1, 0xffffffff];
const [IMAGE_OBJECT, FORM_OBJECT] = [3, 5];
/** Maps a page to the screen, where y grows downward. The index is the page's rotation in quarter turns. */
const TO_SCREEN: Matrix[] = [
  [1, 0, 0, -1, 0, 0],
  [0, 1, 1, 0, 0, 0],
  [-1, 0, 0, 1, 0, 0],
  [0, -1, -1, 0, 0, 0],
];

/**
 * Avoids loading PDFium for a PDF with no images. An image's dictionary is never compressed or encrypted, so "/Image"
 * is visible in the bytes.
 */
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

function placedImages(api: PdfiumModule, page: Handle): PlacedImage[] {
  const placed: PlacedImage[] = [];
  const visit = (object: Handle, outer: Matrix): void => {
    const type = api._FPDFPageObj_GetType(object);
    if (type !== IMAGE_OBJECT && type !== FORM_OBJECT) return;
    const matrix = multiply(outer, pdfium.matrixOf(api, object));
    if (type === IMAGE_OBJECT) return void placed.push({ image: object, matrix });
    const count = api._FPDFFormObj_CountObjects(object);
    for (let index = 0; index < count; index++) visit(api._FPDFFormObj_GetObject(object, index), matrix);
  };
  const toScreen = TO_SCREEN[api._FPDFPage_GetRotation(page)] as Matrix;
  const count = api._FPDFPage_CountObjects(page);
  for (let index = 0; index < count; index++) visit(api._FPDFPage_GetObject(page, index), toScreen);
  return placed;
}

function scaled(sides: number[], scale: number): [width: number, height: number] {
  return sides.map((side) => Math.max(1, Math.round(side * scale))) as [number, number];
}

function drawImage(document: Document, number: number, index: number): Drawing | undefined {
  return pdfium.withPage(document, number, (api, page, owner) => {
    const { image, matrix } = placedImages(api, page)[index] as PlacedImage;
    const size = pdfium.pixelSizeOf(api, image);
    if (size[0] * size[1] > LIMITS.image_pixels) return undefined;
    // PDFium renders an image, with its mask applied, at the size that its matrix gives.
    const [width, height] = scaled(size, Math.min(1, MAX_IMAGE_SIDE / Math.max(...size)));
    api._FPDFImageObj_SetMatrix(image, width, 0, 0, height, 0, 0);
    const bitmap = api._FPDFImageObj_GetRenderedBitmap(owner, page, image);
    const pixels = bitmap ? pdfium.takePixels(api, bitmap) : undefined;
    // Data that cannot be decoded leaves the bitmap empty.
    return pixels?.data.some(Boolean)
      ? { pixels: upright(pixels, orientationOf(matrix)), fullSide: Math.max(...size) }
      : undefined;
  });
}

/** The pixels to a point of the page's largest image, which on a scan is the page itself. It is at least 1. */
function resolutionOf(api: PdfiumModule, page: Handle): number {
  let [longest, resolution] = [0, 1];
  for (const { image, matrix } of placedImages(api, page)) {
    const width = Math.hypot(matrix[0], matrix[1]);
    if (width > longest) [longest, resolution] = [width, pdfium.pixelSizeOf(api, image)[0] / width];
  }
  return Math.max(1, resolution);
}

function drawPage(document: Document, number: number, region?: Region): Drawing | undefined {
  const form = document.initializeFormFields();
  return pdfium.withPage(document, number, (api, page) => {
    const pageSize = [api._FPDF_GetPageWidth(page), api._FPDF_GetPageHeight(page)];
    if (!pageSize.every((side) => side > 0)) return undefined;
    const [left, top, ...size] = region ?? [0, 0, ...pageSize];
    const side = Math.max(...size);
    const scale = Math.min(MAX_IMAGE_SIDE / side, MAX_ZOOM);
    const [width, height] = scaled(size, scale);
    const bitmap = api._FPDFBitmap_Create(width, height, 1);
    if (!bitmap) throw new Error("out of memory");
    api._FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    // The whole page is placed so that the region falls on the bitmap.
    const place = [-Math.round(left * scale), -Math.round(top * scale), ...scaled(pageSize, scale), 0];
    api._FORM_OnAfterLoadPage(page, form);
    api._FPDF_RenderPageBitmap(bitmap, page, ...place, DRAW_ANNOTATIONS);
    api._FPDF_FFLDraw(form, bitmap, page, ...place, 0);
    api._FORM_OnBeforeClosePage(page, form);
    return { pixels: pdfium.takePixels(api, bitmap), fullSide: side * resolutionOf(api, page) };
  });
}

/** The pictures of one PDF. PDFium is loaded only if there is one to find or to draw. */
export class Pictures {
  #opening: Promise<Document | undefined> | undefined;
  readonly #hasImages: boolean;

  constructor(readonly bytes: Buffer) {
    this.#hasImages = mayHoldImages(bytes);
  }

  /** Returns undefined for a damaged file that PDF.js can repair but PDFium cannot. */
  #open(): Promise<Document | undefined> {
    this.#opening ??= pdfium.loadDocument(this.bytes).catch((error) => {
      if (error instanceof WebAssembly.RuntimeError) throw error;
      return undefined;
    });
    return this.#opening;
  }

  async drawPage(number: number, region?: Region): Promise<Drawing | undefined> {
    const document = await this.#open();
    return document && drawPage(document, number, region);
  }

  /** The different images on a page, up to `max` of them. None is decoded yet. */
  async imagesOn(number: number, max: number): Promise<EmbeddedImage[]> {
    const document = this.#hasImages ? await this.#open() : undefined;
    if (!document) return [];
    return pdfium.withPage(document, number, (api, page) => {
      const images = new Map<string, EmbeddedImage>();
      for (const [index, { image, matrix }] of placedImages(api, page).entries()) {
        const [a, b, c, d] = matrix;
        const sides = [Math.hypot(a, b), Math.hypot(c, d)].map(Math.round);
        if (Math.min(...sides) < MIN_SIDE_POINTS || images.size === max) continue;
        const stored = pdfium.storedBytesOf(api, image);
        const key = `${sha256(stored)} ${sides}`;
        const draw = (): Drawing | undefined => drawImage(document, number, index);
        images.set(key, { key, isPhoto: imageTypeOf(stored) === "jpeg", draw });
      }
      return [...images.values()];
    });
  }

  async close(): Promise<void> {
    (await this.#opening)?.destroy();
  }
}
