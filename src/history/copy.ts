// The copy: what each path of a project held when it was last recorded. A change is whatever differs from it. Until the
// first copy is whole, it has only the paths that tools have written.
import { dirname } from "node:path";
import type { Stats } from "../files/lookup.ts";
import { afterMove, isWithin } from "../files/paths.ts";
import { parseStored } from "./database.ts";
import type { EntryRow, Project } from "./project.ts";
import type { Head, NewPart } from "./steps.ts";

/**
 * What the copy knows of a path whose content it leaves out.
 * - `skipped`: an ignored folder, a repository's own folder, or what is neither a file, a folder nor a symlink. Its
 *   `value` tells it from others, so that it is known again under a new name.
 * - `unkept`: a file that is too large or has no room, or what cannot be read. Its `value` is its size and time.
 * - `denied`: a path that is never named. Its `value` is as for `skipped`.
 */
export interface LeftOutRow extends Omit<EntryRow, "type"> {
  type: "skipped" | "unkept" | "denied";
}

export type CopyRow = EntryRow | LeftOutRow;

export const ABSENT_ROW: EntryRow = { type: "absent", mode: null, value: null };
const SKIPPED: LeftOutRow = { type: "skipped", mode: null, value: null };
export const DENIED: LeftOutRow = { type: "denied", mode: null, value: null };

export function skipped({ ino, birthtimeMs }: Stats): LeftOutRow {
  return { ...SKIPPED, value: `${ino} ${Math.floor(birthtimeMs)}` };
}

export function unkept({ size, mtimeMs }: { size: number; mtimeMs: number }): LeftOutRow {
  // Deno has no fractions of a millisecond.
  return { type: "unkept", mode: null, value: `${size} ${Math.floor(mtimeMs)}` };
}

export function isLeftOut(row: CopyRow | undefined): row is LeftOutRow {
  return row?.type === "skipped" || row?.type === "unkept" || row?.type === "denied";
}

export function isSameRow(a: CopyRow, b: CopyRow): boolean {
  return a.type === b.type && a.mode === b.mode && a.value === b.value;
}

/** The part for a path that was `known` and has been `found`, if there is one. To enter or leave the copy is no change. */
export function partBetween(path: string, known: CopyRow, found: CopyRow): NewPart | undefined {
  const part = (before: EntryRow, after: EntryRow): NewPart => ({ oldPath: path, path, before, after });
  const named = (leftOut: NewPart["leftOut"]): NewPart => ({ ...part(ABSENT_ROW, ABSENT_ROW), leftOut });
  if (isSameRow(known, found) || known.type === "denied" || found.type === "denied") return undefined;
  if (isLeftOut(known)) {
    if (known.type === "skipped")
      return found.type === "folder" || found.type === "skipped" ? undefined : named("vanished");
    return named(found.type === "absent" ? "vanished" : "changed");
  }
  if (!isLeftOut(found)) return part(known, found);
  if (found.type === "unkept") return { ...named("changed"), before: known.type === "file" ? known : ABSENT_ROW };
  return known.type === "file" || known.type === "symlink" ? part(known, ABSENT_ROW) : undefined;
}

export interface CopyState {
  /** Differs for each first copy, so that a process can tell that what it knew of an earlier one is void. */
  id: string;
  /** How many scans have been finished. The first makes the copy whole. */
  scans: number;
  /** A hash of the rules by which the listings were made. */
  rules?: string;
  head?: Head;
  /** Set if the first copy was too large: the ignore rules, quota and period of that try. A change in any allows another. */
  abandoned?: string;
}

const AT_OR_UNDER = "project = ?1 AND path >= ?2 AND path < ?4 AND (path = ?2 OR path > ?3)";

export class Copy {
  constructor(private readonly project: Project) {}

  get state(): (CopyState & { time: number }) | undefined {
    const { database, id } = this.project;
    const row = database.get<{ copy: string | null; time: number }>(
      "SELECT copy, copy_time AS time FROM projects WHERE id = ?",
      id,
    );
    return row?.copy ? { ...parseStored<CopyState>(row.copy), time: row.time } : undefined;
  }

  setState({ id, scans, rules, head, abandoned }: CopyState): void {
    const [sql, json] = [
      "UPDATE projects SET copy = ?, copy_time = ? WHERE id = ?",
      { id, scans, rules, head, abandoned },
    ];
    this.project.database.run(sql, JSON.stringify(json), Date.now(), this.project.id);
  }

