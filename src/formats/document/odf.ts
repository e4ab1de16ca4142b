// OpenDocument: text, and the spreadsheets and slides that are written in the same elements.
import { LIMITS } from "../../limits.ts";
import { passwordProtected, tooLarge } from "../job.ts";
import { type Block, cellText, heading, paragraph } from "../markdown.ts";
import type { XmlElement } from "../xml.ts";
import { OdfText } from "./odf-text.ts";
import type { Package } from "./package.ts";
import { MOST_COLUMNS, Sheet } from "./sheet.ts";

function cellValue(cell: XmlElement, text: OdfText): string {
  const type = cell.attributes["office:value-type"];
  const stored =
    type === "date" ? cell.attribute("date-value") : type === "float" ? cell.attribute("value") : undefined;
  const shown = stored ?? cellText(cell.children("p").flatMap((each) => text.blocks(each)));
  return (
    shown +
    cell
      .children("annotation")
      .map((comment) => text.cite(comment))
      .join("")
  );
}

/** Takes the rows of one sheet after another. A row or cell may stand for any number of equal ones. */
class SheetReader {
  #sheet = new Sheet();
  #number = 1;
  #characters = 0;

  constructor(readonly text: OdfText) {}

  addRow(row: XmlElement): void {
    const cells: [column: number, value: string][] = [];
    let column = 0;
    for (const cell of row.children()) {
      const value = cellValue(cell, this.text);
      const end = Math.min(MOST_COLUMNS, column + (Number(cell.attribute("number-columns-repeated")) || 1));
      for (; value && column < end; column++) cells.push([column, value]);
      column = end;
    }
    const repeats = Number(row.attribute("number-rows-repeated")) || 1;
    this.#characters += repeats * cells.reduce((sum, [, value]) => sum + value.length + 3, 0);
    if (this.#characters > LIMITS.document_bytes) throw tooLarge(`As text, ${this.text.files.job.shown}`);
    for (let copy = 0; copy < repeats && cells.length > 0; copy++) {
      for (const [at, value] of cells) this.#sheet.set(this.#number + copy, at, value);
    }
    this.#number += repeats;
  }

  finish(name: string): Block[] {
    const blocks = this.#sheet.blocks(name);
    this.#sheet = new Sheet();
    this.#number = 1;
    return blocks;
  }
}

function slideBlocks(page: XmlElement, number: number, text: OdfText): Block[] {
  const title = page.children("frame").find((frame) => frame.attribute("class") === "title");
  const name = cellText(text.inside(title));
  const shapes = page.children().filter((shape) => shape !== title && shape.attribute("class") !== "page-number");
  const notes = text.inside(page.child("notes"));
  return [
    ...heading(2, [{ text: `Slide ${number}${name && `: ${name}`}` }]),
    ...shapes.flatMap((shape) => text.blocks(shape)),
    ...(notes.length > 0 ? [{ text: "### Speaker notes" }, ...notes] : []),
  ];
}

function margins(styles: XmlElement | undefined, text: OdfText): Block[] {
  return ["Header", "Footer"].flatMap((label) => {
    const texts = styles
      ?.child("master-styles")
      ?.all(label.toLowerCase())
      .map((each) => cellText(text.inside(each)));
    return [...new Set(texts)].filter((each) => /\p{L}/u.test(each)).flatMap((each) => paragraph(`${label}: ${each}`));
  });
}

export function readOdf(files: Package): Block[] {
  if (files.optionalXml("META-INF/manifest.xml")?.first("encryption-data")) throw passwordProtected(files.job.shown);
  const isSpreadsheet = files.has("mimetype") && files.bytes("mimetype").includes("spreadsheet");
  const text = new OdfText(files);
  const sheets = new SheetReader(text);
  const styles = files.optionalXml("styles.xml");
  text.addStyles(styles?.child("styles"));
  const parts: Block[][] = [];
  const content = files.xml("content.xml", (element, parent) => {
    if (element.name === "automatic-styles") text.addStyles(element);
    else if (isSpreadsheet && element.name === "table-row") sheets.addRow(element);
    else if (parent.name === "spreadsheet" && element.name === "table")
      parts.push(sheets.finish(element.attribute("name") ?? ""));
    else if (element.name === "page") parts.push(slideBlocks(element, parts.length + 1, text));
    else if (parent.name === "text") parts.push(text.blocks(element));
    else return false;
    return true;
  });
  const isText = content.child("body")?.child("text");
  return [...parts.flat(), ...(isText ? margins(styles, text) : []), ...text.notes];
}
