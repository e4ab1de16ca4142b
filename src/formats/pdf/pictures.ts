import { extractImages, getResolvedPDFJS } from "unpdf";
import { MOST_IMAGE_SIDE } from "../figures.ts";
import { once } from "../image/codecs.ts";
import { type Pixels, shrink, upright } from "../image/pixels.ts";
import { packageFile } from "../package-file.ts";
import { type Matrix, multiply, type Page, type Pdf } from "./library.ts";

/** Smaller ones are bullets, rules and spacers. */
const LEAST_SIDE_POINTS = 12;

const pdfium = once(async () => {
  const { PDFiumLibrary } = await import("@hyzyla/pdfium");
  return PDFiumLibrary.init({ wasmBinary: packageFile("@hyzyla/pdfium/dist/pdfium.wasm").buffer });
});

/** Draws pages with PDFium, since PDF.js needs a native canvas for that. */
export class PageRenderer {
  #document: Awaited<ReturnType<Awaited<ReturnType<typeof pdfium>>["loadDocument"]>> | undefined;

  constructor(readonly bytes: Buffer) {}

  async render(number: number): Promise<Pixels> {
    this.#document ??= await (await pdfium()).loadDocument(this.bytes);
    const page = this.#document.getPage(number - 1);
    const { originalWidth, originalHeight } = page.getOriginalSize();
    if (!(originalWidth > 0 && originalHeight > 0)) throw new Error(`page ${number} cannot be drawn`);
    const scale = MOST_IMAGE_SIDE / Math.max(originalWidth, originalHeight);
    const [width, height] = [originalWidth, originalHeight].map((side) => Math.max(1, Math.round(side * scale)));
    return page.render({ width, height, scale: 1, render: "bitmap", renderFormFields: true });
  }

  close(): void {
    this.#document?.destroy();
  }
}

/**
 * Finding a page's images costs more than its text. An image is a stream, whose dictionary is never compressed or
 * encrypted, so the file's bytes tell whether there is any to find.
 */
export function mayHoldImages(bytes: Buffer): boolean {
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

/** Scanners often store a page on its side and turn it when drawing. */
async function orientationsOn(page: Page): Promise<Map<string | null, number>> {
  const { OPS } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList();
  const orientations = new Map<string | null, number>();
  const saved: Matrix[] = [];
  let matrix = page.getViewport({ scale: 1 }).transform as Matrix;
  for (const [index, operator] of fnArray.entries()) {
    const args = argsArray[index];
    if (operator === OPS.save || operator === OPS.paintFormXObjectBegin) saved.push(matrix);
    if (operator === OPS.restore || operator === OPS.paintFormXObjectEnd) matrix = saved.pop() ?? matrix;
    else if (operator === OPS.transform) matrix = multiply(matrix, args);
    else if (operator === OPS.paintFormXObjectBegin && args[0]) matrix = multiply(matrix, args[0]);
    else if (operator === OPS.paintImageXObject) orientations.set(args[0], orientationOf(matrix));
    else if (operator === OPS.paintImageMaskXObject) orientations.set(args[0].data, orientationOf(matrix));
  }
  return orientations;
}

/** The images on a page, upright and no larger than a result can show. */
export async function embeddedImages(pdf: Pdf, page: Page): Promise<Pixels[]> {
  const images = await extractImages(pdf, page.pageNumber);
  const pictures = images.filter(({ bounds }) => Math.min(bounds.width, bounds.height) >= LEAST_SIDE_POINTS);
  if (pictures.length === 0) return [];
  const orientations = await orientationsOn(page);
  // An image that is drawn many times has the same data each time.
  const distinct = new Map(pictures.map((picture) => [picture.data, picture])).values();
  return [...distinct].map((picture) => upright(shrink(picture, MOST_IMAGE_SIDE), orientations.get(picture.key) ?? 1));
}
