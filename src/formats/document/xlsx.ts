import { type Block, listItem, paragraph } from "../markdown.ts";
import type { XmlElement } from "../xml.ts";
import { chartCaption, drawingText } from "./drawing.ts";
import { Part } from "./package.ts";
import { Sheet } from "./sheet.ts";
import { numberShowers, type ShowNumber, showPlain } from "./xlsx-numbers.ts";

interface Workbook {
  strings: string[];
  showers: ShowNumber[];
}

/** Characters that XML cannot hold are written as `_x000D_`. */
function unescaped(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Leaves out the readings (`rPh`) that Japanese cells carry. */
function richText(item: XmlElement | undefined): string {
  const runs = item ? [item, ...item.children("r")] : [];
  return unescaped(runs.map((run) => run.child("t")?.text ?? "").join(""));
}

function cellText(cell: XmlElement, { strings, showers }: Workbook): string {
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
  return (showers[Number(style)] ?? showPlain)(Number(value));
}

/** The column of a reference such as `AB12`, from 0. */
function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return Math.max(0, column - 1);
}

/** Gives the rest of the sheet's XML too. */
function readCells(part: Part, workbook: Workbook): { sheet: Sheet; rest: XmlElement } {
  const sheet = new Sheet();
  let number = 0;
  const rest = part.files.xml(part.name, (row) => {
    if (row.name !== "row") return false;
    // A row or cell with no reference follows the one before.
    number = Number(row.attributes.r) || number + 1;
    let column = -1;
    for (const cell of row.children("c")) {
      column = cell.attributes.r ? columnOf(cell.attributes.r) : column + 1;
      sheet.set(number, column, cellText(cell, workbook));
    }
    return true;
  });
  return { sheet, rest };
}

/** For older readers, a thread is also saved as a note, after a notice in the author's language that ends in a link. */
function commentText(comment: XmlElement): string {
  return richText(comment.child("text"))
    .replace(/^\[.*?linkid=870924\s*(?:[^\n]*[:：]\s*\n)?/s, "")
    .trim();
}

/** Links, comments, charts and text boxes, which lie over the cells. */
function annotations(part: Part, sheet: XmlElement): Block[] {
  const links = sheet.all("hyperlink").flatMap((link) => {
    const address = part.target(link.prefixed("id"));
    return address ? listItem(0, "-", `Link on ${link.attribute("ref")}: ${address}`) : [];
  });
  const within = (type: string, name: string): XmlElement[] =>
    part.related(type).flatMap((target) => part.files.xml(target).all(name));
  const comments = within("comments", "comment").flatMap((comment) =>
    listItem(0, "-", `Comment on ${comment.attribute("ref")}: ${commentText(comment)}`),
  );
  // What a chart plots is in the cells already.
  const charts = part
    .related("drawing")
    .flatMap((name) => new Part(part.files, name).related("chart"))
    .flatMap((name) => chartCaption(part.files.xml(name)));
  return [
    ...links,
    ...comments,
    ...charts,
    ...within("drawing", "txBody").flatMap((box) => paragraph(drawingText(box))),
  ];
}

export function readXlsx(main: Part): Block[] {
  const { files } = main;
  const root = files.xml(main.name);
  const sheets = (root.child("sheets")?.children("sheet") ?? []).map((sheet, index) => ({
    title: `${sheet.attribute("name")}${/hidden/i.test(sheet.attribute("state") ?? "") ? " (hidden)" : ""}`,
    name: main.target(sheet.prefixed("id")) ?? `xl/worksheets/sheet${index + 1}.xml`,
  }));
  files.requireRoomFor([main.companion("sharedStrings"), ...sheets.map(({ name }) => name)]);
  const strings: string[] = [];
  files.optionalXml(main.companion("sharedStrings"), (item) => item.name === "si" && strings.push(richText(item)) > 0);
  const from1904 = /^(1|true)$/.test(root.child("workbookPr")?.attribute("date1904") ?? "");
  const workbook = { strings, showers: numberShowers(files.optionalXml(main.companion("styles")), from1904) };
  return sheets.flatMap(({ title, name }, index) => {
    files.job.progress(index, sheets.length);
    const part = new Part(files, name);
    const { sheet, rest } = readCells(part, workbook);
    return [...sheet.blocks(title), ...annotations(part, rest)];
  });
}
