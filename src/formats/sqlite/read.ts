// The server's side of SQLite: chooses how the child opens the database.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../errors.ts";
import { runInChild } from "../../platform/child-pool.ts";
import type { Call } from "../../workspace/call.ts";
import type { OpenFile } from "../../workspace/open-file.ts";
import { lstatIfPresent } from "../../workspace/paths.ts";
import { signatureOf } from "../../workspace/revision.ts";
import type { Conversion, Convert, ConvertedText } from "../format.ts";
import { wholeOf } from "../job.ts";
import { cached, shownName } from "../run-job.ts";
import { isSqlite } from "../signatures.ts";
import type { Source, SqliteJob } from "./open.ts";

type Query = (source: Source) => Promise<ConvertedText>;

const WAL_VERSION = 2;

function hasSidecar({ path }: OpenFile, end: string): boolean {
  const stats = lstatIfPresent(path + end);
  return !!stats?.isFile() && stats.size > 0n;
}

/** With no `-shm` to share, SQLite would make one, so it gets a copy to make it beside. */
async function queryCopy({ path }: OpenFile, query: Query, call: Call): Promise<ConvertedText> {
  const copyTo = mkdtempSync(join(call.workspace.stateFolder("sqlite"), "copy-"));
  try {
    return await query({ path, copyTo });
  } finally {
    rmSync(copyTo, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function queryInPlace(file: OpenFile, source: Source, query: Query): Promise<ConvertedText> {
  const converted = await query(source);
  const now = lstatIfPresent(file.path);
  if (now && signatureOf(now) === signatureOf(file.stats)) return converted;
  return {
    ...converted,
    notes: ["The database was written during this read, so the revision is already out of date."],
  };
}

export const readSqlite: Convert = async (resource, { suffix }, call): Promise<Conversion> => {
  const { file, bytes } = resource;
  const shown = shownName(resource, call);
  const head = bytes.read(0, 100);
  if (!isSqlite(head)) {
    const message = `${shown} has no SQLite header: it is damaged, encrypted with a password, or another kind of database.`;
    throw new ToolError("unreadable", message);
  }
  const query: Query = (source) => {
    const job: SqliteJob = { source, shown, suffix };
    return runInChild("formats/sqlite", job, { signal: call.signal, doing: `Querying ${shown}` });
  };
  const convert = (): Promise<ConvertedText> => {
    // The file's revision says nothing of what is in these, so their results are not kept.
    if (file && hasSidecar(file, "-wal")) {
      if (!hasSidecar(file, "-shm")) return queryCopy(file, query, call);
      return queryInPlace(file, { path: file.path, parameter: "readonly_shm" }, query);
    }
    const isWal = head[18] === WAL_VERSION;
    if (file && !isWal && hasSidecar(file, "-journal")) return queryInPlace(file, { path: file.path }, query);
    return cached(resource, suffix, call, () => {
      if (!file || bytes.whole) return query({ bytes: wholeOf(bytes) });
      return queryInPlace(file, { path: file.path, parameter: isWal ? "immutable" : undefined }, query);
    });
  };
  return { ...(await convert()), suffix: "" };
};
