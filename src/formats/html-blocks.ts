// Converts the HTML of pages, emails, EPUB books and notebook outputs to Markdown blocks.

import type { MarkdownBlock, TextRun, TextStyle } from "./markdown-writer.ts";
import * as markdown from "./markdown-writer.ts";
import { mathmlText } from "./mathml.ts";
import type { XmlElement, XmlNode } from "./xml.ts";

/** Gives the path to show for an image's `src`. */
type LocateImage = (source: string) => string | undefined;

const SKIPPED_ELEMENTS = new Set(["head", "title", "script", "style", "template", "rp"]);
const BLOCKS = new Set(
  "address article aside body caption center dd details div dl dt figcaption figure footer header hgroup html legend li main nav p section summary".split(
    " ",
  ),
);
const MARKS: Record<string, TextStyle> = {
  b: { bold: true },
  strong: { bold: true },
  i: { italic: true },
  em: { italic: true },
  s: { strike: true },
  strike: { strike: true },
  del: { strike: true },
  sup: { superscript: true },
  sub: { subscript: true },
  code: { code: true },
  kbd: { code: true },
};

function preformatted(node: XmlNode): string {
  if (typeof node === "string") return node;
  return node.name === "br" ? "\n" : node.nodes.map(preformatted).join("");
}

class HtmlWriter {
  readonly #blocks: MarkdownBlock[] = [];
  #runs: TextRun[] = [];

  constructor(readonly locateImage: LocateImage) {}

  write(nodes: XmlNode[], marks: TextStyle): MarkdownBlock[] {
    for (const node of nodes) this.#visit(node, marks);
    this.#endParagraph();
    return this.#blocks;
  }

  #inside(element: XmlElement, marks: TextStyle = {}): MarkdownBlock[] {
    return new HtmlWriter(this.locateImage).write(element.nodes, marks);
  }

  #endParagraph(): void {
    const text = markdown
      .inline(this.#runs)
      .replace(/ +/g, " ")
      .replace(/ ?\n ?/g, "\n");
    this.#blocks.push(...markdown.paragraph(text));
    this.#runs = [];
  }

  #visit(node: XmlNode, marks: TextStyle): void {
    if (typeof node === "string") return void this.#runs.push({ ...marks, text: node.replace(/[ \t\r\n]+/g, " ") });
    const { name } = node;
    if (SKIPPED_ELEMENTS.has(name)) return;
    const blocks = this.#asBlocks(node, marks);
    if (blocks) {
      this.#endParagraph();
      for (const block of blocks) this.#blocks.push(block);
    } else if (name === "br") this.#runs.push({ text: "\n" });
    else if (name === "math") this.#runs.push({ text: mathmlText(node) });
    else if (name === "input" && node.attribute("type") === "checkbox")
      this.#runs.push({ text: node.attribute("checked") === undefined ? "☐" : "☒" });
    else if (name === "rt") this.#runs.push({ text: `(${node.text})` });
    else if (name === "img" || name === "image") {
      const source = node.attribute("src") ?? node.attribute("href") ?? "";
      this.#runs.push({ text: markdown.picture(node.attribute("alt"), this.locateImage(source)) });
    } else {
      const href = name === "a" ? node.attribute("href") : undefined;
      const link = href && /^(https?|mailto):/i.test(href) ? href : marks.link;
      const superscript = marks.superscript || /noteref/.test(node.attribute("type") ?? "");
      const strike = marks.strike || !!node.attribute("style")?.includes("line-through");
      const inner = { ...marks, link, superscript, strike, ...MARKS[name] };
      for (const child of node.nodes) this.#visit(child, inner);
    }
  }

  /** Converts a block element. Returns undefined for an inline one. */
  #asBlocks(element: XmlElement, marks: TextStyle): MarkdownBlock[] | undefined {
    const { name } = element;
    if (/^h[1-6]$/.test(name)) {
      return markdown.heading(Number(name[1]), [{ text: markdown.cellText(this.#inside(element)) }]);
    }
    if (name === "ul" || name === "ol") return this.#list(element);
    if (name === "table") return this.#table(element);
    if (name === "blockquote") return markdown.quote(this.#inside(element));
    if (name === "pre")
      return [
        {
          text: preformatted(element)
            .replace(/^\r?\n/, "")
            .trimEnd(),
          type: "code",
        },
      ];
    if (name === "hr") return [{ text: "---" }];
    return BLOCKS.has(name) ? this.#inside(element, marks) : undefined;
  }

  #list(list: XmlElement): MarkdownBlock[] {
    let number = Number(list.attribute("start")) || 1;
    return list.children().flatMap((item) => {
      if (item.name !== "li") return new HtmlWriter(this.locateImage).write([item], {});
      const text = markdown.joinBlocks(this.#inside(item)).replace(/\n\n(?=- |\d+\. )/g, "\n");
      return markdown.listItem(0, list.name === "ol" ? `${number++}.` : "-", text);
    });
  }

  #table(table: XmlElement): MarkdownBlock[] {
    // Emails are laid out with tables inside tables, which hold no data.
    if (table.attribute("role") === "presentation" || table.first("table")) {
      return table.all("tr").flatMap((row) => row.children().flatMap((cell) => this.#inside(cell)));
    }
    const rows: MarkdownBlock[][][] = [];
    /** For each column, the last row that an earlier cell's `rowspan` covers. */
    const coveredTo: number[] = [];
    for (const [index, row] of table.all("tr").entries()) {
      const cells: MarkdownBlock[][] = [];
      for (const cell of row.children()) {
        while ((coveredTo[cells.length] ?? -1) >= index) cells.push([]);
        for (const part of markdown.expandSpan(this.#inside(cell), cell.attribute("colspan"))) {
          coveredTo[cells.push(part) - 1] = index + (Number(cell.attribute("rowspan")) || 1) - 1;
        }
      }
      rows.push(cells);
    }
    const captions = table.children("caption").flatMap((caption) => this.#inside(caption));
    return [...captions, ...markdown.tableOfBlocks(rows)];
  }
}

export function htmlBlocks(root: XmlElement, locateImage: LocateImage = () => undefined): MarkdownBlock[] {
  return new HtmlWriter(locateImage).write(root.nodes, {});
}
