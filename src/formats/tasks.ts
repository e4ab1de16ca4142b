// Functions that run in a child process; see platform/child-pool.ts. Each loads its libraries on first use.
import { task } from "./job.ts";
import type { SqliteJob } from "./sqlite/open.ts";

export const image = task(async () => (await import("./image/image.ts")).convertImage);
export const pdf = task(async () => (await import("./pdf/pdf.ts")).convertPdf);
export const notebook = task(async () => (await import("./notebook.ts")).convertNotebook);
export const rtf = task(async () => (await import("./document/rtf.ts")).convertRtf);
export const compoundFile = task(async () => (await import("./document/compound-file.ts")).refuseCompoundFile);
export const packedDocument = task(async () => (await import("./document/packed.ts")).convertPackedDocument);
export const zipEntries = task(async () => (await import("./archive/zip.ts")).zipEntries);
export const zipMember = task(async () => (await import("./archive/zip.ts")).zipMember);
export const tarEntries = task(async () => (await import("./archive/tar.ts")).tarEntries);
export const tarMember = task(async () => (await import("./archive/tar.ts")).tarMember);
export const sqlite = async (job: SqliteJob) => (await import("./sqlite/sqlite.ts")).convertSqlite(job);
