// PDFium, and the calls of its C interface (fpdfview.h, fpdf_edit.h) that its package does not wrap.
import { once } from "../image/codecs.ts";
import type { Pixels } from "../image/pixels.ts";
import { packageFile } from "../package-file.ts";
import type { Matrix } from "./library.ts";

/** The address of a document, a page or an object on it. */
export type Handle = number;

export type Calls = Record<
  | "_FPDF_LoadPage"
  | "_FPDF_ClosePage"
  | `_FPDFPage_${"GetRotation" | "CountObjects" | "GetObject"}`
  | `_FPDFFormObj_${"CountObjects" | "GetObject"}`
  | `_FPDFPageObj_${"GetType" | "GetMatrix"}`
  | `_FPDFImageObj_${"GetImagePixelSize" | "GetImageDataRaw" | "SetMatrix" | "GetRenderedBitmap"}`
  | `_FPDFBitmap_${"GetWidth" | "GetHeight" | "GetBuffer" | "Destroy"}`,
  (...parameters: number[]) => number
> & { HEAPU8: Uint8Array; wasmExports: { malloc(size: number): number; free(address: number): void } };

const library = once(async () => {
  const { PDFiumLibrary } = await import("@hyzyla/pdfium");
  return PDFiumLibrary.init({ wasmBinary: packageFile("@hyzyla/pdfium/dist/pdfium.wasm").buffer });
});

export type Document = Awaited<ReturnType<Awaited<ReturnType<typeof library>>["loadDocument"]>>;

export async function loadDocument(bytes: Buffer): Promise<Document> {
  return (await library()).loadDocument(bytes);
}

/** Page numbers count from 1. The objects of a page live only as long as `use` runs. */
export function withPage<T>(document: Document, number: number, use: (calls: Calls, page: Handle, of: Handle) => T): T {
  const { module: calls, documentIdx } = document as unknown as { module: Calls; documentIdx: Handle };
  const page = calls._FPDF_LoadPage(documentIdx, number - 1);
  try {
    return use(calls, page, documentIdx);
  } finally {
    calls._FPDF_ClosePage(page);
  }
}

/** What a call writes to a buffer of this size. */
function written(calls: Calls, size: number, write: (address: number) => void): ArrayBuffer {
  const address = calls.wasmExports.malloc(size);
  if (address === 0) throw new Error("out of memory");
  write(address);
  const { buffer } = calls.HEAPU8.slice(address, address + size);
  calls.wasmExports.free(address);
  return buffer;
}

export function matrixOf(calls: Calls, object: Handle): Matrix {
  return [...new Float32Array(written(calls, 24, (at) => calls._FPDFPageObj_GetMatrix(object, at)))] as Matrix;
}

export function pixelSizeOf(calls: Calls, image: Handle): [width: number, height: number] {
  const size = written(calls, 8, (at) => calls._FPDFImageObj_GetImagePixelSize(image, at, at + 4));
  return [...new Uint32Array(size)] as [number, number];
}

/** Still compressed. */
export function storedBytesOf(calls: Calls, image: Handle): Buffer {
  const size = calls._FPDFImageObj_GetImageDataRaw(image, 0, 0);
  return Buffer.from(written(calls, size, (at) => calls._FPDFImageObj_GetImageDataRaw(image, at, size)));
}

/** Copies a BGRA bitmap, and frees it. */
export function takePixels(calls: Calls, bitmap: Handle): Pixels {
  const [width, height] = [calls._FPDFBitmap_GetWidth(bitmap), calls._FPDFBitmap_GetHeight(bitmap)];
  const start = calls._FPDFBitmap_GetBuffer(bitmap);
  const data = calls.HEAPU8.slice(start, start + 4 * width * height);
  calls._FPDFBitmap_Destroy(bitmap);
  for (let at = 0; at < data.length; at += 4) {
    const blue = data[at] as number;
    data[at] = data[at + 2] as number;
    data[at + 2] = blue;
  }
  return { data, width, height };
}
