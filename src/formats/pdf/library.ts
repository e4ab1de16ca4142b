import { getDocumentProxy } from "unpdf";
import { type Job, passwordProtected } from "../job.ts";
import { packageFile } from "../package-file.ts";

export type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;
export type Page = Awaited<ReturnType<Pdf["getPage"]>>;
export type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number];

/** Applies `inner`, then `outer`. */
export function multiply(outer: ArrayLike<number>, inner: ArrayLike<number>): Matrix {
  const [a, b, c, d, e, f] = outer as Matrix;
  const [p, q, r, s, t, u] = inner as Matrix;
  return [a * p + c * q, b * p + d * q, a * r + c * s, b * r + d * s, a * t + c * u + e, b * t + d * u + f];
}

/** Without the character maps, text in most CJK fonts comes out empty. Glyph shapes are not needed for text. */
class EmbeddedData {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== "cMapUrl" || !/^[\w-]+\.bcmap$/.test(filename)) throw new Error(`${filename} is not embedded`);
    return packageFile(`pdfjs-dist/cmaps/${filename}`);
  }
}

export async function openPdf(bytes: Buffer, { shown }: Job): Promise<Pdf> {
  try {
    // A copy, because PDF.js takes the buffer away.
    return await getDocumentProxy(new Uint8Array(bytes), {
      BinaryDataFactory: EmbeddedData,
      cMapPacked: true,
      useWorkerFetch: false,
      useSystemFonts: true,
      verbosity: 0,
    });
  } catch (error) {
    throw (error as Error).name === "PasswordException" ? passwordProtected(shown) : error;
  }
}
