// Reads OpenDocument text, spreadsheets and presentations, which share most of their elements.
import { LIMITS } from "../../limits.ts";
import { passwordProtected, tooLarge } from "../job.ts";
import { cellText, type MarkdownBlock } from "../markdown-writer.ts";
import type { XmlElement, XmlNode } from "../xml.ts";
import { OdfText, spacesOf } from "./odf-text.ts";
import type { Package } from "./package.ts";
import { MAX_COLUMNS, Sheet } from "./sheet.ts";
import { headersAndFooters, slideHeading, speakerNotes } from "./structure.ts";

function exactValue(cell: XmlElement): string | undefined {
  const { "office:value-type": type, "office:currency": currency } = cell.attributes;
  if (type === "date") return cell.attribute("date-value");
  if (type === "currency" && currency) return `${cell.attribute("value")} ${currency}`;
  return type === "float" ? cell.attribute("value") : undefined;
}

function cellValue(cell: XmlElement, text: OdfText): string {
  const shown = exactValue(cell) ?? cellText(cell.children("p").flatMap((each) => text.blocks(each)));
  const comments = cell.children("annotation").map((comment) => text.cite(comment));
  return shown + comments.join("");
}

/** A cell's value for a query: with no markup or comments, and not as the sheet's language displays it. */
function storedValue(cell: XmlElement): string {
  const plain = (node: XmlNode): string => {
    if (typeof node === "string") return node;
    return node.name === "s" ? spacesOf(node) : node.nodes.map(plain).join("");
  };
  const stored = exactValue(cell) ?? cell.attribute("value") ?? cell.attribute("boolean-value");
  return stored ?? cell.children("p").map(plain).join("\n");
}

/** Collects the rows of each sheet in turn. One row or cell element may have a repeat count. */
class SheetReader {
  #sheet = new Sheet();
  #number = 1;
  #characters = 0;

  constructor(readonly text: OdfText) {}

  addRow(row: XmlElement): void {
    const cells: [column: number, value: string][] = [];
    let column = 0;
    for (const cell of row.children()) {
      const value = this.text.files.job.takeSheet ? storedValue(cell) : cellValue(cell, this.text);
      const end = Math.min(MAX_COLUMNS, column + (Number(cell.attribute("number-columns-repeated")) || 1));
      this.#addMerge(cell, column);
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

  #addMerge(cell: XmlElement, left: number): void {
    const rows = Number(cell.attributes["table:number-rows-spanned"]) || 1;
    const columns = Number(cell.attributes["table:number-columns-spanned"]) || 1;
    if (rows * columns === 1) return;
    this.#sheet.merge({ top: this.#number, left, bottom: this.#number + rows - 1, right: left + columns - 1 });
  }

  finish(name: string): MarkdownBlock[] {
    const blocks = this.#sheet.finish(this.text.files.job, name);
    this.#sheet = new Sheet();
    this.#number = 1;
    return blocks;
  }
}

function odfSlideBlocks(page: XmlElement, number: number, text: OdfText): MarkdownBlock[] {
  const title = page.children("frame").find((frame) => frame.attribute("class") === "title");
  const name = cellText(text.inside(title));
  const shapes = page.children().filter((shape) => shape !== title && shape.attribute("class") !== "page-number");
  const notes = text.inside(page.child("notes"));
  return [...slideHeading(number, name), ...shapes.flatMap((shape) => text.blocks(shape)), ...speakerNotes(notes)];
}

export function readOdf(files: Package): MarkdownBlock[] {
  if (files.optionalXml("META-INF/manifest.xml")?.first("encryption-data")) throw passwordProtected(files.job.shown);
  const isSpreadsheet = files.has("mimetype") && files.bytes("mimetype").includes("spreadsheet");
  const text = new OdfText(files);
  const sheets = new SheetReader(text);
  const styles = files.optionalXml("styles.xml");
  text.addStyles(styles?.child("styles"));
  const parts: MarkdownBlock[][] = [];
  const content = files.xml("content.xml", (element, parent) => {
    files.hasTrackedChanges ||= element.name === "changed-region";
    if (element.name === "automatic-styles") text.addStyles(element);
    else if (isSpreadsheet && element.name === "table-row") sheets.addRow(element);
    else if (parent.name === "spreadsheet" && element.name === "table")
      parts.push(sheets.finish(element.attribute("name") ?? ""));
    else if (element.name === "page") parts.push(odfSlideBlocks(element, parts.length + 1, text));
    else if (parent.name === "text") parts.push(text.blocks(element));
    else return false;
    return true;
  });
  const pageStyles = content.child("body")?.child("text") && styles?.child("master-styles");
  const margins = headersAndFooters((kind) => pageStyles?.all(kind).map((each) => cellText(text.inside(each))) ?? []);
  return [...parts.flat(), ...margins, ...text.notes];
}
