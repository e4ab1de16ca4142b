// Keeps converted text in the state folder, where ripgrep can search it. Processes share the folder with no lock: every
// file arrives whole by a rename, a name always stands for the same content, and an entry is written after its text.

import { readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { LRUCache } from "lru-cache";
import { lstatIfPresent, orNothing } from "../../files/lookup.ts";
import { openFile } from "../../files/open-file.ts";
import { hasReliableSignature, statSignature } from "../../files/revision.ts";
import { LIMITS } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import { hashOfJson, randomHex } from "../../platform/hash.ts";
import { VERSION } from "../../version.ts";
import { CACHE_FOLDER, perWorkspace, type Workspace } from "../../workspace/workspace.ts";

/** The document that a text was made from, as it was then. */
interface TextOrigin {
  path: string;
  signature: string;
  revision: string;
}

export interface CachedText {
  source: TextOrigin;
  /** Why there is nothing to search. */
  failure?: "damaged" | "password" | "no text";
  size: number;
  /** For a PDF, the line on which each page that has been converted starts. */
  pageStarts?: number[];
  pageCount?: number;
  /** For a PDF, whether any of those pages has text. */
  hasText?: boolean;
  mode?: "document";
}

/** A small file takes a whole block of the disk. */
const BLOCK_BYTES = 4096;
const KEY_DIGITS = 32;

/** By stat signature, so that a later search need not hash every document again. */
const revisionsOf = perWorkspace(() => new LRUCache<string, string>({ max: 20_000 }));

function signatureAt(path: string): string {
  const stats = lstatIfPresent(path);
  return stats ? statSignature(stats) : "";
}

export class TextCache {
  readonly #folder: string;
  /** Another build may convert differently. */
  readonly #build = [VERSION, statSync(process.execPath, { throwIfNoEntry: false })?.size];
  /** The keys whose text has been handed out. */
  readonly #inUse = new Set<string>();

  constructor(private readonly workspace: Workspace) {
    this.#folder = workspace.stateFolder(CACHE_FOLDER, "documents");
  }

  /** The name can decide the format, and the policy which attachments are named. */
  keyOf(path: string, encoding: string | undefined, revision = this.#revisionOf(path)): string {
    const { hasPatterns, fingerprint } = this.workspace.roots.policy;
    const parts = [this.#build, revision, basename(path), encoding, hasPatterns && [fingerprint, path]];
    return hashOfJson(parts).slice(0, KEY_DIGITS);
  }

  #revisionOf(path: string): string {
    const revisions = revisionsOf(this.workspace);
    const known = revisions.get(signatureAt(path));
    if (known) return known;
    const file = openFile(path);
    file.close();
    if (hasReliableSignature(file.stats)) revisions.set(statSignature(file.stats), file.revision);
    return file.revision;
  }

  textPath(key: string, { pageStarts }: CachedText): string {
    this.#inUse.add(key);
    return join(this.#folder, `${key}-${pageStarts?.length ?? 0}.txt`);
  }

  read(key: string, entry: CachedText): string {
    return readFileSync(this.textPath(key, entry), "utf8");
  }

  /** Marks the entry as just used. One that is damaged, or has lost its text, is missing. */
  get(key: string): CachedText | undefined {
    try {
      const entry = this.#entryAt(key);
      const now = new Date();
      for (const each of [join(this.#folder, `${key}.json`), this.textPath(key, entry)]) utimesSync(each, now, now);
      return statSync(this.textPath(key, entry)).size === entry.size ? entry : undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, facts: Omit<CachedText, "size">, text: Uint8Array = new Uint8Array()): CachedText {
    const entry = { ...facts, size: text.length };
    this.#write(this.textPath(key, entry), text);
    this.#write(join(this.#folder, `${key}.json`), JSON.stringify(entry));
    return entry;
  }

  #write(path: string, content: string | Uint8Array): void {
    const staged = `${path}.${randomHex(8)}`;
    writeFileSync(staged, content, { mode: 0o600 });
    renameSync(staged, path);
  }

  /** Deletes the text, but for that in use, of every document that has been deleted, changed or hidden by its project. */
  async dropOutdated(pace: Pace): Promise<void> {
    const byKey = Map.groupBy(readdirSync(this.#folder), (name) => name.slice(0, KEY_DIGITS));
    for (const [key, names] of byKey) {
      // Text with no entry is still being written.
      if (this.#inUse.has(key) || !names.includes(`${key}.json`)) continue;
      if (!orNothing(() => this.#isCurrent(this.#entryAt(key).source)))
        for (const name of names) rmSync(join(this.#folder, name), { force: true });
      await pace(0, 1);
    }
  }

  #isCurrent({ path, signature, revision }: TextOrigin): boolean {
    // `--deny` is not asked, since it is this process's alone, and another may be searching the text.
    if (this.workspace.roots.policy.ruleHiding(path, false)?.name === "hidden") return false;
    return signatureAt(path) === signature || this.#revisionOf(path) === revision;
  }

  #entryAt(key: string): CachedText {
    return JSON.parse(readFileSync(join(this.#folder, `${key}.json`), "utf8"));
  }

  /** Deletes the least recently used files until the rest fit. */
  trim(limit: number = LIMITS.document_cache_bytes): void {
    const files = readdirSync(this.#folder).flatMap((name) => {
      const stats = statSync(join(this.#folder, name), { throwIfNoEntry: false });
      return stats ? { name, usedAt: stats.mtimeMs, size: Math.max(BLOCK_BYTES, stats.size) } : [];
    });
    let total = 0;
    for (const { name, size } of files.sort((a, b) => b.usedAt - a.usedAt)) {
      total += size;
      if (total > limit) rmSync(join(this.#folder, name), { force: true });
    }
  }
}
