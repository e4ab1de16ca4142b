// Removes history: the oldest steps of any project, for room or for their age, and what the user asks to have forgotten.
import { LIMITS } from "../limits.ts";
import type { Database } from "./database.ts";
import type { Project } from "./project.ts";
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

/** The count of its steps stays, so that no number is used again, and so do the paths that must not be copied. */
export function forgetProject(project: Project): void {
  const { database, id } = project;
  erase(project, () => {
    for (const table of ["parts", "steps"]) database.run(`DELETE FROM ${table} WHERE project = ?`, id);
    database.run("UPDATE projects SET last_dropped = last_step WHERE id = ?", id);
    dropCopy(database, id);
  });
}

/** `parts` are the ids of all the changes to what has been at or under `path`. They stay, without their contents. */
export function forgetPath(project: Project, path: string, parts: Iterable<number>): void {
  const { database, copy } = project;
  const sql = `UPDATE parts SET before_value = iif(before_type = 'file', NULL, before_value),
    after_value = iif(after_type = 'file', NULL, after_value) WHERE id = ?`;
  erase(project, () => {
    database.run("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", project.id, project.nameOf(path));
    for (const id of parts) database.run(sql, id);
    copy.take(path);
  });
}
