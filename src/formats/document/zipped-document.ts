// Chooses the reader for a zipped document (Office, OpenDocument or EPUB) by the parts that it contains.
import type { ConvertedText } from "../format.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import { documentFromBlocks, HAS_TRACKED_CHANGES, type MarkdownBlock } from "../markdown-writer.ts";
import { OfficePart, Package } from "./package.ts";

type ReadBlocks = () => Promise<MarkdownBlock[]>;

const USUAL_MAIN_PARTS = ["word/document.xml", "xl/workbook.xml", "ppt/presentation.xml"];

function officeReader(files: Package): ReadBlocks | undefined {
  const main =
    new OfficePart(files, "").related("officeDocument")[0] ?? USUAL_MAIN_PARTS.find((name) => files.has(name));
  if (main === undefined) return undefined;
  if (/workbook\.bin$/i.test(main)) return async () => (await import("./legacy-office.ts")).readXlsb(files);
  const part = new OfficePart(files, main);
  if (/^xl\/|workbook/i.test(main)) return async () => (await import("./xlsx.ts")).readXlsx(part);
  if (/^ppt\/|presentation/i.test(main)) return async () => (await import("./pptx.ts")).readPptx(part);
  if (/^word\/|^document/i.test(main)) return async () => (await import("./docx.ts")).readDocx(part);
  return undefined;
}

function readerFor(files: Package): ReadBlocks | undefined {
  const type = files.has("mimetype") ? files.bytes("mimetype").toString("latin1", 0, 100) : "";
  const named = (extension: RegExp): boolean => type === "" && extension.test(files.job.shown);
  if (/opendocument\.(text|spreadsheet|presentation|graphics)/.test(type) || named(/\.od[tsp]$/i)) {
    return async () => (await import("./odf.ts")).readOdf(files);
  }
  if (type.includes("epub") || named(/\.epub$/i)) return async () => (await import("./epub.ts")).readEpub(files);
  return officeReader(files);
}

/** Returns undefined for a zip that is not a document. */
export async function convertZippedDocument(job: Job): Promise<ConvertedText | undefined> {
  const files = new Package(job);
  const read = readerFor(files);
  if (!read && /\.(docx|pptx|xls[xb])$/i.test(job.shown)) throw new Error("its main part is missing");
  if (!read) return undefined;
  requireDocumentSize(job.shown, job.bytes.size);
  const blocks = await read();
  const notes = files.namesPictures ? [`To see a picture ![…](PATH), read ${job.shown}:PATH.`] : [];
  if (files.namesObjects) notes.push(`To open an [Embedded object: PATH], read ${job.shown}:PATH.`);
  if (files.hasTrackedChanges) notes.push(HAS_TRACKED_CHANGES);
  return documentFromBlocks(blocks, notes);
}
