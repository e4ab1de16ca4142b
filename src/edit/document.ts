import { ToolError } from "../errors.ts";
import type { Pace } from "../pace.ts";
import type { Codec } from "../text/encoding.ts";
import { LineMap, partitionPoint, type Span } from "../text/line-map.ts";
import { countNewlines } from "../text/newlines.ts";
import { type Ending, endingsIn, indicesOfEndings, withEndings } from "./line-endings.ts";
import { TextSearch } from "./text-search.ts";

export type { Span };

/** Up to this many lines, one pass over them is too short to need pacing. */
const FEW_LINES = 500_000;

/** How text with line breaks is searched. Where the endings are mixed, that is in a copy with each CRLF turned into LF. */
type Endings = { only: Ending } | { search: TextSearch; crlfs: Uint32Array };

async function endingsForSearch(text: string, pace: Pace): Promise<Endings> {
  const only = await endingsIn(text, pace);
  if (only !== "mixed") return { only };
  return {
    search: new TextSearch(await withEndings(text, "\n", pace)),
    crlfs: await indicesOfEndings(text, "\r\n", pace),
  };
}

function* indicesOf(text: TextSearch, needle: string, from: number, step: number): Generator<number> {
  for (let at = text.indexOf(needle, from); at >= 0; at = text.indexOf(needle, at + step)) yield at;
}

/**
 * A file's bytes decoded as text, in which edits are planned. Only the changed spans are ever encoded again. `text`
 * keeps the BOM, if there is one, so that its indices map straight to bytes.
 */
export class TextDocument extends LineMap {
  readonly #search = new TextSearch(this.text);
  #endings: Endings = { only: "\n" };

  private constructor(
    readonly bytes: Buffer,
    readonly codec: Codec,
  ) {
    super(codec.decode(bytes), codec.bomLength > 0 ? 1 : 0);
  }

  static async of(bytes: Buffer, codec: Codec, pace: Pace): Promise<TextDocument> {
    const document = new TextDocument(bytes, codec);
    const { text } = document;
    await pace(0, text.length);
    document.#endings = await endingsForSearch(text, pace);
    if (text.length > FEW_LINES && countNewlines(bytes, codec) > FEW_LINES)
      document.newlineCache = await indicesOfEndings(text, "\n", pace);
    return document;
  }

  /** Whether the bytes are not valid UTF-8 and the caller gave no `encoding` for them. */
  get hasUnknownEncoding(): boolean {
    return this.codec.isAssumedWrongly(this.bytes);
  }

  /** The text to give a parser, without its BOM. Bytes that are read wrongly can hide a quote, and so much of the code. */
  sourceCode(): string {
    if (this.codec.isValid(this.bytes)) return this.text.slice(this.start);
    const message = `The file is not valid ${this.codec.name}, so it cannot be parsed. Pass its encoding, such as "windows-1252" or "shift_jis".`;
    throw new ToolError("encoding", message);
  }

  /** Yields each occurrence of `needle`. A line break in `needle` matches either LF or CRLF. */
  *find(needle: string, { overlapping, from = this.start }: { overlapping: boolean; from?: number }): Generator<Span> {
    const endings = needle.includes("\n") ? this.#endings : ({ only: "\n" } as const);
    if ("only" in endings) {
      const exact = endings.only === "\n" ? needle.replaceAll("\r\n", "\n") : needle.replace(/\r?\n/g, "\r\n");
      for (const start of indicesOf(this.#search, exact, from, overlapping ? 1 : exact.length)) {
        yield { start, end: start + exact.length };
      }
      return;
    }
    const { search, crlfs } = endings;
    const original = (index: number): number => index + partitionPoint(crlfs, (at, earlier) => at - earlier < index);
    // A final CR may be the first half of a CRLF, which is gone from the text being searched.
    const finalReturn = needle.endsWith("\r");
    const sought = (finalReturn ? needle.slice(0, -1) : needle).replaceAll("\r\n", "\n");
    const first = from - partitionPoint(crlfs, (at) => at < from);
    for (const at of indicesOf(search, sought, first, overlapping ? 1 : sought.length)) {
      const end = original(at + sought.length);
      if (!finalReturn || this.text[end] === "\r") yield { start: original(at), end: end + Number(finalReturn) };
    }
  }

  /** Yields the number of each line, from `first` on, in which an occurrence of `needle` starts. */
  *linesWith(needle: string, first = 1): Generator<number> {
    for (let line = first; line <= this.lineCount; line++) {
      const [span] = this.find(needle, { overlapping: false, from: this.startOfLine(line) });
      if (!span) return;
      line = this.lineAt(span.start);
      yield line;
    }
  }
}
