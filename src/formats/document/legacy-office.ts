// Reads Office's binary files: .xls and .xlsb with SheetJS, and .doc and .ppt with anydoc.
import { type CellObject, CFB, read, set_cptable, utils } from "@e965/xlsx";
import { ToolError } from "../../errors.ts";
import { once, readAsset } from "../../platform/assets.ts";
import { counted } from "../../text/wording.ts";
import { decodeCodePage } from "../code-pages.ts";
import type { Message } from "../email/message.ts";
import type { ConvertedText } from "../format.ts";
import { type Job, passwordProtected, readAll } from "../job.ts";
import { documentFromBlocks, type MarkdownBlock, paragraph, picture } from "../markdown-writer.ts";
import { isCompoundFile } from "../signatures.ts";
import { chartCaption } from "./drawing.ts";
import type { Package } from "./package.ts";
import { cellNote, Sheet } from "./sheet.ts";
import { formatterFor, type NumberFormatter } from "./xlsx-numbers.ts";

/** Word and Excel keep each embedded object in a folder of its own. */
const OBJECT_FOLDER = /^(ObjectPool\/[^/]+|MBD[0-9A-F]{8})\/$/;
const [PPT_HEADER_BYTES, PPT_EMBEDDED_OBJECT] = [8, 0x1011];
const XLS_HEADER_BYTES = 4;
/** A BOF record starts each sheet and each chart, and says which it is. */
const [XLS_BOF, BOF_OF_CHART] = [0x0809, 0x20];
/** An Obj record stands for anything that is drawn on a sheet, and says what it is. */
const [XLS_OBJ, OBJ_TEXT_BOX, OBJ_PICTURE] = [0x005d, 6, 8];

// SheetJS's own tables of code pages would add a megabyte to the binary.
set_cptable({ utils: { decode: (page: number, bytes: number[]) => decodeCodePage(Uint8Array.from(bytes), page) } });

function openWorkbook({ bytes, shown }: Job): ReturnType<typeof read> {
  try {
    return read(readAll(bytes), { dense: true, cellNF: true, cellFormula: false, cellHTML: false });
  } catch (error) {
    throw /password|encrypt/i.test((error as Error).message) ? passwordProtected(shown) : error;
  }
}

/** The sheets of an .xls or an .xlsb, which come out as those of an .xlsx do. */
function readSheets(job: Job): MarkdownBlock[] {
  const { SheetNames, Sheets, Workbook } = openWorkbook(job);
  const formatters = new Map<string, NumberFormatter>();
  const newFormatter = (pattern: string): NumberFormatter => formatterFor(pattern, !!Workbook?.WBProps?.date1904);
  const valueText = ({ t: type, v: value, w: shown, z: pattern }: CellObject): string => {
    if (type === "n")
      return formatters.getOrInsertComputed(String(pattern ?? "General"), newFormatter)(value as number);
    if (type === "b") return value ? "TRUE" : "FALSE";
    return String((type === "e" ? shown : value) ?? "");
  };
  return SheetNames.flatMap((name, index) => {
    const { "!data": rows = [], "!merges": merges = [] } = Sheets[name] ?? {};
    const sheet = new Sheet();
    const notes: MarkdownBlock[] = [];
    // The rows and cells are sparse arrays, and forEach passes over their holes.
    (rows as CellObject[][]).forEach((row, r) => {
      row.forEach((cell, c) => {
        sheet.set(r + 1, c, valueText(cell));
        const link = cell.l?.Target;
        if (link && !link.startsWith("#")) notes.push(...cellNote("Link", utils.encode_cell({ r, c }), link.trim()));
        for (const { t } of cell.c ?? [])
          notes.push(...cellNote("Comment", utils.encode_cell({ r, c }), t?.trim() ?? ""));
      });
    });
    for (const { s, e } of merges) sheet.merge({ top: s.r + 1, left: s.c, bottom: e.r + 1, right: e.c });
    return sheet.finish(job, name, !!Workbook?.Sheets?.[index]?.Hidden, () => notes);
  });
}

export function readXlsb(files: Package): MarkdownBlock[] {
  // SheetJS unpacks every part.
  files.requireRoomFor(files.names);
  const named = (pattern: RegExp): string[] => files.names.filter((name) => pattern.test(name));
  return [
    ...readSheets(files.job),
    ...named(/^xl\/charts\/chart\d+\.xml$/i).flatMap((name) => chartCaption(files.xml(name))),
    ...named(/^xl\/media\/./i).map((name) => ({ text: picture("", files.picture(name)) })),
    ...named(/^xl\/embeddings\/./i).map((name) => ({ text: files.embeddedObject(name) })),
  ];
}

