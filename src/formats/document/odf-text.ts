// The paragraphs, lists, tables and frames of an OpenDocument file.
import type { MarkdownBlock, TextRun, TextStyle } from "../markdown-writer.ts";
import * as markdown from "../markdown-writer.ts";
import { mathmlText } from "../mathml.ts";
import type { XmlElement } from "../xml.ts";
import { type Package, resolvePart } from "./package.ts";
import { formatListNumber, ListCounters, styleChain } from "./structure.ts";

/**
 * These elements are skipped. `tracked-changes` holds deleted text, and the rest are templates, settings and
 * descriptions of shapes.
 */
const SKIPPED_ELEMENTS =
  /^(tracked-changes|forms|notes|number|title|desc|ruby-text|creator|date|binary-data|.*-(decls|source))$/;
const MAX_SPACES = 1000;

interface ListState {
  style: string | undefined;
  level: number;
  counters: ListCounters;
}

/** The run of spaces that a `text:s` element stands for. */
export function spacesOf(element: XmlElement): string {
  return " ".repeat(Math.min(MAX_SPACES, Number(element.attribute("c")) || 1));
}

/** The text of an OpenDocument file, in a page, a slide or a cell. */
export class OdfText {
  readonly notes: MarkdownBlock[] = [];
  readonly #styles = new Map<string | undefined, XmlElement>();
  readonly #listStyles = new Map<string | undefined, XmlElement>();
  readonly #lastCounters = new Map<string | undefined, ListCounters>();

  constructor(readonly files: Package) {}

  addStyles(styles: XmlElement | undefined): void {
    for (const style of styles?.all("style") ?? []) this.#styles.set(style.attribute("name"), style);
    for (const style of styles?.all("list-style") ?? []) this.#listStyles.set(style.attribute("name"), style);
  }

  inside(parent: XmlElement | undefined, list?: ListState): MarkdownBlock[] {
    return parent?.children().flatMap((child) => this.blocks(child, list)) ?? [];
  }

  blocks(element: XmlElement, list?: ListState): MarkdownBlock[] {
    const { name } = element;
    if (SKIPPED_ELEMENTS.test(name)) return [];
    if (name === "p" || name === "h") return this.#paragraph(element);
    if (name === "list") return this.#list(element, list);
    if (name === "table") return this.#table(element);
    if (name === "frame") return this.#frame(element);
    return this.inside(element);
  }

  #inheritanceChain(element: XmlElement): XmlElement[] {
    return styleChain(this.#styles, element.attribute("style-name"), (style) => style.attribute("parent-style-name"));
  }

