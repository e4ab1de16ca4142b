// One project's share of the database: its steps, its copy, and the lock under which they change.
import { isAbsolute, join, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cancelled, ToolError } from "../errors.ts";
import { ABSENT, type Entry, modeOf, sizeOf } from "../files/entry.ts";
import { tryStat } from "../files/lookup.ts";
import { isWithin, pathFrom, withinAny } from "../files/paths.ts";
import { LIMITS } from "../limits.ts";
import { sha256 } from "../platform/hash.ts";
import { FileLock, type Release } from "../platform/lock.ts";
import { Copy, type CopyRow, unkept } from "./copy.ts";
import { type Database, guarded } from "./database.ts";
import { Steps } from "./steps.ts";
import { StoredContents } from "./stored-contents.ts";

/** An entry as a table holds it. `value` is the id of a file's content, or a symlink's target. */
export interface EntryRow {
  type: Entry["type"];
  mode: number | null;
  value: number | string | null;
  /** What comes back gets its owner again, where we may set that. A new owner is no change. */
  uid?: number | null;
  gid?: number | null;
}

export interface Waiting {
  signal: AbortSignal;
  timeoutMs: number;
  /** Called now and then once the wait is longer than an ordinary write's. */
  onHeldUp?(): void;
}

const HELD_UP_MS = 100;

export class Project {
  readonly id: number;
  readonly contents: StoredContents;
  readonly steps: Steps = new Steps(this);
  readonly copy: Copy = new Copy(this);
  #lock: FileLock | undefined;

  constructor(
    readonly database: Database,
    readonly root: string,
  ) {
    this.contents = new StoredContents(database);
    const find = (): number | undefined =>
      database.get<{ id: number }>("SELECT id FROM projects WHERE root = ?", root)?.id;
    this.id =
      find() ?? database.transaction(() => find() ?? database.run("INSERT INTO projects (root) VALUES (?)", root));
  }

  /** A path as the tables hold it: relative to the root if it is inside it, with forward slashes. */
  nameOf(path: string): string {
    return isWithin(this.root, path) ? pathFrom(this.root, path) : path;
  }

  pathOf(name: string): string {
    return isAbsolute(name) ? name : join(this.root, name);
  }

  /** For `path = ? OR (path > ? AND path < ?)`, which then matches what is at or under `path`, if that is not the root. */
  rangeOf(path: string): [string, string, string] {
    const name = this.nameOf(path);
    const slash = isAbsolute(name) ? sep : "/";
    return [name, name + slash, name + String.fromCharCode(slash.charCodeAt(0) + 1)];
  }

  /** Call it in the transaction that writes the row. A file with no hash gets no content. */
  rowOf(entry: Entry): EntryRow {
    const isHashed = entry.type === "file" && /^sha256:./.test(entry.revision);
    const value = isHashed ? this.contents.idOf(entry) : entry.type === "symlink" ? entry.target : null;
    const { uid, gid } = ("inode" in entry && entry.inode) || {};
    return { type: entry.type, mode: modeOf(entry) ?? null, value, uid, gid };
  }

  /** As `rowOf`, for what is now at `path`. The copy leaves a large file out, even if a step holds its content. */
  copyRowOf(path: string, entry: Entry): CopyRow {
    const row = this.rowOf(entry);
    const isUnkept = row.type === "file" && (row.value === null || sizeOf(entry) > LIMITS.edit_bytes);
    return isUnkept ? unkept(tryStat(path) ?? { size: 0, mtimeMs: 0 }) : row;
  }

  entryOf({ type, mode, value, uid, gid }: EntryRow): Entry {
    const inode = typeof uid === "number" ? { uid, gid: gid as number, links: 1 } : undefined;
    if (type === "file") return { ...this.contents.fileOf(value as number | null, mode ?? undefined), inode };
    if (type === "folder") return { type, mode: mode as number, inode };
    return type === "symlink" ? { type, target: value as string } : ABSENT;
  }

  /** The paths whose contents the user has had removed, and that are no longer stored. */
  get forgotten(): string[] {
    const rows = this.database.all<{ path: string }>("SELECT path FROM forgotten WHERE project = ?", this.id);
    return rows.map(({ path }) => this.pathOf(path));
  }

  /** Returns a test of whether a path is at or under one of `forgotten`. */
  forgottenTest(): (path: string) => boolean {
    const paths = new Set(this.forgotten);
    return paths.size > 0 ? withinAny(paths) : () => false;
  }

  /**
   * A tool holds the lock while it writes, and so does a scan. So neither takes a tool's write for someone else's, and a step
   * that they find half recorded has lost its process.
   */
  tryLock(): Release | undefined {
    const { folder } = this.database;
    return guarded(() => {
      this.#lock ??= new FileLock(
        folder ? join(folder, `${sha256(Buffer.from(this.root)).slice(0, 16)}.lock`) : ":memory:",
      );
      return this.#lock.tryTake();
    });
  }

  async lock({ signal, timeoutMs, onHeldUp }: Waiting): Promise<Disposable> {
    for (const start = performance.now(); !signal.aborted; await sleep(1 + 3 * Math.random())) {
      const release = this.tryLock();
      if (release) return { [Symbol.dispose]: release };
      const waited = performance.now() - start;
      if (waited > timeoutMs) {
        const message = `This project's history has been in use for ${timeoutMs / 1000} s, perhaps for its first copy. Nothing changed; try again.`;
        throw new ToolError("timeout", message);
      }
      if (waited > HELD_UP_MS) onHeldUp?.();
    }
    throw cancelled();
  }
}
