// Makes zips and Office files for the tests and the benchmark.
import { zipSync } from "fflate";

type Files = Record<string, string | Uint8Array>;

const SCHEMAS = "http://schemas.openxmlformats.org";
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;

export function zip(files: Files, level: 0 | 6 = 6): Buffer {
  const members = Object.entries(files).map(([name, content]) => [name, Buffer.from(content)]);
  return Buffer.from(zipSync(Object.fromEntries(members), { level, mtime: "2024-01-01" }));
}

/** By id: the relation's type, and its target. */
export function relations(targets: Record<string, [type: string, target: string]>): string {
  const list = Object.entries(targets).map(([id, [type, target]]) => {
    const mode = target.includes(":") ? ' TargetMode="External"' : "";
    return `<Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${target}"${mode}/>`;
  });
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${list.join("")}</Relationships>`;
}

export function officeFile(main: string, parts: Files): Buffer {
  return zip({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"/>`,
    "_rels/.rels": relations({ main: ["officeDocument", main] }),
    ...parts,
  });
}

export function wordParagraph(text: string, properties = ""): string {
  return `<w:p><w:pPr>${properties}</w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`;
}

export function docx(body: string, parts: Files = {}): Buffer {
  const namespaces = `xmlns:w="${SCHEMAS}/wordprocessingml/2006/main" xmlns:r="${RELATIONS}"`;
  const document = `<?xml version="1.0"?><w:document ${namespaces}><w:body>${body}</w:body></w:document>`;
  return officeFile("word/document.xml", { "word/document.xml": document, ...parts });
}

/** `sheets` holds the rows of each sheet, by its name. */
export function xlsx(sheets: Record<string, string>, parts: Files = {}, settings = ""): Buffer {
  const entries = Object.entries(sheets);
  const list = entries.map(([name], index) => `<sheet name="${name}" sheetId="${index + 1}" r:id="s${index}"/>`);
  return officeFile("xl/workbook.xml", {
    "xl/workbook.xml": `<workbook xmlns:r="${RELATIONS}">${settings}<sheets>${list.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relations(
      Object.fromEntries(entries.map((_, index) => [`s${index}`, ["worksheet", `/xl/sheet${index}.xml`]])),
    ),
    ...Object.fromEntries(
      entries.map(([, rows], index) => [
        `xl/sheet${index}.xml`,
        `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
      ]),
    ),
    ...parts,
  });
}
