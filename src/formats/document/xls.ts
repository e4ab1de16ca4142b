// Reads Excel's binary workbooks, .xls and .xlsb, with SheetJS. They come out as an .xlsx does.
import { type CellObject, read, set_cptable, utils, type WorkSheet } from "@e965/xlsx";
import { decodeCodePage } from "../code-pages.ts";
import { type Job, passwordProtected, readAll } from "../job.ts";
import { listItem, type MarkdownBlock, picture } from "../markdown-writer.ts";
import { chartCaption } from "./drawing.ts";
import type { Package } from "./package.ts";
import { Sheet } from "./sheet.ts";
import { formatterFor, type NumberFormatter } from "./xlsx-numbers.ts";

// SheetJS's own tables of code pages would add a megabyte to the binary.
set_cptable({ utils: { decode: (page: number, bytes: number[]) => decodeCodePage(Uint8Array.from(bytes), page) } });

type FormatterLookup = (pattern: string) => NumberFormatter;

function cellText({ t: type, v: value, w: shown, z: pattern }: CellObject, cachedFormatter: FormatterLookup): string {
  if (type === "n") return cachedFormatter(String(pattern ?? "General"))(value as number);
  if (type === "b") return value ? "TRUE" : "FALSE";
  return String((type === "e" ? shown : value) ?? "");
}

/** Returns a sheet's cells, and its links and comments. */
function readSheet(source: WorkSheet | undefined, cachedFormatter: FormatterLookup): [Sheet, MarkdownBlock[]] {
  const sheet = new Sheet();
  const annotations: MarkdownBlock[] = [];
  // The rows and cells are sparse arrays, and forEach passes over their holes.
  (source?.["!data"] as CellObject[][] | undefined)?.forEach((row, r) => {
    row.forEach((cell, c) => {
      sheet.set(r + 1, c, cellText(cell, cachedFormatter));
      const annotate = (what: string, text: string): number =>
        annotations.push(...listItem(0, "-", `${what} on ${utils.encode_cell({ r, c })}: ${text.trim()}`));
      if (cell.l?.Target && !cell.l.Target.startsWith("#")) annotate("Link", cell.l.Target);
      for (const comment of cell.c ?? []) annotate("Comment", comment.t ?? "");
    });
  });
  for (const { s, e } of source?.["!merges"] ?? [])
    sheet.merge({ top: s.r + 1, left: s.c, bottom: e.r + 1, right: e.c });
  return [sheet, annotations];
}

function openWorkbook({ bytes, shown }: Job): ReturnType<typeof read> {
  try {
    return read(readAll(bytes), { dense: true, cellNF: true, cellFormula: false, cellHTML: false });
  } catch (error) {
    throw /password|encrypt/i.test((error as Error).message) ? passwordProtected(shown) : error;
  }
}

export function readXls(job: Job): MarkdownBlock[] {
  const { SheetNames, Sheets, Workbook } = openWorkbook(job);
  const from1904 = !!Workbook?.WBProps?.date1904;
  const formatters = new Map<string, NumberFormatter>();
  const cachedFormatter: FormatterLookup = (pattern) => {
    if (!formatters.has(pattern)) formatters.set(pattern, formatterFor(pattern, from1904));
    return formatters.get(pattern) as NumberFormatter;
  };
  return SheetNames.flatMap((name, index) => {
    const [sheet, annotations] = readSheet(Sheets[name], cachedFormatter);
    job.takeSheet?.(name, sheet);
    const title = Workbook?.Sheets?.[index]?.Hidden ? `${name} (hidden)` : name;
    return job.takeSheet ? [] : [...sheet.blocks(title), ...annotations];
  });
}

export function readXlsb(files: Package): MarkdownBlock[] {
  // SheetJS unpacks every part.
  files.requireRoomFor(files.names);
  const named = (pattern: RegExp): string[] => files.names.filter((name) => pattern.test(name));
  return [
    ...readXls(files.job),
    ...named(/^xl\/charts\/chart\d+\.xml$/i).flatMap((name) => chartCaption(files.xml(name))),
    ...named(/^xl\/media\/./i).map((name) => ({ text: picture("", files.picture(name)) })),
    ...named(/^xl\/embeddings\/./i).map((name) => ({ text: files.embeddedObject(name) })),
  ];
}
