// Reads a Word document: its body, and then its headers, footers, notes and comments.
import { htmlBlocks } from "../html-blocks.ts";
import type { MarkdownBlock, TextRun } from "../markdown-writer.ts";
import * as markdown from "../markdown-writer.ts";
import { ommlText } from "../mathml.ts";
import { parseHtml, type XmlElement } from "../xml.ts";
import { byAttribute, WordStyles } from "./docx-styles.ts";
import { chooseAlternative, graphicBlocks } from "./drawing.ts";
import { OfficePart, type Package } from "./package.ts";
import { headersAndFooters } from "./structure.ts";
import { linkOfField, mapSymbolFont } from "./word-common.ts";

type RunStyle = markdown.TextStyle & { font?: string };

/** Gives the label under which a footnote, endnote or comment will be listed. */
type Cite = (type: string, id: string) => string;

/** A paragraph's text, and the text boxes and charts that are anchored to it. */
interface ParagraphContent {
  runs: TextRun[];
  floating: MarkdownBlock[];
}

const SKIPPED_ELEMENTS = new Set(["del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr", "rt"]);
const CHARACTERS: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
const NOTE_PREFIXES: Record<string, string> = { footnote: "", endnote: "e", comment: "c" };
const TRACKED_CHANGES = new Set(["ins", "del", "moveFrom", "moveTo"]);

function importedBlocks(files: Package, name: string | undefined): MarkdownBlock[] {
  if (name && /\.x?html?$/i.test(name) && files.has(name)) return htmlBlocks(parseHtml(files.bytes(name)));
  return markdown.paragraph(files.embeddedObject(name));
}

/** A character of a symbol font, or an emoji. */
function symbolCharacter(symbol: XmlElement): string {
  const code = Number.parseInt(symbol.attribute("char") ?? "", 16);
  return code <= 0x10ffff ? mapSymbolFont(symbol.attribute("font"), String.fromCodePoint(Math.abs(code))) : "";
}

/** Returns the state of a form's checkbox or drop-down list, which is not stored as text. */
function formChoice(form: XmlElement | undefined): string {
  const [box, list] = [form?.child("checkBox"), form?.child("ddList")];
  if (box) return isSet(box.child("checked") ?? box.child("default")) ? "☒" : "☐";
  const chosen = Number(list?.value("result") ?? list?.value("default") ?? 0);
  return list?.children("listEntry")[chosen]?.attribute("val") ?? "";
}

function isSet(toggle: XmlElement | undefined): boolean {
  return !!toggle && !/^(0|false|off)$/.test(toggle.attribute("val") ?? "");
}

/** A story is Word's term for one flow of text: the body, a header, or the notes. */
class Story {
  /** The stack of open fields. Fields can nest, and can span paragraphs. */
  readonly #fields: { instruction: string; inResult: boolean }[] = [];

  constructor(
    readonly part: OfficePart,
    readonly styles: WordStyles,
    readonly cite: Cite,
  ) {}

  blocks(element: XmlElement | undefined): MarkdownBlock[] {
    if (!element || SKIPPED_ELEMENTS.has(element.name)) return [];
    if (element.name === "p") return this.#paragraph(element);
    if (element.name === "tbl") return this.#table(element);
    if (element.name === "AlternateContent") return this.blocks(chooseAlternative(element));
    if (element.name === "altChunk") return importedBlocks(this.part.files, this.part.target(element.prefixed("id")));
    return element.children().flatMap((child) => this.blocks(child));
  }

