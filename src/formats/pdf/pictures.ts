// Pictures come from PDFium. PDF.js needs a native canvas to draw a page, and cannot list images without decoding them.
import type { PDFiumDocument } from "@hyzyla/pdfium";
import { LIMITS } from "../../limits.ts";
import { once, readAsset } from "../../platform/assets.ts";
import { sha256 } from "../../platform/hash.ts";
import { MAX_IMAGE_SIDE } from "../figures.ts";
import type { Region } from "../format.ts";
import { type Pixels, upright } from "../image/pixels.ts";
import { imageTypeOf } from "../signatures.ts";
import { type Matrix, multiply } from "./pdfjs.ts";

/** A pointer into wasm memory: a document, a page or an object on a page. */
type Handle = number;

/** The functions of PDFium's C interface (fpdfview.h, fpdf_edit.h, fpdf_formfill.h) that its package does not wrap. */
type PdfiumModule = Record<
  | "_FPDF_LoadPage"
  | `_FPDF_${"ClosePage" | "GetPageWidth" | "GetPageHeight" | "RenderPageBitmap" | "FFLDraw"}`
  | `_FORM_${"OnAfterLoadPage" | "OnBeforeClosePage"}`
  | `_FPDFPage_${"GetRotation" | "CountObjects" | "GetObject"}`
  | `_FPDFFormObj_${"CountObjects" | "GetObject"}`
  | `_FPDFPageObj_${"GetType" | "GetMatrix"}`
  | `_FPDFImageObj_${"GetImagePixelSize" | "GetImageDataRaw" | "SetMatrix" | "GetRenderedBitmap"}`
  | `_FPDFBitmap_${"Create" | "FillRect" | "GetWidth" | "GetHeight" | "GetBuffer" | "Destroy"}`,
  (...parameters: number[]) => number
> & { HEAPU8: Uint8Array; wasmExports: { malloc(size: number): number; free(address: number): void } };

export interface Picture {
  isPhoto?: boolean;
  /** Renders it upright and within the size limit. Gives undefined if it cannot be decoded. */
  draw(): Drawing | undefined | Promise<Drawing | undefined>;
}