  #paragraph(paragraph: XmlElement): MarkdownBlock[] {
    const runs: TextRun[] = [];
    const floating: MarkdownBlock[] = [];
    this.#collect(paragraph, {}, runs, floating);
    const names = [
      paragraph.attribute("style-name"),
      ...this.#inheritanceChain(paragraph).map((style) => style.attribute("name")),
    ];
    const styled = Number(/^Heading_20_(\d)$/.exec(names.find((name) => name?.startsWith("Heading_")) ?? "")?.[1]);
    const level = paragraph.name === "h" ? Number(paragraph.attribute("outline-level")) || 1 : styled;
    if (level || names.includes("Title")) return [...markdown.heading(level || 1, runs), ...floating];
    if (names.includes("Preformatted_20_Text")) return [{ text: markdown.plain(runs), type: "code" }, ...floating];
    const blocks = markdown.paragraph(markdown.inline(runs));
    return [...(names.includes("Quotations") ? markdown.quote(blocks) : blocks), ...floating];
  }

  #styleOf(span: XmlElement, outer: TextStyle): TextStyle {
    const properties = this.#inheritanceChain(span).map((style) => style.child("text-properties"));
    const setting = (name: string): string => properties.map((each) => each?.attribute(name)).find(Boolean) ?? "";
    return {
      ...outer,
      bold: outer.bold || /bold|[6-9]00/.test(setting("font-weight")),
      italic: outer.italic || setting("font-style") === "italic",
      strike: outer.strike || setting("text-line-through-style") === "solid",
      superscript: /^(super|[1-9])/.test(setting("text-position")),
      subscript: /^(sub|-)/.test(setting("text-position")),
    };
  }

  #collect(parent: XmlElement, marks: TextStyle, runs: TextRun[], floating: MarkdownBlock[]): void {
    for (const node of parent.nodes) {
      if (typeof node === "string") runs.push({ ...marks, text: node.replace(/[ \t\r\n]+/g, " ") });
      else if (node.name === "s") runs.push({ ...marks, text: spacesOf(node) });
      else if (node.name === "tab") runs.push({ ...marks, text: "\t" });
      else if (node.name === "line-break") runs.push({ text: "\n" });
      else if (node.name === "note" || node.name === "annotation") runs.push({ text: this.cite(node) });
      else if (node.name === "span") this.#collect(node, this.#styleOf(node, marks), runs, floating);
      else if (node.name === "a") {
        const href = node.attribute("href");
        this.#collect(node, { ...marks, link: href?.startsWith("#") ? undefined : href }, runs, floating);
      } else if (node.name === "frame" && this.#objectOf(node)?.name === "math") {
        runs.push({ text: mathmlText(this.#objectOf(node) as XmlElement) });
      } else if (/^(frame|custom-shape|g|rect|ellipse|p|list)$/.test(node.name)) {
        for (const block of this.blocks(node)) floating.push(block);
      } else if (!/^(number|page-number|ruby-text)$/.test(node.name)) this.#collect(node, marks, runs, floating);
    }
  }

  /** Saves a footnote or comment for the end of the document, and returns its reference mark. */
  cite(note: XmlElement): string {
    const text = markdown.cellText(this.inside(note.child("note-body") ?? note));
    const author = note.child("creator")?.text;
    const label = String(this.notes.length + 1);
    const lead = note.name === "annotation" ? `Comment${author ? ` by ${author}` : ""}: ` : "";
    this.notes.push(markdown.footnote(label, markdown.paragraph(lead + text)));
    return `[^${label}]`;
  }

  /** Loads an embedded equation or chart, which is a small document in its own folder. */
  #objectOf(frame: XmlElement): XmlElement | undefined {
    const folder = frame.child("object")?.attribute("href");
    return this.files.optionalXml(folder && resolvePart("", `${folder}/content.xml`));
  }

  #frame(frame: XmlElement): MarkdownBlock[] {
    const object = this.#objectOf(frame);
    if (object?.name === "math") return markdown.paragraph(mathmlText(object));
    const chart = object?.first("chart");
    const placeholder = chart ? "" : (this.#embeddedObject(frame) ?? this.#picture(frame));
    return [...markdown.paragraph(placeholder), ...this.inside(chart), ...this.inside(frame)];
  }

  /** An object is one file, or else a folder that holds another OpenDocument file's parts. */
  #embeddedObject(frame: XmlElement): string | undefined {
    const href = (frame.child("object") ?? frame.child("object-ole") ?? frame.child("plugin"))?.attribute("href");
    if (!href) return undefined;
    const names = [`${href}/content.xml`, href].map((name) => resolvePart("", name));
    return this.files.embeddedObject(names.find((name) => this.files.has(name)) ?? href);
  }

  #picture(frame: XmlElement): string {
    const href = frame.child("image")?.attribute("href");
    // The image of a table or a chart is only a preview, and is skipped.
    if (!href || frame.child("table") || frame.child("object")) return "";
    return markdown.picture((frame.child("desc") ?? frame.child("title"))?.text, this.files.picture(href));
  }

  #list(list: XmlElement, outer: ListState | undefined): MarkdownBlock[] {
    const style = list.attribute("style-name") ?? outer?.style;
    const continues = list.attribute("continue-numbering") === "true" || list.attribute("continue-list");
    const counters = outer?.counters ?? ((continues && this.#lastCounters.get(style)) || new ListCounters());
    this.#lastCounters.set(style, counters);
    const state = { style, level: outer ? outer.level + 1 : 0, counters };
    return list.children().flatMap((item) => {
      const [first, ...rest] = item.children().filter(({ name }) => /^(p|h|list|table)$/.test(name));
      if (first?.name !== "p" || item.name !== "list-item") return this.inside(item, state);
      const marker = this.#marker(item, state);
      const [lead, ...floating] = this.#paragraph(first);
      const entry = markdown.listItem(state.level, marker, lead?.text ?? "");
      return [...entry, ...floating, ...rest.flatMap((each) => this.blocks(each, state))];
    });
  }

  #marker(item: XmlElement, { style, level, counters }: ListState): string {
    const formats = this.#listStyles.get(style ?? "")?.children() ?? [];
    const format = formats.find((each) => Number(each.attribute("level")) === level + 1);
    const sample = format?.attribute("num-format");
    if (item.attribute("start-value")) counters.numbers[level] = Number(item.attribute("start-value")) - 1;
    const number = counters.next(level, Number(format?.attribute("start-value") ?? 1));
    if (!format || !sample) return "-";
    const above = counters.numbers.slice(
      Math.max(0, level + 1 - Number(format.attribute("display-levels") ?? 1)),
      level,
    );
    const label = [...above, formatListNumber(sample, number)].join(".");
    return `${format.attribute("num-prefix") ?? ""}${label}${format.attribute("num-suffix") ?? "."}`.trim();
  }

  #table(table: XmlElement): MarkdownBlock[] {
    const rows = table.all("table-row").map((row) =>
      row.children().flatMap((cell) => {
        const blocks = this.inside(cell);
        return markdown.expandSpan(blocks, cell.attribute("number-columns-repeated")).map(() => blocks);
      }),
    );
    return markdown.tableOfBlocks(rows);
  }
}
