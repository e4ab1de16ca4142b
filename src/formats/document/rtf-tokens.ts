// RTF's syntax, and its code pages.

export type Token =
  | { type: "open" | "close" }
  | { type: "word"; word: string; value: number | undefined }
  /** One character a byte, in the code page of the current font. */
  | { type: "bytes"; bytes: string };

const TOKEN = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\r\n\0]+)/gs;

export function* tokensOf(source: string): Generator<Token> {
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

/** By a font's `\fcharset`. The others use the document's code page. */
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

const LABELS: Record<number, string> = {
  866: "ibm866",
  874: "windows-874",
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  10000: "macintosh",
  10007: "x-mac-cyrillic",
  65001: "utf-8",
};
const decoders = new Map<number, TextDecoder>();

export function decodeBytes(bytes: string, page: number): string {
  if (!/[\x80-\xff]/.test(bytes)) return bytes;
  const label = LABELS[page] ?? `windows-${page >= 1250 && page <= 1258 ? page : 1252}`;
  const decoder = decoders.get(page) ?? new TextDecoder(label);
  decoders.set(page, decoder);
  return decoder.decode(Buffer.from(bytes, "latin1"));
}
