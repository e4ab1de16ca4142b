// The files inside a PDF. They belong to the whole document, or are pinned to a page.
import { posix } from "node:path";
import type { ArchiveEntry } from "../archive/archive-entry.ts";
import { type Job, readAll, requireDocumentSize } from "../job.ts";
import { type Pdf, withPdf } from "./pdfjs.ts";

interface Attachment {
  id: string;
  name: string;
}

export type AttachmentEntry = ArchiveEntry & Attachment;

interface FileAnnotation {
  fileId?: string;
  file?: { filename: string };
}

/** The document's own attachments, and those of these pages. PDF.js has already cut any folders from their names. */
export async function findAttachments(pdf: Pdf, pages: number[]): Promise<Attachment[]> {
  const names = new Map(
    [...((await pdf.getAttachments().catch(() => null)) ?? [])].map(([id, { filename }]) => [id, filename]),
  );
  for (const number of pages) {
    // A damaged page hides no other page's files.
    const annotations: FileAnnotation[] = await pdf
      .getPage(number)
      .then((page) => page.getAnnotations())
      .catch(() => []);
    for (const { fileId, file } of annotations) if (fileId && file) names.set(fileId, file.filename);
  }
  return [...names].map(([id, name]) => ({ id, name }));
}

const allPages = ({ numPages }: Pdf): number[] => Array.from({ length: numPages }, (_, index) => index + 1);

/**
 * Files of the same name get a numbered folder, as in `2/data.csv`, since another name could slip past `--deny`. A PDF
 * need not state their sizes, so each is unpacked.
 */
export function pdfEntries(job: Job): Promise<AttachmentEntry[]> {
  return withPdf(readAll(job.bytes), job, async (pdf) => {
    const entries: AttachmentEntry[] = [];
    const copies = new Map<string, number>();
    for (const { id, name } of await findAttachments(pdf, allPages(pdf))) {
      const copy = (copies.get(name) ?? 0) + 1;
      copies.set(name, copy);
      const size = (await pdf.getAttachmentContent(id).catch(() => undefined))?.length;
      entries.push({
        id,
        name: posix.join(copy > 1 ? `${copy}` : "", name),
        type: size === undefined ? "special" : "file",
        size: size ?? 0,
      });
    }
    return entries;
  });
}

export function pdfMember(job: Job, entry: AttachmentEntry): Promise<Uint8Array> {
  requireDocumentSize(`${job.shown}:${entry.name}`, entry.size);
  return withPdf(readAll(job.bytes), job, async (pdf) => {
    // PDF.js knows a pinned file's id only once it has read that page's annotations.
    if (!(await pdf.getAttachments())?.has(entry.id)) await findAttachments(pdf, allPages(pdf));
    const content = await pdf.getAttachmentContent(entry.id);
    if (!content) throw new Error(`its attachment ${entry.name} has no content`);
    return content;
  });
}
