// Reads RTF. It is a stream of control words and text in nested groups, so the reader keeps a stack of their states.

import { decodeCodePage } from "../code-pages.ts";
import type { ConvertedText } from "../format.ts";
import { damaged, type Job, readAll } from "../job.ts";
import type { MarkdownBlock, TextRun, TextStyle } from "../markdown-writer.ts";
import * as markdown from "../markdown-writer.ts";
import { headersAndFooters } from "./structure.ts";
import { isSymbolFont, linkOfField, mapSymbolFont, symbolOfField } from "./word-common.ts";

interface ParagraphFormat {
  heading?: number;
  inTable?: boolean;
  inList?: boolean;
  level?: number;
}

/** The state that a group inherits from its parent, and that its closing brace restores. */
interface GroupState {
  /** Missing in a group that is skipped. */
  flow: RtfFlow | undefined;
  unicodeFlow?: RtfFlow;
  table?: "fonttbl" | "stylesheet";
  marks: TextStyle & { hidden?: boolean; deleted?: boolean };
  format: ParagraphFormat;
  font?: number;
  style?: number;
  /** How many characters follow each `\u`, for readers that do not know it. */
  fallbackLength: number;
  field?: { link?: string; symbol?: string };
  /** Runs when this group closes. Nested groups do not inherit it. */
  onClose?: () => void;
}

const TOKEN = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n\0]+)/gs;
/** The code page for each `\fcharset` value. A font with any other value uses the document's code page. */
const CHARSET_PAGES: Record<number, number> = {
  77: 10000,
  128: 932,
  129: 949,
  134: 936,
  136: 950,
  161: 1253,
  162: 1254,
  163: 1258,
  177: 1255,
  178: 1256,
  186: 1257,
  204: 1251,
  222: 874,
  238: 1250,
};
const SKIPPED = new Set(
  `colortbl info pict objdata listtable listoverridetable revtbl filetbl nonshppict nonesttables shprslt sp pn xe tc txe
  ftnsep ftnsepc aftnsep aftnsepc mmathPict mlimLoc msubHide msupHide mdegHide mtype mgrow mjc`.split(/\s+/),
);
/** `\*` marks a group that a reader skips unless it knows it. These are the ones with text. */
const KNOWN_OPTIONAL = /^(fldinst|footnote|annotation|shpinst|listtext|pntext|nesttableprops|moMath|moMathPara)$/;
const CHARACTERS = new Map(
  Object.entries({
    line: "\n",
    tab: "\t",
    emdash: "—",
    endash: "–",
    emspace: " ",
    enspace: " ",
    bullet: "•",
    lquote: "‘",
    rquote: "’",
    ldblquote: "“",
    rdblquote: "”",
    "~": "\u00a0",
    _: "-",
    nestcell: "\t",
  }),
);
/** The text that opens each part of an equation when it is written on one line. */
const MATH_OPENERS = new Map(Object.entries({ mnum: "(", mden: "/(", msup: "^(", msub: "_(" }));
const TOGGLES = new Map(
  Object.entries({
    b: "bold",
    i: "italic",
    strike: "strike",
    super: "superscript",
    sub: "subscript",
    v: "hidden",
    deleted: "deleted",
  }),
);

/**
 * Collects one flow of RTF text, such as the body or a footnote, into blocks. RTF marks only the ends of paragraphs,
 * cells and rows.
 */
class RtfFlow {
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

class RtfReader {
  readonly #body = new RtfFlow();
  readonly #margins = { header: [] as string[], footer: [] as string[] };
  readonly #notes: MarkdownBlock[] = [];
  readonly #fontPages = new Map<number | undefined, number | undefined>();
  readonly #fontNames = new Map<number | undefined, string>();
  readonly #headingStyles = new Map<number | undefined, number>();
  readonly #outer: GroupState[] = [];
  #state: GroupState = { flow: this.#body, marks: {}, format: {}, fallbackLength: 1 };
  #page = 1252;
  #defaultFont: number | undefined;
  /** Bytes are buffered until a token of another type comes, since a two-byte character arrives as two tokens. */
  #bytes = "";
  #toSkip = 0;
  #optional = false;
  /** Whether the document's closing brace has come. */
  isClosed = false;

