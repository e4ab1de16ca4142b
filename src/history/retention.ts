// Removes history: the oldest steps of any project, for room or for their age, and what the user asks to have forgotten.
import { resolve } from "node:path";
import { LIMITS } from "../limits.ts";
import type { Database } from "./database.ts";
import type { EntryRow, Project } from "./project.ts";
import { StoredContents } from "./stored-contents.ts";

const DAY_MS = 86_400_000;
const KEPT_MS = LIMITS.history_days * DAY_MS;
/** Finding the contents that nothing names takes a pass over all rows, so a little more is dropped than must be. */
const SPARE_SHARE = 1 / 16;

export function dropCopy(database: Database, project: number): void {
  for (const table of ["files", "listings"]) database.run(`DELETE FROM ${table} WHERE project = ?`, project);
  database.run("UPDATE projects SET copy = NULL, copy_time = NULL WHERE id = ?", project);
}

/**
 * Drops the numbered steps with ids up to `lastId`. A copy goes with its project's last step. One whose commands have made
 * no step since then stays, if it was used after `time`.
 */
function drop(database: Database, lastId: number, time: number): void {
  const dropped = "SELECT id FROM steps WHERE id <= ? AND number > 0";
  database.transaction(() => {
    const projects = database.all<{ project: number; last: number }>(
      `SELECT project, max(number) AS last FROM steps WHERE id IN (${dropped}) GROUP BY project`,
      lastId,
    );
    for (const { project, last } of projects)
      database.run("UPDATE projects SET last_dropped = max(last_dropped, ?) WHERE id = ?", last, project);
    database.run(`DELETE FROM parts WHERE step IN (${dropped})`, lastId);
    database.run(`UPDATE steps SET run = NULL WHERE run IN (${dropped})`, lastId);
    database.run(`DELETE FROM steps WHERE id IN (${dropped})`, lastId);
    const unused = `SELECT id FROM projects WHERE ifnull(copy_time, 0) <= ?
      AND NOT EXISTS (SELECT 1 FROM steps WHERE project = projects.id)`;
    for (const { id } of database.all<{ id: number }>(unused, time)) dropCopy(database, id);
    new StoredContents(database).sweep();
  });
}

/** Drops the oldest steps until `bytes` more fit. Returns false if they do not fit even with all of them gone. */
export function makeRoom(database: Database, bytes: number): boolean {
  if (database.room >= bytes) return true;
  const spare = database.limit * SPARE_SHARE;
  // Failed writes and replaced copies leave contents behind, which may be enough.
  drop(database, 0, 0);
  while (database.room < bytes + spare) {
    const sql = `SELECT id, time FROM steps WHERE number > 0 ORDER BY id LIMIT 1
      OFFSET (SELECT CAST(count(*) * ${SPARE_SHARE} AS INTEGER) FROM steps WHERE number > 0)`;
    const last = database.get<{ id: number; time: number }>(sql);
    drop(database, last?.id ?? 0, last?.time ?? Number.MAX_SAFE_INTEGER);
    if (!last) break;
  }
  database.shrink();
  return database.room >= bytes;
}

/**
 * Drops what is too old. Steps go only in their order, so one that a wrong clock has made look old stays for as long as an
 * earlier one does. One from far in the future holds nothing up.
 */
export function dropExpired(database: Database): void {
  const now = Date.now();
  const oldest = now - KEPT_MS;
  const sql = `SELECT (SELECT time FROM steps WHERE time <= ?1 + ${KEPT_MS} ORDER BY id LIMIT 1) < ?2 OR EXISTS (SELECT 1
    FROM projects WHERE copy_time < ?2 AND NOT EXISTS (SELECT 1 FROM steps WHERE project = projects.id)) AS isDue`;
  if (!database.get<{ isDue: number }>(sql, now, oldest)?.isDue) return;
  const time = oldest + DAY_MS / 4;
  // A command that has been open for this long will not end. Its project may never be used again to close it.
  for (const { id } of database.all<{ id: number }>("SELECT id FROM steps WHERE number IS NULL AND time < ?", time)) {
    database.run("DELETE FROM parts WHERE step = ?", id);
    database.run("DELETE FROM steps WHERE id = ?", id);
  }
  const lastOld = `SELECT max(id) AS id FROM steps WHERE time < ?1 AND id < ifnull(
    (SELECT min(id) FROM steps WHERE time BETWEEN ?1 AND ?2 + ${KEPT_MS}), ${Number.MAX_SAFE_INTEGER})`;
  drop(database, database.get<{ id: number | null }>(lastOld, time, now)?.id ?? 0, time);
  database.shrink();
}

/** What is deleted by `work` is overwritten, and leaves neither free pages nor a log behind. */
function erase({ database, contents }: Project, work: () => void): void {
  database.exec("PRAGMA secure_delete = ON");
  database.transaction(() => {
    work();
    contents.sweep();
  });
  database.shrink();
}

/** The count of its steps stays, so that no number is used again. */
export function forgetProject(project: Project): void {
  const { database, id } = project;
  erase(project, () => {
    for (const table of ["parts", "steps", "forgotten"]) database.run(`DELETE FROM ${table} WHERE project = ?`, id);
    database.run("UPDATE projects SET last_dropped = last_step WHERE id = ?", id);
    dropCopy(database, id);
  });
}

/**
 * `parts` are the ids of all the changes to what has been at or under `path`. They stay, without their contents. Returns how
 * many contents those were, and the other paths, of any project, for which some are still held.
 */
export function forgetPath(
  project: Project,
  path: string,
  parts: Iterable<number>,
): { count: number; holders: string[] } {
  const { database, copy } = project;
  const contents = new Set<unknown>();
  erase(project, () => {
    database.run("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", project.id, project.nameOf(path));
    for (const id of parts) {
      for (const side of ["before", "after"]) {
        const where = `WHERE id = ? AND ${side}_type = 'file'`;
        contents.add(database.get<EntryRow>(`SELECT ${side}_value AS value FROM parts ${where}`, id)?.value);
        database.run(`UPDATE parts SET ${side}_value = NULL ${where}`, id);
      }
    }
    for (const [, { type, value }] of copy.take(path)) if (type === "file") contents.add(value);
  });
  const ids = [...contents].filter(Boolean);
  const holders = database.all<{ root: string; path: string }>(
    `WITH kept AS (SELECT id FROM contents WHERE size > 0 AND id IN (SELECT value FROM json_each(?)))
    SELECT root, path FROM projects JOIN (
      SELECT project, path FROM files WHERE type = 'file' AND value IN kept UNION
      SELECT project, path FROM parts WHERE before_value IN kept OR after_value IN kept) ON id = project`,
    JSON.stringify(ids),
  );
  return { count: ids.length, holders: holders.map((holder) => resolve(holder.root, holder.path)) };
}
