// Reads the sheets of an OpenDocument spreadsheet.
import { LIMITS } from "../../limits.ts";
import { tooLarge } from "../job.ts";
import { cellText, type MarkdownBlock } from "../markdown-writer.ts";
import type { XmlElement, XmlNode } from "../xml.ts";
import { type OdfText, spacesOf } from "./odf-text.ts";
import { MAX_COLUMNS, Sheet } from "./sheet.ts";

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
export class SheetReader {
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
    const [rows = 1, columns = 1] = ["rows", "columns"].map(
      (side) => Number(cell.attributes[`table:number-${side}-spanned`]) || 1,
    );
    if (rows * columns === 1) return;
    this.#sheet.merge({ top: this.#number, left, bottom: this.#number + rows - 1, right: left + columns - 1 });
  }

  finish(name: string): MarkdownBlock[] {
    const { takeSheet } = this.text.files.job;
    takeSheet?.(name, this.#sheet);
    const blocks = takeSheet ? [] : this.#sheet.blocks(name);
    this.#sheet = new Sheet();
    this.#number = 1;
    return blocks;
  }
}
