// Tells the documents that are zips apart by their parts, whatever the file is called.
import { ToolError } from "../../errors.ts";
import type { ConvertedText } from "../format.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import type { Block } from "../markdown.ts";
import { finishDocument } from "./finish.ts";
import { Package, Part } from "./package.ts";

type Reader = () => Promise<Block[]>;

const USUAL_MAIN_PARTS = ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"];

function officeReader(files: Package): Reader | undefined {
  const main = new Part(files, "").related("officeDocument")[0] ?? USUAL_MAIN_PARTS.find((name) => files.has(name));
  if (main === undefined) return undefined;
  if (/workbook\.bin$/i.test(main)) {
    throw new ToolError("unsupported", `${files.job.shown} is a binary workbook, which is not read. Save it as .xlsx.`);
  }
  const part = new Part(files, main);
  if (/^xl\/|workbook/i.test(main)) return async () => (await import("./xlsx.ts")).readXlsx(part);
  if (/^ppt\/|presentation/i.test(main)) return async () => (await import("./pptx.ts")).readPptx(part);
  if (/^word\/|^document/i.test(main)) return async () => (await import("./docx.ts")).readDocx(part);
  return undefined;
}

function readerFor(files: Package): Reader | undefined {
  const type = files.has("mimetype") ? files.bytes("mimetype").toString("latin1", 0, 100) : "";
  const named = (extension: RegExp): boolean => type === "" && extension.test(files.job.shown);
  if (/opendocument\.(text|spreadsheet|presentation|graphics)/.test(type) || named(/\.od[tsp]$/i)) {
    return async () => (await import("./odf.ts")).readOdf(files);
  }
  if (type.includes("epub") || named(/\.epub$/i)) return async () => (await import("./epub.ts")).readEpub(files);
  return officeReader(files);
}

/** Undefined for a zip that is no document. */
export async function convertPackedDocument(job: Job): Promise<ConvertedText | undefined> {
  const files = new Package(job);
  const read = readerFor(files);
  if (!read && /\.(docx|pptx|xlsx)$/i.test(job.shown)) throw new Error("its main part is missing");
  if (!read) return undefined;
  requireDocumentSize(job.shown, job.bytes.size);
  const blocks = await read();
  return finishDocument(blocks, files.namesPictures ? [`To see a picture ![…](PATH), read ${job.shown}:PATH.`] : []);
}