  /** What its contents take in the database. */
  get storedBytes(): number {
    const sql = `WITH used AS (SELECT DISTINCT value FROM files WHERE project = ? AND type = 'file') SELECT
      (SELECT total(length(data)) FROM contents WHERE id IN used) +
      (SELECT total(length(data)) FROM pieces WHERE content IN used) AS bytes`;
    return this.project.database.get<{ bytes: number }>(sql, this.project.id)?.bytes ?? 0;
  }

  get(path: string): CopyRow | undefined {
    const { project } = this;
    const sql = "SELECT type, mode, value, uid, gid FROM files WHERE project = ? AND path = ?";
    return project.database.get(sql, project.id, project.nameOf(path));
  }

  /** Whether a whole copy would have what is in this folder. If so, a path there that it lacks was absent. */
  covers(folder: string): boolean {
    const { root } = this.project;
    return (
      isWithin(root, folder) && (folder === root || (!isLeftOut(this.get(folder)) && this.covers(dirname(folder))))
    );
  }

  /** `scan` is the number of the first scan that must look at the path again, whatever its times say. */
  set(path: string, { type, mode, value, uid = null, gid = null }: CopyRow, scan: number): void {
    const { project } = this;
    const sql = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    project.database.run(sql, project.id, project.nameOf(path), type, mode, value, uid, gid, scan);
  }

  delete(path: string): void {
    const { project } = this;
    project.database.run("DELETE FROM files WHERE project = ? AND path = ?", project.id, project.nameOf(path));
  }

  /** For a path that is not the root. */
  pathsUnder(path: string): string[] {
    const { project } = this;
    const sql = "SELECT path FROM files WHERE project = ? AND path > ? AND path < ?";
    const rows = project.database.all<{ path: string }>(sql, project.id, ...project.rangeOf(path).slice(1));
    return rows.map(({ path: name }) => project.pathOf(name));
  }

  /** Removes what is at or under a path that is not the root, and returns it. */
  take(path: string): [path: string, row: CopyRow][] {
    const { project } = this;
    const range = [project.id, ...project.rangeOf(path)];
    project.database.run(`DELETE FROM listings WHERE ${AT_OR_UNDER}`, ...range);
    const rows = project.database.all<CopyRow & { path: string }>(
      `DELETE FROM files WHERE ${AT_OR_UNDER} RETURNING path, type, mode, value, uid, gid`,
      ...range,
    );
    return rows.map(({ path: name, ...row }) => [project.pathOf(name), row]);
  }

  /** What comes from where the copy does not reach only enters it, so its new place counts as skipped until the next scan. */
  moveFolder(from: string, to: string, scan: number): void {
    const isKnown = this.get(from)?.type === "folder" && this.covers(from);
    this.take(to);
    for (const [path, row] of this.take(from)) this.set(afterMove(path, from, to), row, scan);
    this.set(from, ABSENT_ROW, scan);
    if (!isKnown) this.set(to, SKIPPED, scan);
  }

  /** The paths that have been recorded since that many scans were finished. With 0, all of them. */
  pathsSince(scans: number): string[] {
    const { project } = this;
    const sql = "SELECT path FROM files INDEXED BY files_by_scan WHERE project = ? AND scan > 0 AND scan > ?";
    const rows: { path: string }[] =
      scans > 0
        ? project.database.all(sql, project.id, scans)
        : project.database.all("SELECT path FROM files WHERE project = ?", project.id);
    return rows.map(({ path }) => project.pathOf(path));
  }

  get deniedPaths(): string[] {
    const { project } = this;
    const sql = "SELECT path FROM files WHERE project = ? AND type = 'denied'";
    return project.database.all<{ path: string }>(sql, project.id).map(({ path }) => project.pathOf(path));
  }

  /** What a scan has stored of each folder, to spare the next one from reading every file. */
  get listings(): [folder: string, data: Uint8Array][] {
    const { project } = this;
    const sql = "SELECT path, data FROM listings WHERE project = ?";
    const rows = project.database.all<{ path: string; data: Uint8Array }>(sql, project.id);
    return rows.map(({ path, data }) => [project.pathOf(path), data]);
  }

  setListing(folder: string, data: Buffer | undefined): void {
    const [{ database, id }, name] = [this.project, this.project.nameOf(folder)];
    if (data) database.run("INSERT OR REPLACE INTO listings VALUES (?, ?, ?)", id, name, data);
    else database.run("DELETE FROM listings WHERE project = ? AND path = ?", id, name);
  }
}
