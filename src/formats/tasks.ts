// Functions that run in a child process; see platform/child-pool.ts. Each loads its libraries on first use.
import { defineTask } from "./job.ts";
import type { SqliteJob } from "./sqlite/connection.ts";

export const image = defineTask(async () => (await import("./image/image.ts")).convertImage);
export const pdf = defineTask(async () => (await import("./pdf/pdf.ts")).convertPdf);
export const pdfPageTexts = defineTask(async () => (await import("./pdf/pdf.ts")).pdfPageTexts);
export const pdfEntries = defineTask(async () => (await import("./pdf/attachments.ts")).pdfEntries);
export const pdfMember = defineTask(async () => (await import("./pdf/attachments.ts")).pdfMember);
export const notebook = defineTask(async () => (await import("./notebook.ts")).convertNotebook);
export const rtf = defineTask(async () => (await import("./document/rtf.ts")).convertRtf);
export const html = defineTask(async () => (await import("./document/html.ts")).convertHtml);
export const emails = defineTask(async () => (await import("./email/mime.ts")).parseEmails);
export const compoundFile = defineTask(async () => (await import("./document/legacy-office.ts")).convertCompoundFile);
export const zippedDocument = defineTask(
  async () => (await import("./document/zipped-document.ts")).convertZippedDocument,
);
export const zipEntries = defineTask(async () => (await import("./archive/zip.ts")).zipEntries);
export const zipMember = defineTask(async () => (await import("./archive/zip.ts")).zipMember);
export const tarEntries = defineTask(async () => (await import("./archive/tar.ts")).tarEntries);
export const tarMember = defineTask(async () => (await import("./archive/tar.ts")).tarMember);
export const libarchiveEntries = defineTask(async () => (await import("./archive/libarchive.ts")).libarchiveEntries);
export const libarchiveMember = defineTask(async () => (await import("./archive/libarchive.ts")).libarchiveMember);
export const table = defineTask(async () => (await import("./table/load.ts")).loadTables);
export const sqlite = async (job: SqliteJob) => (await import("./sqlite/query.ts")).convertSqlite(job);