interface Drawing {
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

const loadPdfium = once(async () => {
  const { PDFiumLibrary } = await import("@hyzyla/pdfium");
  return PDFiumLibrary.init({
    wasmBinary: new Uint8Array(readAsset("node_modules/@hyzyla/pdfium/dist/pdfium.wasm")).buffer,
  });
});

/**
 * Opens a page, counted from 1. Its objects are valid only while `use` runs.
 * This reads `module` and `documentIdx`, which are private fields of @hyzyla/pdfium, so check them after an upgrade.
 */
function withPage<T>(
  document: PDFiumDocument,
  number: number,
  use: (api: PdfiumModule, page: Handle, owner: Handle) => T,
): T {
  const { module: api, documentIdx } = document as unknown as { module: PdfiumModule; documentIdx: Handle };
  const page = api._FPDF_LoadPage(documentIdx, number - 1);
  try {
    return use(api, page, documentIdx);
  } finally {
    api._FPDF_ClosePage(page);
  }
}

/** Allocates `size` bytes of wasm memory, lets `write` fill them, and returns a copy. */
function readOutput(api: PdfiumModule, size: number, write: (address: number) => void): ArrayBuffer {
  const address = api.wasmExports.malloc(size);
  if (address === 0) throw new Error("out of memory");
  write(address);
  const { buffer } = api.HEAPU8.slice(address, address + size);
  api.wasmExports.free(address);
  return buffer;
}

function matrixOf(api: PdfiumModule, object: Handle): Matrix {
  return [...new Float32Array(readOutput(api, 24, (at) => api._FPDFPageObj_GetMatrix(object, at)))] as Matrix;
}

function pixelSizeOf(api: PdfiumModule, image: Handle): [width: number, height: number] {
  const size = readOutput(api, 8, (at) => api._FPDFImageObj_GetImagePixelSize(image, at, at + 4));
  return [...new Uint32Array(size)] as [number, number];
}

/** Returns an image's data as it is stored in the file, still compressed. */
function storedBytesOf(api: PdfiumModule, image: Handle): Buffer {
  const size = api._FPDFImageObj_GetImageDataRaw(image, 0, 0);
  return Buffer.from(readOutput(api, size, (at) => api._FPDFImageObj_GetImageDataRaw(image, at, size)));
}

/** Copies a BGRA bitmap, and frees it. */
function takePixels(api: PdfiumModule, bitmap: Handle): Pixels {
  const [width, height] = [api._FPDFBitmap_GetWidth(bitmap), api._FPDFBitmap_GetHeight(bitmap)];
  const start = api._FPDFBitmap_GetBuffer(bitmap);
  const data = api.HEAPU8.slice(start, start + 4 * width * height);
  api._FPDFBitmap_Destroy(bitmap);
  for (let at = 0; at < data.length; at += 4) {
    const blue = data[at] as number;
    data[at] = data[at + 2] as number;
    data[at + 2] = blue;
  }
  return { data, width, height };
}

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
    const matrix = multiply(outer, matrixOf(api, object));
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

function drawImage(document: PDFiumDocument, number: number, index: number): Drawing | undefined {
  return withPage(document, number, (api, page, owner) => {
    const { image, matrix } = placedImages(api, page)[index] as PlacedImage;
    const size = pixelSizeOf(api, image);
    if (size[0] * size[1] > LIMITS.image_pixels) return undefined;
    // PDFium renders an image, with its mask applied, at the size that its matrix gives.
    const [width, height] = scaled(size, Math.min(1, MAX_IMAGE_SIDE / Math.max(...size)));
    api._FPDFImageObj_SetMatrix(image, width, 0, 0, height, 0, 0);
    const bitmap = api._FPDFImageObj_GetRenderedBitmap(owner, page, image);
    const pixels = bitmap ? takePixels(api, bitmap) : undefined;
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
    if (width > longest) [longest, resolution] = [width, pixelSizeOf(api, image)[0] / width];
  }
  return Math.max(1, resolution);
}

function drawPage(document: PDFiumDocument, number: number, region?: Region): Drawing | undefined {
  const form = document.initializeFormFields();
  return withPage(document, number, (api, page) => {
    const wholePage = [api._FPDF_GetPageWidth(page), api._FPDF_GetPageHeight(page)];
    if (!wholePage.every((side) => side > 0)) return undefined;
    const [left, top, ...size] = region ?? [0, 0, ...wholePage];
    const side = Math.max(...size);
    const scale = Math.min(MAX_IMAGE_SIDE / side, MAX_ZOOM);
    const [width, height] = scaled(size, scale);
    const bitmap = api._FPDFBitmap_Create(width, height, 1);
    if (!bitmap) throw new Error("out of memory");
    api._FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    // The whole page is placed so that the region falls on the bitmap.
    const place = [-Math.round(left * scale), -Math.round(top * scale), ...scaled(wholePage, scale), 0];
    api._FORM_OnAfterLoadPage(page, form);
    api._FPDF_RenderPageBitmap(bitmap, page, ...place, DRAW_ANNOTATIONS);
    api._FPDF_FFLDraw(form, bitmap, page, ...place, 0);
    api._FORM_OnBeforeClosePage(page, form);
    return { pixels: takePixels(api, bitmap), fullSide: side * resolutionOf(api, page) };
  });
}

/** The pictures of one PDF. PDFium is loaded only if there is one to find or to draw. */
export class Pictures {
  #opening: Promise<PDFiumDocument | undefined> | undefined;
  readonly #hasImages: boolean;

  constructor(readonly bytes: Buffer) {
    this.#hasImages = mayHoldImages(bytes);
  }

  /** Returns undefined for a damaged file that PDF.js can repair but PDFium cannot. */
  #open(): Promise<PDFiumDocument | undefined> {
    this.#opening ??= loadPdfium()
      .then((library) => library.loadDocument(this.bytes))
      .catch((error) => {
        if (error instanceof WebAssembly.RuntimeError) throw error;
        return undefined;
      });
    return this.#opening;
  }

  async drawPage(number: number, region?: Region): Promise<Drawing | undefined> {
    const document = await this.#open();
    return document && drawPage(document, number, region);
  }

  /**
   * The different images on a page, up to `max` of them. None is decoded yet. A key stands for an image's data and
   * displayed size.
   */
  async imagesOn(number: number, max: number): Promise<Map<string, Picture>> {
    const document = this.#hasImages ? await this.#open() : undefined;
    if (!document) return new Map();
    return withPage(document, number, (api, page) => {
      const images = new Map<string, Picture>();
      for (const [index, { image, matrix }] of placedImages(api, page).entries()) {
        const [a, b, c, d] = matrix;
        const sides = [Math.hypot(a, b), Math.hypot(c, d)].map(Math.round);
        if (Math.min(...sides) < MIN_SIDE_POINTS || images.size === max) continue;
        const stored = storedBytesOf(api, image);
        const draw = (): Drawing | undefined => drawImage(document, number, index);
        images.set(`${sha256(stored)} ${sides}`, { isPhoto: imageTypeOf(stored) === "jpeg", draw });
      }
      return images;
    });
  }

  async close(): Promise<void> {
    (await this.#opening)?.destroy();
  }
}
