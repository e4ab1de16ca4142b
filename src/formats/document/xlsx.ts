// Reads an Excel workbook. Its rows are streamed, where SheetJS would hold every cell as an object.
import { type MarkdownBlock, paragraph, picture } from "../markdown-writer.ts";
import type { XmlElement } from "../xml.ts";
import { chartCaption, diagramBlocks, drawingText, embeddedObjects } from "./drawing.ts";
import { OfficePart } from "./package.ts";
import { cellNote, Sheet } from "./sheet.ts";
import { formatPlain, type NumberFormatter, numberFormatters } from "./xlsx-numbers.ts";

interface Workbook {
  strings: string[];
  formatters: NumberFormatter[];
}

/** Characters that XML cannot hold are written as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Joins a cell's text runs, without the phonetic readings (`rPh`) of Japanese cells. */
function richText(item: XmlElement | undefined): string {
  const runs = item ? [item, ...item.children("r")] : [];
  return unescaped(runs.map((run) => run.child("t")?.text ?? "").join(""));
}

function xlsxCellText(cell: XmlElement, { strings, formatters }: Workbook): string {
  const { t: type, s: style = 0 } = cell.attributes;
  if (type === "inlineStr" && cell.child("is")) return richText(cell.child("is"));
  const value = cell.child("v")?.text;
  if (!value) {
    // Libraries save formulas that nothing has calculated yet.
    const formula = type === "str" && value === "" ? "" : cell.child("f")?.text;
    return formula ? `=${formula}` : "";
  }
  if (type === "s") return strings[Number(value)] ?? "";
  if (type === "b") return value === "0" || value === "false" ? "FALSE" : "TRUE";
  if (type === "d") return value.replace(/T00:00:00(\.0+)?Z?$/, "");
  if ((type && type !== "n") || !Number.isFinite(Number(value))) return unescaped(value);
  return (formatters[Number(style)] ?? formatPlain)(Number(value));
}

/** The column of a reference such as `AB12`, from 0. */
function referencedColumn(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return Math.max(0, column - 1);
}

const referencedRow = (reference: string): number => Number(reference.replace(/\D/g, ""));

/** Streams the rows into a `Sheet`. Also returns the sheet's XML without them. */
function readCells(part: OfficePart, workbook: Workbook): { sheet: Sheet; rest: XmlElement } {
  const sheet = new Sheet();
  let number = 0;
  const rest = part.files.xml(part.name, (row) => {
    if (row.name !== "row") return false;
    // A row or cell with no reference follows the one before.
    number = Number(row.attributes.r) || number + 1;
    let column = -1;
    for (const cell of row.children("c")) {
      column = cell.attributes.r ? referencedColumn(cell.attributes.r) : column + 1;
      sheet.set(number, column, xlsxCellText(cell, workbook));
    }
    return true;
  });
  for (const { attributes } of rest.all("mergeCell")) {
    const [from = "", to = from] = attributes.ref?.split(":") ?? [];
    sheet.merge({
      top: referencedRow(from),
      left: referencedColumn(from),
      bottom: referencedRow(to),
      right: referencedColumn(to),
    });
  }
  return { sheet, rest };
}

/**
 * Excel also saves a threaded comment as a note for older versions. That note starts with a localised notice, which is
 * removed here.
 */
function cellCommentText(comment: XmlElement): string {
  return richText(comment.child("text"))
    .replace(/^\[.*?linkid=870924\s*(?:[^\n]*[:：]\s*\n)?/s, "")
    .trim();
}

/** Returns a sheet's links, comments, charts, diagrams, text boxes, pictures and embedded objects. */
function sheetExtras(part: OfficePart, sheet: XmlElement): MarkdownBlock[] {
  const links = sheet.all("hyperlink").flatMap((link) => {
    const address = part.target(link.prefixed("id"));
    return address ? cellNote("Link", link.attribute("ref"), address) : [];
  });
  const within = (type: string, name: string): XmlElement[] =>
    part.related(type).flatMap((target) => part.files.xml(target).all(name));
  const comments = within("comments", "comment").flatMap((comment) =>
    cellNote("Comment", comment.attribute("ref"), cellCommentText(comment)),
  );
  const { files } = part;
  const drawings = part.related("drawing").map((name) => new OfficePart(files, name));
  const drawn = (type: string): string[] => drawings.flatMap((drawing) => drawing.related(type));
  return [
    ...links,
    ...comments,
    // Only a chart's title is shown, since its data is already in the cells.
    ...drawn("chart").flatMap((name) => chartCaption(files.xml(name))),
    ...drawn("diagramData").flatMap((name) => diagramBlocks(files.xml(name))),
    ...within("drawing", "txBody").flatMap((box) => paragraph(drawingText(box))),
    ...drawn("image").flatMap((name) => paragraph(picture("", files.picture(name)))),
    ...embeddedObjects(part),
  ];
}

export function readXlsx(main: OfficePart): MarkdownBlock[] {
  const { files } = main;
  const root = files.xml(main.name);
  const sheets = (root.child("sheets")?.children("sheet") ?? []).map((sheet, index) => ({
    label: sheet.attribute("name") ?? "",
    isHidden: /hidden/i.test(sheet.attribute("state") ?? ""),
    name: main.target(sheet.prefixed("id")) ?? `xl/worksheets/sheet${index + 1}.xml`,
  }));
  files.requireRoomFor([main.companion("sharedStrings"), ...sheets.map(({ name }) => name)]);
  const strings: string[] = [];
  files.optionalXml(main.companion("sharedStrings"), (item) => item.name === "si" && strings.push(richText(item)) > 0);
  const from1904 = /^(1|true)$/.test(root.child("workbookPr")?.attribute("date1904") ?? "");
  const styles = files.optionalXml(main.companion("styles"));
  const workbook = { strings, formatters: numberFormatters(styles, from1904) };
  return sheets.flatMap(({ label, isHidden, name }, index) => {
    files.job.progress(index, sheets.length);
    const part = new OfficePart(files, name);
    const { sheet, rest } = readCells(part, workbook);
    return sheet.finish(files.job, label, isHidden, () => sheetExtras(part, rest));
  });
}
