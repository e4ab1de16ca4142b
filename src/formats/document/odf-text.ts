import type { Block, Marks, Run } from "../markdown.ts";
import * as markdown from "../markdown.ts";
import { mathmlText } from "../mathml.ts";
import type { XmlElement } from "../xml.ts";
import { Counters, numberLike } from "./numbering.ts";
import { type Package, resolvePart } from "./package.ts";

/** Deleted text is kept in `tracked-changes`. The rest are templates, settings, and descriptions of shapes. */
const UNSEEN = /^(tracked-changes|forms|notes|number|title|desc|ruby-text|creator|date|binary-data|.*-(decls|source))$/;
const MOST_ANCESTORS = 16;
const MOST_SPACES = 200;

interface ListState {
  style: string | undefined;
  level: number;
  counters: Counters;
}

/** The text of an OpenDocument file, in a page, a slide or a cell. */
export class OdfText {
  readonly notes: Block[] = [];
  readonly #styles = new Map<string | undefined, XmlElement>();
  readonly #listStyles = new Map<string | undefined, XmlElement>();
  readonly #lastCounters = new Map<string | undefined, Counters>();

  constructor(readonly files: Package) {}

  addStyles(styles: XmlElement | undefined): void {
    for (const style of styles?.all("style") ?? []) this.#styles.set(style.attribute("name"), style);
    for (const style of styles?.all("list-style") ?? []) this.#listStyles.set(style.attribute("name"), style);
  }

  inside(parent: XmlElement | undefined, list?: ListState): Block[] {
    return parent?.children().flatMap((child) => this.blocks(child, list)) ?? [];
  }

  blocks(element: XmlElement, list?: ListState): Block[] {
    const { name } = element;
    if (UNSEEN.test(name)) return [];
    if (name === "p" || name === "h") return this.#paragraph(element);
    if (name === "list") return this.#list(element, list);
    if (name === "table") return this.#table(element);
    if (name === "frame") return this.#frame(element);
    return this.inside(element);
  }

  #lineage(element: XmlElement): XmlElement[] {
    const styles: XmlElement[] = [];
    let style = this.#styles.get(element.attribute("style-name") ?? "");
    for (
      ;
      style && styles.length < MOST_ANCESTORS;
      style = this.#styles.get(style.attribute("parent-style-name") ?? "")
    ) {
      styles.push(style);
    }
    return styles;
  }

  #paragraph(paragraph: XmlElement): Block[] {
    const runs: Run[] = [];
    const floating: Block[] = [];
    this.#collect(paragraph, {}, runs, floating);
    const names = [
      paragraph.attribute("style-name"),
      ...this.#lineage(paragraph).map((style) => style.attribute("name")),
    ];
    const styled = Number(/^Heading_20_(\d)$/.exec(names.find((name) => name?.startsWith("Heading_")) ?? "")?.[1]);
    const level = paragraph.name === "h" ? Number(paragraph.attribute("outline-level")) || 1 : styled;
    if (level || names.includes("Title")) return [...markdown.heading(level || 1, runs), ...floating];
    if (names.includes("Preformatted_20_Text")) return [{ text: markdown.plain(runs), type: "code" }, ...floating];
    const blocks = markdown.paragraph(markdown.inline(runs));
    return [...(names.includes("Quotations") ? markdown.quote(blocks) : blocks), ...floating];
  }

  #marksOf(span: XmlElement, outer: Marks): Marks {
    const properties = this.#lineage(span).map((style) => style.child("text-properties"));
    const setting = (name: string): string => properties.map((each) => each?.attribute(name)).find(Boolean) ?? "";
    return {
      ...outer,
      bold: outer.bold || /bold|[6-9]00/.test(setting("font-weight")),
      italic: outer.italic || setting("font-style") === "italic",
      strike: outer.strike || setting("text-line-through-style") === "solid",
      raised: /^(super|[1-9])/.test(setting("text-position")),
      lowered: /^(sub|-)/.test(setting("text-position")),
    };
  }

  #collect(parent: XmlElement, marks: Marks, runs: Run[], floating: Block[]): void {
    for (const node of parent.nodes) {
      if (typeof node === "string") runs.push({ ...marks, text: node.replace(/[ \t\r\n]+/g, " ") });
      else if (node.name === "s")
        runs.push({ ...marks, text: " ".repeat(Math.min(MOST_SPACES, Number(node.attribute("c")) || 1)) });
      else if (node.name === "tab") runs.push({ ...marks, text: "\t" });
      else if (node.name === "line-break") runs.push({ text: "\n" });
      else if (node.name === "note" || node.name === "annotation") runs.push({ text: this.cite(node) });
      else if (node.name === "span") this.#collect(node, this.#marksOf(node, marks), runs, floating);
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

  /** Files a footnote or comment for the end of the document, and gives its mark. */
  cite(note: XmlElement): string {
    const text = markdown.cellText(this.inside(note.child("note-body") ?? note));
    const author = note.child("creator")?.text;
    const label = String(this.notes.length + 1);
    const lead = note.name === "annotation" ? `Comment${author ? ` by ${author}` : ""}: ` : "";
    this.notes.push(markdown.footnote(label, markdown.paragraph(lead + text)));
    return `[^${label}]`;
  }

  /** An equation or a chart, which is a small document in a folder of its own. */
  #objectOf(frame: XmlElement): XmlElement | undefined {
    const folder = frame.child("object")?.attribute("href");
    return this.files.optionalXml(folder && resolvePart("", `${folder}/content.xml`));
  }

  #frame(frame: XmlElement): Block[] {
    const object = this.#objectOf(frame);
    if (object?.name === "math") return markdown.paragraph(mathmlText(object));
    return [...markdown.paragraph(this.#picture(frame)), ...this.inside(object?.first("chart")), ...this.inside(frame)];
  }

  #picture(frame: XmlElement): string {
    const href = frame.child("image")?.attribute("href");
    // Tables and charts come with a preview.
    if (!href || frame.child("table") || frame.child("object")) return "";
    return markdown.picture((frame.child("desc") ?? frame.child("title"))?.text, this.files.picture(href));
  }

  #list(list: XmlElement, outer: ListState | undefined): Block[] {
    const style = list.attribute("style-name") ?? outer?.style;
    const continues = list.attribute("continue-numbering") === "true" || list.attribute("continue-list");
    const counters = outer?.counters ?? ((continues && this.#lastCounters.get(style)) || new Counters());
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
    const label = [...above, numberLike(sample, number)].join(".");
    return `${format.attribute("num-prefix") ?? ""}${label}${format.attribute("num-suffix") ?? "."}`.trim();
  }

  #table(table: XmlElement): Block[] {
    const rows = table.all("table-row").map((row) =>
      row.children().flatMap((cell) => {
        const blocks = this.inside(cell);
        return markdown.spanned(blocks, cell.attribute("number-columns-repeated")).map(() => blocks);
      }),
    );
    return markdown.tableOfBlocks(rows);
  }
}