const loadAnydoc = once(async () => {
  const anydoc = await import("@firecrawl/anydoc-wasm");
  anydoc.initSync({ module: readAsset("node_modules/@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm") });
  return anydoc;
});

function notShown(count: number, noun: string, plural?: string): MarkdownBlock[] {
  return count > 0 ? [{ text: `[Not shown: ${counted(count, noun, plural)}]` }] : [];
}

/** Walks the records of a presentation's main stream, as [MS-PPT] lays them out. */
function countSlideObjects(stream: Buffer): number {
  let count = 0;
  for (let at = 0; at + PPT_HEADER_BYTES <= stream.length; at += PPT_HEADER_BYTES + stream.readUInt32LE(at + 4)) {
    if (stream.readUInt16LE(at + 2) === PPT_EMBEDDED_OBJECT) count++;
  }
  return count;
}

/** Walks the records of a workbook's main stream, as [MS-XLS] lays them out. */
function drawingsNotShown(stream: Buffer, objects: number): MarkdownBlock[] {
  let [charts, pictures, textBoxes] = [0, 0, 0];
  for (let at = 0; at + XLS_HEADER_BYTES + 6 <= stream.length; at += XLS_HEADER_BYTES + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    const field = (offset: number): number => stream.readUInt16LE(at + XLS_HEADER_BYTES + offset);
    if (type === XLS_BOF && field(2) === BOF_OF_CHART) charts++;
    if (type === XLS_OBJ && field(4) === OBJ_PICTURE) pictures++;
    if (type === XLS_OBJ && field(4) === OBJ_TEXT_BOX) textBoxes++;
  }
  return [
    ...notShown(charts, "chart"),
    // An embedded object is drawn as a picture too.
    ...notShown(pictures - objects, "picture"),
    ...notShown(textBoxes, "text box", "text boxes"),
  ];
}

async function anydocBlocks({ bytes, shown }: Job, type: "doc" | "ppt"): Promise<MarkdownBlock[]> {
  const anydoc = await loadAnydoc();
  try {
    const text = anydoc.toMarkdownBytes(readAll(bytes), type).trim();
    const { assets } = anydoc.toDocument(readAll(bytes), type);
    const nothing = `[No text came out of this file. If it has some, save it as .${type}x and read that.]`;
    return [...paragraph(text || nothing), ...notShown(assets.length, "picture")];
  } catch (error) {
    const { code, message } = error as { code?: string; message: string };
    if (code === "encrypted") throw passwordProtected(shown);
    if (code === "resourceLimit")
      throw new ToolError("too_large", `${shown} is too large to convert (${message}). Split it.`);
    if (code === "unsupported")
      throw new ToolError("unsupported", `${shown} cannot be read (${message}). Save it as .${type}x.`);
    throw error;
  }
}

/**
 * A compound file is a small file system, whose streams tell what it holds. An Outlook message is one too, and comes
 * with its attachments.
 */
export async function convertCompoundFile(job: Job): Promise<ConvertedText | Message[]> {
  const whole = readAll(job.bytes);
  if (!isCompoundFile(whole)) throw new Error("it does not begin as an Office 97-2003 file does");
  const container = CFB.read(whole, { type: "buffer" });
  const paths = (container.FullPaths as string[]).map((path) => path.slice(path.indexOf("/") + 1));
  const has = (name: RegExp): boolean => paths.some((path) => name.test(path));
  const streamOf = (name: string): Buffer | undefined => {
    const entry = CFB.find(container, `/${name}`);
    return entry ? Buffer.from(entry.content) : undefined;
  };
  const objectFolders = paths.filter((path) => OBJECT_FOLDER.test(path)).length;
  const finish = (blocks: MarkdownBlock[], objects = objectFolders): ConvertedText =>
    documentFromBlocks([...blocks, ...notShown(objects, "embedded object")]);

  if (has(/^(EncryptedPackage|EncryptionInfo)$/)) throw passwordProtected(job.shown);
  if (has(/^__(substg1|properties_version1)/))
    return [await (await import("../email/outlook.ts")).readOutlook(whole, job)];
  if (has(/^WordDocument$/i)) return finish(await anydocBlocks(job, "doc"));
  const workbook = streamOf("Workbook") ?? streamOf("Book");
  if (workbook) return finish([...readSheets(job), ...drawingsNotShown(workbook, objectFolders)]);
  const slides = streamOf("PowerPoint Document");
  if (slides) return finish(await anydocBlocks(job, "ppt"), countSlideObjects(slides));
  const message = `${job.shown} is a compound file, but not one of Word, Excel, PowerPoint or Outlook. Open it with the program that made it.`;
  throw new ToolError("unsupported", message);
}
