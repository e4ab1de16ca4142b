import type { MarkdownBlock, TextRun } from "../markdown-writer.ts";
import * as markdown from "../markdown-writer.ts";

export interface ParagraphFormat {
  heading?: number;
  inTable?: boolean;
  inList?: boolean;
  level?: number;
}

/**
 * Collects one flow of RTF text, such as the body or a footnote, into blocks. RTF marks only the ends of paragraphs,
 * cells and rows.
 */
export class RtfFlow {
  runs: TextRun[] = [];
  /** The bullet or number that the writer rendered for this paragraph. */
  marker: string | undefined;
  #blocks: MarkdownBlock[] = [];
  #cell: MarkdownBlock[] = [];
  #row: MarkdownBlock[][] = [];
  #rows: MarkdownBlock[][][] = [];

  endParagraph(format: ParagraphFormat): void {
    const blocks = this.#takeParagraph(format);
    if (format.inTable) this.#cell.push(...blocks);
    else {
      this.#endTable();
      this.#blocks.push(...blocks);
    }
  }

  endCell(format: ParagraphFormat): void {
    this.#row.push([...this.#cell, ...this.#takeParagraph(format)]);
    this.#cell = [];
  }

  endRow(): void {
    if (this.#cell.length > 0) this.#row.push(this.#cell);
    if (this.#row.length > 0) this.#rows.push(this.#row);
    this.#cell = [];
    this.#row = [];
  }

  finish(format: ParagraphFormat = {}): MarkdownBlock[] {
    this.endParagraph({ ...format, inTable: false });
    return this.#blocks;
  }

  #endTable(): void {
    this.endRow();
    for (const block of markdown.tableOfBlocks(this.#rows)) this.#blocks.push(block);
    this.#rows = [];
  }

  #takeParagraph({ heading, inList, level = 0 }: ParagraphFormat): MarkdownBlock[] {
    const { runs, marker } = this;
    this.runs = [];
    this.marker = undefined;
    if (markdown.plain(runs).trim() === "") return [];
    // A bullet may be a letter of a symbol font, such as "o", so a letter counts as numbering only with "." or ")"
    // after it.
    const number = marker && /\d|\p{L}[.)]/u.test(marker) ? marker : undefined;
    if (heading) return markdown.heading(heading, [{ text: `${number ?? ""} ` }, ...runs]);
    const text = markdown.inline(runs);
    // Simple editors write a list item as a literal bullet and a tab.
    const typed = /^[•·–]\t/.test(text);
    if (typed) return markdown.listItem(0, "-", text.slice(2));
    return marker || inList ? markdown.listItem(Math.max(0, level), number ?? "-", text) : markdown.paragraph(text);
  }
}
