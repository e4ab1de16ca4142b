// Finds the files that have changed since a server was last told, whoever changed them. Comparing file times before
// each question cannot miss a change that has just been made, as a watcher's late event can.
import { type BigIntStats, lstatSync } from "node:fs";
import type { FileChangeType } from "vscode-languageserver-protocol";
import { hasReliableSignature, reviseBytes, statSignature } from "../files/revision.ts";
import { LIMITS } from "../limits.ts";
import { createPace } from "../pace.ts";
import { ripgrep, splitRecords } from "../search/ripgrep.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Document } from "./document.ts";

export const FILE_EVENT = { created: 1, changed: 2, deleted: 3 } as const;

/** Ignored files count, since generated code often is. Installed packages and build output are too many. */
const LEFT_OUT = [".*/", "node_modules/", "site-packages/", "/target/"];

interface Fingerprint {
  signature: string;
  /** Present while the file is so new that another change might leave its signature as it is. */
  revision?: string;
}

function statOf(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

function revisionOnDisk(path: string): string | undefined {
  const document = Document.read(path);
  return document && reviseBytes(document.bytes).revision;
}

function matches({ signature, revision }: Fingerprint, path: string, stats: BigIntStats): boolean {
  return signature === statSignature(stats) && (!revision || revision === revisionOnDisk(path));
}

export class DiskSnapshot {
  #files = new Map<string, Fingerprint>();
  #takenAt = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly root: string,
    private readonly globs: string[],
  ) {}

  get size(): number {
    return this.#files.size;
  }

  get paths(): string[] {
    return [...this.#files.keys()];
  }

  /** Takes the snapshot again, and returns how it differs from the last. */
  async refresh(): Promise<Map<string, FileChangeType>> {
    const signal = AbortSignal.timeout(LIMITS.work_ms);
    const pace = createPace(signal, () => {});
    const takenAt = Date.now();
    const paths: string[] = [];
    const globs = [...this.globs, ...LEFT_OUT.map((glob) => `!${glob}`)].map((glob) => `--glob=${glob}`);
    await ripgrep(this.workspace, ["--files", "--no-ignore", ...globs, "--", this.root], {
      cwd: this.root,
      signal,
      onOutput: splitRecords("\0", (path) => paths.push(path)),
    });

    const files = new Map<string, Fingerprint>();
    const events = new Map<string, FileChangeType>();
    for (const path of paths) {
      const stats = statOf(path);
      if (!stats) continue;
      const revision = hasReliableSignature(stats) ? undefined : revisionOnDisk(path);
      files.set(path, { signature: statSignature(stats), revision });
      const known = this.#files.get(path);
      if (!known || !matches(known, path, stats)) events.set(path, known ? FILE_EVENT.changed : FILE_EVENT.created);
      await pace(files.size, paths.length);
    }
    for (const path of this.#files.keys()) if (!files.has(path)) events.set(path, FILE_EVENT.deleted);
    this.#files = files;
    this.#takenAt = takenAt;
    return events;
  }

  isUnchanged(path: string): boolean {
    const [known, stats] = [this.#files.get(path), statOf(path)];
    return !!stats && (known ? matches(known, path, stats) : hasReliableSignature(stats, this.#takenAt));
  }
}
