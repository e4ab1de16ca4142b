// The server's side of SQLite: chooses how the child opens the database.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ToolError } from "../../errors.ts";
import { lstatIfPresent } from "../../files/lookup.ts";
import type { OpenFile } from "../../files/open-file.ts";
import { statSignature } from "../../files/revision.ts";
import type { Call } from "../../workspace/call.ts";
import { runTask } from "../../workspace/run-task.ts";
import type { Convert, ConvertedText } from "../format.ts";
import { readAll } from "../job.ts";
import { cached, shownName } from "../run-job.ts";
import { isSqlite } from "../signatures.ts";
import type { DatabaseSource, SqliteJob } from "./connection.ts";
import type { QueryResult } from "./query.ts";

type RunQuery = (source: DatabaseSource) => Promise<ConvertedText>;

const WAL_VERSION = 2;

export function runQuery(job: SqliteJob, call: Call): Promise<QueryResult> {
  return runTask(call, "formats/sqlite", job, { doing: `Querying ${job.shown}` });
}

function hasSidecar({ path }: OpenFile, end: string): boolean {
  const stats = lstatIfPresent(path + end);
  return !!stats?.isFile() && stats.size > 0n;
}

/** SQLite would create the missing `-shm` file in the user's folder, so the query runs on a temporary copy. */
async function queryCopy({ path }: OpenFile, query: RunQuery, call: Call): Promise<ConvertedText> {
  const copyTo = mkdtempSync(join(call.workspace.stateFolder("sqlite"), "copy-"));
  try {
    return await query({ path, copyTo });
  } finally {
    rmSync(copyTo, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function queryInPlace(file: OpenFile, source: DatabaseSource, query: RunQuery): Promise<ConvertedText> {
  const converted = await query(source);
  const now = lstatIfPresent(file.path);
  if (now && statSignature(now) === statSignature(file.stats)) return converted;
  return {
    ...converted,
    notes: ["The database was written during this read, so the revision is already out of date."],
  };
}

/**
 * A read must see every commit and change nothing in the database's folder. So the files beside it decide how it is
 * opened:
 * - With `-wal` and `-shm`, it is opened in place, with the shared memory read-only.
 * - With `-wal` alone, a copy is opened.
 * - With a `-journal`, it is opened in place, so that SQLite's locks apply.
 * - Otherwise a small database is sent to the child as bytes. A large one is opened in place, as immutable if in WAL
 * mode.
 */
export const readSqlite: Convert = async (resource, { suffix }, call) => {
  const { file, bytes } = resource;
  const shown = shownName(resource, call);
  const head = bytes.read(0, 100);
  if (!isSqlite(head)) {
    const message = `${shown} has no SQLite header: it is damaged, encrypted with a password, or another kind of database.`;
    throw new ToolError("unreadable", message);
  }
  const hint = `Read ${shown}:TABLE for a table's columns.`;
  const query: RunQuery = (source) => runQuery({ source, shown, suffix, hint }, call);
  const convert = (): Promise<ConvertedText> => {
    // The revision covers only the main file, so results are not cached while a WAL or a journal exists.
    if (file && hasSidecar(file, "-wal")) {
      if (!hasSidecar(file, "-shm")) return queryCopy(file, query, call);
      return queryInPlace(file, { path: file.path, parameter: "readonly_shm" }, query);
    }
    const isWal = head[18] === WAL_VERSION;
    if (file && !isWal && hasSidecar(file, "-journal")) return queryInPlace(file, { path: file.path }, query);
    return cached(resource, suffix, call, () => {
      if (!file || bytes.whole) return query({ bytes: readAll(bytes) });
      return queryInPlace(file, { path: file.path, parameter: isWal ? "immutable" : undefined }, query);
    });
  };
  return { ...(await convert()), suffix: "" };
};
