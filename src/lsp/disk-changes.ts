// The files that have changed since a server was last told, whoever changed them, in the protocol's terms.
import { basename, dirname, join } from "node:path";
import type { FileChangeType } from "vscode-languageserver-protocol";
import { exists, type Stats, tryStat } from "../files/lookup.ts";
import { hasReliableSignature, isUnchanged, reviseBytes } from "../files/revision.ts";
import type { FileListener, KnownFile } from "../files/tree/file-table.ts";
import { WatchedTree } from "../files/tree/watched-tree.ts";
import type { Pace } from "../pace.ts";
import { escapeRegex } from "../search/pattern.ts";
import { Document } from "./document.ts";

const FILE_EVENT = { created: 1, changed: 2, deleted: 3 } as const;

/** Ignored files count, since generated code often is. Hidden folders, packages and build output are too many. */
const LEFT_OUT = /^(\.|node_modules$|site-packages$)/;

interface ServedFile extends KnownFile {
  /** Present while the file is so new that another change might leave its signature as it is. */
  fingerprint?: string;
}

function fingerprintOf(path: string, { ino, ctimeMs }: Stats): string {
  const document = Document.read(path);
  return `${ino} ${ctimeMs} ${document && reviseBytes(document.bytes).revision}`;
}

export class DiskChanges implements FileListener<ServedFile> {
  /** Goes up with each `take` that finds a change. */
  version = 0;
  readonly #tree: WatchedTree<ServedFile>;
  #events = new Map<string, FileChangeType>();
  #takenAt = 0;

  /** `names` are those of the files that count, with `*` for any text. */
  constructor(root: string, names: string[], pace: Pace) {
    const wanted = new RegExp(`^(${names.map((name) => name.split("*").map(escapeRegex).join(".*")).join("|")})$`, "s");
    const isTarget = (path: string): boolean =>
      basename(path) === "target" && (dirname(path) === root || exists(join(path, "../Cargo.toml")));
    const includes = (path: string, isFolder: boolean): boolean =>
      isFolder ? !LEFT_OUT.test(basename(path)) && !isTarget(path) : wanted.test(basename(path));
    // Times also show what events miss, such as a write through a new hard link in node_modules.
    this.#tree = new WatchedTree(root, { includes, listener: this, maxWatches: 0, pace });
  }

  countIn(folder: string): number {
    return this.#tree.files.under(folder).reduce((count) => count + 1, 0);
  }

  get paths(): string[] {
    return Array.from(this.#tree.files.under(), ({ path }) => path);
  }

  /** What has changed since the last call. */
  async take(): Promise<Map<string, FileChangeType>> {
    const takenAt = Date.now();
    await this.#tree.refresh();
    const events = this.#events;
    this.#events = new Map();
    this.#takenAt = takenAt;
    if (events.size > 0) this.version++;
    return events;
  }

  /** Whether a file is as it was at the last `take`. */
  isUnchanged(path: string): boolean {
    const [known, stats] = [this.#tree.files.get(path), tryStat(path)];
    if (!stats) return false;
    if (!known) return hasReliableSignature(stats, this.#takenAt);
    return known.fingerprint ? known.fingerprint === fingerprintOf(path, stats) : isUnchanged(known, stats);
  }

  created(file: KnownFile): ServedFile {
    this.#events.set(file.path, this.#events.has(file.path) ? FILE_EVENT.changed : FILE_EVENT.created);
    return file;
  }

  /** A report of a file that has not really changed must be dropped, since one of a lock file restarts the server. */
  changed(file: ServedFile, stats: Stats): void {
    const { path, fingerprint: before } = file;
    const isTooNew = Number.isNaN(file.ctimeMs);
    const now = before || isTooNew ? fingerprintOf(path, stats) : undefined;
    file.fingerprint = isTooNew ? now : undefined;
    if ((!before || before !== now) && !this.#events.has(path)) this.#events.set(path, FILE_EVENT.changed);
  }

  removed({ path }: ServedFile): void {
    this.#events.set(path, FILE_EVENT.deleted);
  }
}