  #table(table: XmlElement): MarkdownBlock[] {
    const rows = table.all("tr").filter((row) => !row.child("trPr")?.child("del"));
    return markdown.tableOfBlocks(
      rows.map((row) => [
        ...markdown.expandSpan([], `${Number(row.child("trPr")?.value("gridBefore") ?? 0) + 1}`).slice(1),
        ...row
          .all("tc")
          .flatMap((cell) => markdown.expandSpan(this.blocks(cell), cell.child("tcPr")?.value("gridSpan"))),
      ]),
    );
  }

  #paragraph(paragraph: XmlElement): MarkdownBlock[] {
    const found: ParagraphContent = { runs: [], floating: [] };
    this.#collect(paragraph, {}, found);
    // A field whose closing marks were lost must not hide the rest of the document.
    for (const field of this.#fields) field.inResult = true;
    const { runs, floating } = found;
    const properties = paragraph.child("pPr");
    // A deleted list item takes no number.
    if (runs.length === 0 && properties?.child("rPr")?.child("del")) return floating;
    const { heading, list, quote, code } = this.styles.roleOf(properties);
    if (heading && markdown.plain(runs).trim()) {
      const number = list && list.marker !== "-" ? `${list.marker} ` : "";
      return [...markdown.heading(heading, [{ text: number }, ...runs]), ...floating];
    }
    if (code) return [{ text: markdown.plain(runs), type: "code" }, ...floating];
    const text = markdown.inline(runs);
    const blocks = list ? markdown.listItem(list.level, list.marker, text) : markdown.paragraph(text);
    return [...(quote ? markdown.quote(blocks) : blocks), ...floating];
  }

  /** Returns a run's style, or undefined if the run is hidden. */
  #styleOf(own: XmlElement | undefined, outer: RunStyle): RunStyle | undefined {
    if (!own) return outer;
    const styles = this.styles.inheritanceChain(own.value("rStyle"));
    const properties = [own, ...styles.map((style) => style.child("rPr"))];
    const isOn = (name: string): boolean => isSet(properties.find((each) => each?.child(name))?.child(name));
    if (isOn("vanish")) return undefined;
    const code = /verbatim|code/i.test(styles[0]?.value("name") ?? "");
    return {
      link: outer.link,
      font: own.child("rFonts")?.attribute("ascii"),
      bold: isOn("b"),
      italic: isOn("i"),
      strike: isOn("strike") || isOn("dstrike"),
      superscript: own.value("vertAlign") === "superscript",
      subscript: own.value("vertAlign") === "subscript",
      code,
    };
  }

  #collect(parent: XmlElement | undefined, marks: RunStyle | undefined, found: ParagraphContent): void {
    if (!marks) return;
    for (const element of parent?.children() ?? []) {
      if (!SKIPPED_ELEMENTS.has(element.name)) this.#visit(element, marks, found);
    }
  }

  #write(text: string, marks: RunStyle, { runs }: ParagraphContent): void {
    if (this.#fields.some(({ inResult }) => !inResult)) return;
    const link = marks.link ?? this.#fields.map(({ instruction }) => linkOfField(instruction)).find(Boolean);
    runs.push({ ...marks, link, text });
  }

  #visit(element: XmlElement, marks: RunStyle, found: ParagraphContent): void {
    const { name } = element;
    const field = this.#fields.at(-1);
    switch (name) {
      case "t":
        return this.#write(mapSymbolFont(marks.font, element.text), marks, found);
      case "sym":
      case "symEx":
        return this.#write(symbolCharacter(element), marks, found);
      case "r":
        return this.#collect(element, this.#styleOf(element.child("rPr"), marks), found);
      case "hyperlink":
        return this.#collect(element, { ...marks, link: this.part.target(element.prefixed("id")) }, found);
      case "fldSimple":
        return this.#collect(element, { ...marks, link: linkOfField(element.attribute("instr") ?? "") }, found);
      case "AlternateContent":
        return this.#collect(chooseAlternative(element), marks, found);
      case "fldChar":
        if (element.child("ffData")) this.#write(formChoice(element.child("ffData")), marks, found);
        return this.#stepField(element);
      case "instrText":
        if (field) field.instruction += element.text;
        return;
      case "footnoteReference":
      case "endnoteReference":
      case "commentReference":
        return this.#write(`[^${this.cite(name.replace("Reference", ""), element.attribute("id") ?? "")}]`, {}, found);
      case "oMath":
        return this.#write(ommlText(element), {}, found);
      case "OLEObject":
      case "objectEmbed":
      case "objectLink":
        return this.#write(this.part.files.embeddedObject(this.part.target(element.prefixed("id"))), {}, found);
      case "txbxContent":
        found.floating = found.floating.concat(this.blocks(element));
        return;
      case "graphicData":
        found.floating = found.floating.concat(graphicBlocks(element, this.part));
        return this.#collect(element, marks, found);
      case "inline":
      case "anchor":
      case "shape":
        this.#write(this.#picture(element), { link: marks.link }, found);
        return this.#collect(element, marks, found);
      default:
        if (CHARACTERS[name]) return this.#write(CHARACTERS[name], marks, found);
        return this.#collect(element, marks, found);
    }
  }

  #stepField(mark: XmlElement): void {
    const [type, field] = [mark.attribute("fldCharType"), this.#fields.at(-1)];
    if (type === "begin") this.#fields.push({ instruction: "", inResult: false });
    else if (type === "end") this.#fields.pop();
    else if (field) field.inResult = true;
  }

  #picture(drawing: XmlElement): string {
    const id = drawing.first("blip")?.attribute("embed") ?? drawing.child("imagedata")?.prefixed("id");
    if (!id || drawing.first("txbxContent")) return "";
    const description = drawing.child("docPr")?.attribute("descr") ?? drawing.attribute("alt");
    return markdown.picture(description, this.part.files.picture(this.part.target(id)));
  }
}

export function readDocx(main: OfficePart): MarkdownBlock[] {
  const { files } = main;
  files.requireRoomFor([main.name]);
  const styles = new WordStyles(main);
  /**
   * Maps each note's type and id to its label. Notes are numbered in the order of their references, and unreferenced
   * notes are omitted.
   */
  const cited = new Map(Object.keys(NOTE_PREFIXES).map((type) => [type, new Map<string, string>()]));
  const cite: Cite = (type, id) => {
    const labels = cited.get(type) as Map<string, string>;
    return labels.getOrInsert(id, `${NOTE_PREFIXES[type]}${labels.size + 1}`);
  };
  const storyOf = (name: string): Story => new Story(new OfficePart(files, name), styles, cite);

  const body = new Story(main, styles, cite);
  const blocks: MarkdownBlock[] = [];
  const root = files.xml(main.name, (element, parent) => {
    files.hasTrackedChanges ||= TRACKED_CHANGES.has(element.name);
    if (parent.name !== "body") return false;
    for (const block of body.blocks(element)) blocks.push(block);
    return true;
  });
  if (!root.child("body")) throw new Error(`${main.name} has no body`);

  const margins = headersAndFooters((kind) =>
    main.related(kind).map((name) => markdown.cellText(storyOf(name).blocks(files.xml(name)))),
  );

  const notes = [...cited].flatMap(([type, labels]) => {
    if (labels.size === 0) return [];
    const name = main.companion(`${type}s`);
    const story = storyOf(name);
    const byId = byAttribute(files.optionalXml(name)?.children(type), "id");
    return [...labels].map(([id, label]) => {
      const author = byId.get(id)?.attribute("author");
      const text = markdown.cellText(story.blocks(byId.get(id)));
      return markdown.footnote(label, markdown.paragraph(author ? `Comment by ${author}: ${text}` : text));
    });
  });
  return [...blocks, ...margins, ...notes];
}
