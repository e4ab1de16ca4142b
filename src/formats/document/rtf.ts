// Reads RTF. It is a stream of control words and text in nested groups, so the reader keeps a stack of their states.
import type { ConvertedText } from "../format.ts";
import { damaged, type Job, readAll } from "../job.ts";
import {
  cellText,
  documentFromBlocks,
  footnote,
  HAS_TRACKED_CHANGES,
  type MarkdownBlock,
  paragraph,
  plain,
  type TextStyle,
} from "../markdown-writer.ts";
import { type ParagraphFormat, RtfFlow } from "./rtf-flow.ts";
import { CHARSET_PAGES, decodeBytes, type RtfToken, tokensOf } from "./rtf-tokens.ts";
import { headersAndFooters } from "./sections.ts";
import { isSymbolFont, linkOfField, mapSymbolFont, symbolOfField } from "./word-common.ts";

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

const SKIPPED = new Set(
  "colortbl info pict objdata listtable listoverridetable revtbl filetbl nonshppict nonesttables shprslt sp pn xe tc txe ftnsep ftnsepc aftnsep aftnsepc mmathPict mlimLoc msubHide msupHide mdegHide mtype mgrow mjc".split(
    " ",
  ),
);
/** `\*` marks a group that a reader skips unless it knows it. These are the ones with text. */
const KNOWN_OPTIONAL = new Set([
  "fldinst",
  "footnote",
  "annotation",
  "shpinst",
  "listtext",
  "pntext",
  "nesttableprops",
  "moMath",
  "moMathPara",
]);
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

  /** Returns whether the document's closing brace came. */
  read(tokens: Iterable<RtfToken>): boolean {
    let closed = false;
    for (const token of tokens) {
      if (token.type === "bytes") {
        if (this.#state.flow && this.#outer.length > 0) this.#bytes += token.bytes.slice(this.#toSkip);
        this.#toSkip = Math.max(0, this.#toSkip - token.bytes.length);
        continue;
      }
      this.#flush();
      this.#toSkip = 0;
      if (token.type === "word") this.#word(token.word, token.value);
      else if (token.type === "open") {
        this.#outer.push(this.#state);
        this.#state = { ...this.#state, onClose: undefined };
      } else if (this.#outer.length === 1) {
        // Some writers close the document too early, so what follows is still read.
        closed = true;
      } else {
        this.#state.onClose?.();
        this.#state = this.#outer.pop() ?? this.#state;
      }
    }
    return closed;
  }

  blocks(): MarkdownBlock[] {
    return [
      ...this.#body.finish(this.#state.format),
      ...headersAndFooters((kind) => this.#margins[kind]),
      ...this.#notes,
    ];
  }

  #flush(): void {
    if (this.#bytes === "") return;
    const { font = this.#defaultFont, table } = this.#state;
    const name = this.#fontNames.get(font);
    if (table === "fonttbl") this.#fontNames.set(font, name || this.#bytes.replace(/;.*/s, "").trim());
    else if (isSymbolFont(name)) this.#write(mapSymbolFont(name, this.#bytes));
    else this.#write(decodeBytes(this.#bytes, this.#fontPages.get(font) ?? this.#page));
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
    const state = this.#state;
    const unknown = this.#optional && !KNOWN_OPTIONAL.has(word);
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
        const symbol = symbolOfField(plain(runs));
        if (symbol) flow.runs.push({ ...marks, text: symbol });
        Object.assign(field ?? {}, { link: linkOfField(plain(runs)), symbol });
      });
    } else if (word === "listtext" || word === "pntext") {
      this.#divert(({ runs }) => Object.assign(flow, { marker: plain(runs).trim() }));
    } else if (word === "footnote" || word === "annotation") {
      this.#divert((note) => {
        if (marks.deleted) return;
        const label = String(this.#notes.length + 1);
        const text = (word === "annotation" ? "Comment: " : "") + cellText(note.finish());
        flow.runs.push({ text: `[^${label}]` });
        this.#notes.push(footnote(label, paragraph(text)));
      });
    } else if (/^(header|footer)[lrf]?$/.test(word)) {
      const texts = this.#margins[word.startsWith("header") ? "header" : "footer"];
      this.#divert((margin) => void texts.push(cellText(margin.finish())));
    }
  }
}

export function convertRtf({ bytes, shown }: Job): ConvertedText {
  const source = readAll(bytes).toString("latin1");
  const reader = new RtfReader();
  const closed = reader.read(tokensOf(source));
  if (!closed && !/\}[\s\0]*$/.test(source.slice(-1000))) {
    throw damaged(shown, "it ends before its closing brace", `Read ${shown}:raw to see what is there.`);
  }
  const notes = closed ? [] : ["Its braces do not balance, so it may have been cut short."];
  if (/(?<!\\)\\(deleted|revised)\b/.test(source)) notes.push(HAS_TRACKED_CHANGES);
  return documentFromBlocks(reader.blocks(), notes);
}
