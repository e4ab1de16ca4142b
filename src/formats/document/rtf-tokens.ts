// Splits RTF into tokens, and decodes its code pages.
import { decodeCodePage } from "../code-pages.ts";

export type RtfToken =
  | { type: "open" | "close" }
  | { type: "word"; word: string; value: number | undefined }
  /** Each character is one byte, in the code page of the current font. */
  | { type: "bytes"; bytes: string };

const TOKEN = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n\0]+)/gs;

export function* tokensOf(source: string): Generator<RtfToken> {
  const pattern = new RegExp(TOKEN);
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    const [, word, digits, hex, symbol, brace, text] = match;
    if (word === "bin") pattern.lastIndex += Math.max(0, Number(digits ?? 0));
    else if (word) yield { type: "word", word, value: digits === undefined ? undefined : Number(digits) };
    else if (brace) yield { type: brace === "{" ? "open" : "close" };
    else if (symbol && !"\\{}".includes(symbol)) {
      yield { type: "word", word: symbol === "\n" || symbol === "\r" ? "par" : symbol, value: undefined };
    } else yield { type: "bytes", bytes: hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (symbol ?? text ?? "") };
  }
}

/** The code page for each `\fcharset` value. A font with any other value uses the document's code page. */
export const CHARSET_PAGES: Record<number, number> = {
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

export function decodeBytes(bytes: string, page: number): string {
  return /[\x80-\xff]/.test(bytes) ? decodeCodePage(Buffer.from(bytes, "latin1"), page) : bytes;
}
