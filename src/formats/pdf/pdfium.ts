// PDFium, and the functions of its C interface (fpdfview.h, fpdf_edit.h, fpdf_formfill.h) that its package does not wrap.

import { once, readAsset } from "../../platform/assets.ts";
import type { Pixels } from "../image/pixels.ts";
import type { Matrix } from "./pdfjs.ts";

/** A pointer into wasm memory: a document, a page or an object on a page. */
export type Handle = number;

export type PdfiumModule = Record<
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

const library = once(async () => {
  const { PDFiumLibrary } = await import("@hyzyla/pdfium");
  return PDFiumLibrary.init({
    wasmBinary: new Uint8Array(readAsset("node_modules/@hyzyla/pdfium/dist/pdfium.wasm")).buffer,
  });
});

export type Document = Awaited<ReturnType<Awaited<ReturnType<typeof library>>["loadDocument"]>>;

export async function loadDocument(bytes: Buffer): Promise<Document> {
  return (await library()).loadDocument(bytes);
}

/**
 * Opens a page, counted from 1. Its objects are valid only while `use` runs.
 * This reads `module` and `documentIdx`, which are private fields of @hyzyla/pdfium, so check them after an upgrade.
 */
export function withPage<T>(
  document: Document,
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

export function matrixOf(api: PdfiumModule, object: Handle): Matrix {
  return [...new Float32Array(readOutput(api, 24, (at) => api._FPDFPageObj_GetMatrix(object, at)))] as Matrix;
}

export function pixelSizeOf(api: PdfiumModule, image: Handle): [width: number, height: number] {
  const size = readOutput(api, 8, (at) => api._FPDFImageObj_GetImagePixelSize(image, at, at + 4));
  return [...new Uint32Array(size)] as [number, number];
}

/** Returns an image's data as it is stored in the file, still compressed. */
export function storedBytesOf(api: PdfiumModule, image: Handle): Buffer {
  const size = api._FPDFImageObj_GetImageDataRaw(image, 0, 0);
  return Buffer.from(readOutput(api, size, (at) => api._FPDFImageObj_GetImageDataRaw(image, at, size)));
}

/** Copies a BGRA bitmap, and frees it. */
export function takePixels(api: PdfiumModule, bitmap: Handle): Pixels {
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