  read(source: string): void {
    const pattern = new RegExp(TOKEN);
    for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
      const [, word, digits, hex, symbol = "", brace, text] = match;
      if (word === "bin") pattern.lastIndex += Math.max(0, Number(digits ?? 0));
      else if (word) this.#word(word, digits === undefined ? undefined : Number(digits));
      else if (brace) this.#brace(brace);
      else if (hex) this.#addBytes(String.fromCharCode(Number.parseInt(hex, 16)));
      else if (text || "\\{}".includes(symbol)) this.#addBytes(text ?? symbol);
      else this.#word(symbol === "\n" || symbol === "\r" ? "par" : symbol, undefined);
    }
  }

  blocks(): MarkdownBlock[] {
    return [
      ...this.#body.finish(this.#state.format),
      ...headersAndFooters((kind) => this.#margins[kind]),
      ...this.#notes,
    ];
  }

  /** Each character is one byte, in the code page of the current font. */
  #addBytes(bytes: string): void {
    if (this.#state.flow && this.#outer.length > 0) this.#bytes += bytes.slice(this.#toSkip);
    this.#toSkip = Math.max(0, this.#toSkip - bytes.length);
  }

  #brace(brace: string): void {
    this.#flush();
    if (brace === "{") {
      this.#outer.push(this.#state);
      this.#state = { ...this.#state, onClose: undefined };
    } else if (this.#outer.length === 1) {
      // Some writers close the document too early, so what follows is still read.
      this.isClosed = true;
    } else {
      this.#state.onClose?.();
      this.#state = this.#outer.pop() ?? this.#state;
    }
  }

