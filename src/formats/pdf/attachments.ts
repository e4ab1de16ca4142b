// The files inside a PDF. They belong to the whole document, or are pinned to a page.
import { posix } from "node:path";
import type { ArchiveEntry } from "../archive/archive-entry.ts";
import { type Job, requireDocumentSize } from "../job.ts";
import { type Pdf, withPdf } from "./pdfjs.ts";

type PdfAttachment = ArchiveEntry & { id: string };

interface FileAnnotation {
  fileId?: string;
  file?: { filename: string };
}

/** The names, by id, of the document's own attachments and those of these pages. PDF.js has cut off any folders. */
export async function findAttachments(pdf: Pdf, pages: number[]): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const [id, { filename }] of (await pdf.getAttachments().catch(() => null)) ?? []) names.set(id, filename);
  for (const number of pages) {
    // A damaged page hides no other page's files.
    const annotations: FileAnnotation[] = await pdf
      .getPage(number)
      .then((page) => page.getAnnotations())
      .catch(() => []);
    for (const { fileId, file } of annotations) if (fileId && file) names.set(fileId, file.filename);
  }
  return names;
}

const allPages = ({ numPages }: Pdf): number[] => Array.from({ length: numPages }, (_, index) => index + 1);

/**
 * Files of the same name get a numbered folder, as in `2/data.csv`, since another name could slip past `--deny`. A PDF
 * need not state their sizes, so each is unpacked.
 */
export function pdfEntries(job: Job): Promise<PdfAttachment[]> {
  return withPdf(job, async (pdf) => {
    const entries: PdfAttachment[] = [];
    const copies = new Map<string, number>();
    for (const [id, name] of await findAttachments(pdf, allPages(pdf))) {
      const copy = (copies.get(name) ?? 0) + 1;
      copies.set(name, copy);
      const size = (await pdf.getAttachmentContent(id).catch(() => undefined))?.length;
      const type = size === undefined ? "special" : "file";
      entries.push({ id, name: posix.join(copy > 1 ? `${copy}` : "", name), type, size: size ?? 0 });
    }
    return entries;
  });
}

export function pdfMember(job: Job, entry: PdfAttachment): Promise<Uint8Array> {
  requireDocumentSize(`${job.shown}:${entry.name}`, entry.size);
  return withPdf(job, async (pdf) => {
    // PDF.js knows a pinned file's id only once it has read that page's annotations.
    if (!(await pdf.getAttachments())?.has(entry.id)) await findAttachments(pdf, allPages(pdf));
    const content = await pdf.getAttachmentContent(entry.id);
    if (!content) throw new Error(`its attachment ${entry.name} has no content`);
    return content;
  });
}
