// Makes PDFs for the tests and the benchmark.
import { deflateSync } from "node:zlib";

export interface SamplePage {
  /** Content operators. The fonts are /F (Helvetica), /Code (Courier) and /Japanese; /Picture is the image. */
  content: string;
  /** More entries for the page's dictionary. */
  extra?: string;
}

export interface SampleOptions {
  /** RGB bytes. */
  picture?: { width: number; height: number; data: Uint8Array };
  trailer?: string;
  /** More entries for the catalog. */
  catalog?: string;
  /** More objects, which are numbered from 3. */
  objects?: string[];
}

const JAPANESE_FONT = `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /90ms-RKSJ-H /DescendantFonts [
<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
/FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >> ] >>`;

export function textAt(x: number, y: number, text: string, font = "F", size = 10): string {
  return `BT /${font} ${size} Tf ${x} ${y} Td (${text}) Tj ET\n`;
}

export function stream(entries: string, data: Uint8Array | string): string {
  const packed = deflateSync(data).toString("latin1");
  return `<< ${entries} /Filter /FlateDecode /Length ${packed.length} >>\nstream\n${packed}\nendstream`;
}

export function pdf(
  pages: (string | SamplePage)[],
  { picture, trailer = "", catalog = "", objects: more = [] }: SampleOptions = {},
): Buffer {
  const objects = [`<< /Type /Catalog /Pages 2 0 R ${catalog} >>`, "", ...more];
  const add = (object: string): string => `${objects.push(object)} 0 R`;
  const font = (name: string): string => add(`<< /Type /Font /Subtype /Type1 /BaseFont /${name} >>`);
  const fonts = `/Font << /F ${font("Helvetica")} /Code ${font("Courier")} /Japanese ${add(JAPANESE_FONT)} >>`;
  const imageEntries = `/Subtype /Image /Width ${picture?.width} /Height ${picture?.height} /ColorSpace /DeviceRGB /BitsPerComponent 8`;
  const images = picture ? `/XObject << /Picture ${add(stream(imageEntries, picture.data))} >>` : "";
  const kids = pages.map((page) => {
    const { content, extra = "" } = typeof page === "string" ? { content: page } : page;
    const entries = `/MediaBox [0 0 612 792] /Resources << ${fonts} ${images} >> /Contents ${add(stream("", content))}`;
    return add(`<< /Type /Page /Parent 2 0 R ${entries} ${extra} >>`);
  });
  objects[1] = `<< /Type /Pages /Count ${kids.length} /Kids [${kids.join(" ")}] >>`;
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${body.length}\n%%EOF\n`;
  return Buffer.from(body + table + end, "latin1");
}