  #flush(): void {
    this.#toSkip = 0;
    if (this.#bytes === "") return;
    const { font = this.#defaultFont, table } = this.#state;
    const name = this.#fontNames.get(font);
    if (table === "fonttbl") this.#fontNames.set(font, name || this.#bytes.replace(/;.*/s, "").trim());
    else if (isSymbolFont(name)) this.#write(mapSymbolFont(name, this.#bytes));
    else if (!/[\x80-\xff]/.test(this.#bytes)) this.#write(this.#bytes);
    else this.#write(decodeCodePage(Buffer.from(this.#bytes, "latin1"), this.#fontPages.get(font) ?? this.#page));
    this.#bytes = "";
  }

  #write(text: string): void {
    const { flow, marks, field, table, style } = this.#state;
    if (table === "stylesheet") {
      const level = /^\s*(?:heading (\d)|title)\s*;/i.exec(text);
      if (level && style) this.#headingStyles.set(style, Number(level[1] ?? 1));
    } else if (!table && !marks.hidden && !marks.deleted && !field?.symbol) {
      flow?.runs.push({ ...marks, link: field?.link, text });
    }
  }

  /** Sends the rest of this group to a flow of its own. */
  #divert(onClose: (flow: RtfFlow) => void): void {
    const flow = new RtfFlow();
    const marks = { deleted: this.#state.marks.deleted };
    Object.assign(this.#state, { flow, marks, format: {}, field: undefined, onClose: () => onClose(flow) });
  }

  #word(word: string, value: number | undefined): void {
    this.#flush();
    const state = this.#state;
    const unknown = this.#optional && !KNOWN_OPTIONAL.test(word);
    this.#optional = word === "*";
    // `\upr` holds its text twice: in the code page, and then under `\ud` in Unicode.
    if (word === "upr") Object.assign(state, { flow: undefined, unicodeFlow: state.flow });
    else if (word === "ud") state.flow ??= state.unicodeFlow;
    else if (unknown || SKIPPED.has(word)) state.flow = undefined;
    if (!state.flow) return;
    if (word === "object") this.#write("[Embedded object]");
    const [character, toggle] = [CHARACTERS.get(word), TOGGLES.get(word)];
    if (character) this.#write(character);
    else if (toggle) state.marks = { ...state.marks, [toggle]: value !== 0 };
    else if (word === "u") {
      const text = String.fromCharCode(value ?? 0xfffd);
      this.#write(text >= "\uf000" ? mapSymbolFont(this.#fontNames.get(state.font), text) : text);
      this.#toSkip = state.fallbackLength;
    } else if (!this.#setting(word, value) && !state.table) this.#structure(word, state.flow);
  }

  #setting(word: string, value = 0): boolean {
    const state = this.#state;
    const format = (change: ParagraphFormat): void => {
      state.format = { ...state.format, ...change };
    };
    if (word === "fonttbl" || word === "stylesheet") state.table = word;
    else if (word === "ansicpg") this.#page = value;
    else if (word === "mac") this.#page = 10000;
    else if (word === "deff") this.#defaultFont = value;
    else if (word === "f") state.font = value;
    else if (word === "fcharset") this.#fontPages.set(state.font, CHARSET_PAGES[value]);
    else if (word === "cpg") this.#fontPages.set(state.font, value);
    else if (word === "uc") state.fallbackLength = value;
    else if (word === "plain") Object.assign(state, { marks: {}, font: undefined });
    else if (word === "nosupersub") state.marks = { ...state.marks, superscript: false, subscript: false };
    else if (word === "pard") state.format = {};
    else if (word === "intbl") format({ inTable: true });
    else if (word === "ls") format({ inList: value > 0 });
    else if (word === "ilvl") format({ level: value });
    else if (word === "outlinelevel") format({ heading: value < 9 ? value + 1 : undefined });
    else if (word === "s") {
      state.style = value;
      format({ heading: this.#headingStyles.get(value) });
    } else return false;
    return true;
  }

  #structure(word: string, flow: RtfFlow): void {
    const state = this.#state;
    const { field, format, marks } = state;
    if (word === "par" || word === "sect" || word === "page" || word === "nestrow") {
      if (!marks.deleted) flow.endParagraph(format);
    } else if (word === "cell") flow.endCell(format);
    else if (word === "row") flow.endRow();
    else if (word === "field") state.field = {};
    else if (MATH_OPENERS.has(word)) {
      this.#write(MATH_OPENERS.get(word) as string);
      state.onClose = () => this.#write(")");
    } else if (word === "fldinst") {
      this.#divert(({ runs }) => {
        const symbol = symbolOfField(markdown.plain(runs));
        if (symbol) flow.runs.push({ ...marks, text: symbol });
        Object.assign(field ?? {}, { link: linkOfField(markdown.plain(runs)), symbol });
      });
    } else if (word === "listtext" || word === "pntext") {
      this.#divert(({ runs }) => Object.assign(flow, { marker: markdown.plain(runs).trim() }));
    } else if (word === "footnote" || word === "annotation") {
      this.#divert((note) => {
        if (marks.deleted) return;
        const label = String(this.#notes.length + 1);
        const text = (word === "annotation" ? "Comment: " : "") + markdown.cellText(note.finish());
        flow.runs.push({ text: `[^${label}]` });
        this.#notes.push(markdown.footnote(label, markdown.paragraph(text)));
      });
    } else if (/^(header|footer)[lrf]?$/.test(word)) {
      const texts = this.#margins[word.startsWith("header") ? "header" : "footer"];
      this.#divert((margin) => void texts.push(markdown.cellText(margin.finish())));
    }
  }
}

export function convertRtf({ bytes, shown }: Job): ConvertedText {
  const source = readAll(bytes).toString("latin1");
  const reader = new RtfReader();
  reader.read(source);
  if (!reader.isClosed && !/\}[\s\0]*$/.test(source.slice(-1000))) {
    throw damaged(shown, "it ends before its closing brace", `Read ${shown}:raw to see what is there.`);
  }
  const notes = reader.isClosed ? [] : ["Its braces do not balance, so it may have been cut short."];
  if (/(?<!\\)\\(deleted|revised)\b/.test(source)) notes.push(markdown.HAS_TRACKED_CHANGES);
  return markdown.documentFromBlocks(reader.blocks(), notes);
}
