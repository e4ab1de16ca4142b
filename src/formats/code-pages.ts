// Windows code pages, by which RTF, Excel and Outlook files name their encodings.

const LABELS: Record<number, string> = {
  866: "ibm866",
  874: "windows-874",
  932: "shift_jis",
  936: "gbk",
  949: "euc-kr",
  950: "big5",
  1200: "utf-16le",
  10000: "macintosh",
  10007: "x-mac-cyrillic",
  20866: "koi8-r",
  28592: "iso-8859-2",
  28595: "iso-8859-5",
  28597: "iso-8859-7",
  28605: "iso-8859-15",
  50220: "iso-2022-jp",
  51932: "euc-jp",
  54936: "gb18030",
  65001: "utf-8",
};

/** The WHATWG label of a code page. One that has none is read as Western. */
export function labelOfCodePage(page: number): string {
  return LABELS[page] ?? `windows-${page >= 1250 && page <= 1258 ? page : 1252}`;
}

export function decodeCodePage(bytes: Uint8Array, page: number): string {
  return new TextDecoder(labelOfCodePage(page)).decode(bytes);
}
