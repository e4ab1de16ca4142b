// Functions that run in a child process; see platform/child-pool.ts. Each loads its libraries on first use.
import { systemCode, ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import { reviseStats } from "../files/revision.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { damaged, type Job } from "./job.ts";
import type { SqliteJob } from "./sqlite/connection.ts";

const JOBS = {
  image: async () => (await import("./image/image.ts")).convertImage,
  pdf: async () => (await import("./pdf/pdf.ts")).convertPdf,
  pdfPageTexts: async () => (await import("./pdf/pdf.ts")).pdfPageTexts,
  pdfEntries: async () => (await import("./pdf/attachments.ts")).pdfEntries,
  pdfMember: async () => (await import("./pdf/attachments.ts")).pdfMember,
  notebook: async () => (await import("./notebook.ts")).convertNotebook,
  rtf: async () => (await import("./document/rtf.ts")).convertRtf,
  html: async () => (await import("./document/html.ts")).convertHtml,
  emails: async () => (await import("./email/mime.ts")).parseEmails,
  compoundFile: async () => (await import("./document/legacy-office.ts")).convertCompoundFile,
  zippedDocument: async () => (await import("./document/zipped-document.ts")).convertZippedDocument,
  zipEntries: async () => (await import("./archive/zip.ts")).zipEntries,
  zipMember: async () => (await import("./archive/zip.ts")).zipMember,
  tarEntries: async () => (await import("./archive/tar.ts")).tarEntries,
  tarMember: async () => (await import("./archive/tar.ts")).tarMember,
  libarchiveEntries: async () => (await import("./archive/libarchive.ts")).libarchiveEntries,
  libarchiveMember: async () => (await import("./archive/libarchive.ts")).libarchiveMember,
  table: async () => (await import("./table/load.ts")).loadTables,
};

/** What each job runs. It takes a `Job`, and perhaps options. */
export type Jobs = { [Name in keyof typeof JOBS]: Awaited<ReturnType<(typeof JOBS)[Name]>> };

/** A large file is sent as its path in place of its bytes, and the child checks that it still has this revision. */
type Payload = Uint8Array | { path: string; revision: string };

async function withBytes<T>(payload: Payload, shown: string, use: (bytes: ByteSource) => T): Promise<Awaited<T>> {
  if (payload instanceof Uint8Array) return await use(memorySource(payload));
  const file = openFile(payload.path);
  const requireRevision = (revision: string | undefined): void => {
    if (revision === payload.revision) return;
    throw new ToolError("io_error", `${shown} changed while it was being read. Read it again.`);
  };
  try {
    requireRevision(file.revision);
    const output = await use(file.bytes);
    const stats = lstatIfPresent(payload.path);
    requireRevision(stats && reviseStats(stats).revision);
    return output;
  } finally {
    file.close();
  }
}

/** An error from a job is reported as a damaged file, unless it is a `ToolError`, a system error or a failed allocation. */
export async function performJob(
  { name, payload, shown, options }: { name: keyof Jobs; payload: Payload; shown: string; options: unknown },
  progress: Job["progress"],
): Promise<unknown> {
  const run = (await JOBS[name]()) as (job: Job, options: unknown) => unknown;
  try {
    return await withBytes(payload, shown, (bytes) => run({ bytes, shown, progress }, options));
  } catch (error) {
    if (error instanceof ToolError || systemCode(error)) throw error;
    // A wasm decoder aborts in the same way on bad data and on a failed allocation.
    if (error instanceof WebAssembly.RuntimeError) throw damaged(shown, "its decoder gave up, unless memory ran out");
    // A library that trips over bad data quotes only its own minified code.
    if (error instanceof TypeError) throw damaged(shown, "its structure is broken, or it was cut short");
    const cause = (error as Error | undefined)?.message ?? String(error);
    if (!/out of memory|allocation failed/i.test(cause)) throw damaged(shown, cause);
    throw new ToolError("too_large", `${shown} needs more memory than there is. Split it with another program.`);
  }
}

export const sqlite = async (job: SqliteJob) => (await import("./sqlite/query.ts")).convertSqlite(job);
