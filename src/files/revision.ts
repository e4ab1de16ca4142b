import type { BigIntStats, Stats } from "node:fs";
import { ToolError } from "../errors.ts";
import { sha256 } from "../platform/hash.ts";
import { quoted } from "../text/wording.ts";

const SHOWN_DIGITS = 16;

export interface Revised {
  /** `sha256:` or `stat:`, and 16 digits. */
  readonly revision: string;
  /** The same with every digit, to check a longer one that a caller gives. */
  readonly fullRevision: string;
}

function revised(kind: string, digest: string): Revised {
  return { revision: `${kind}:${digest.slice(0, SHOWN_DIGITS)}`, fullRevision: `${kind}:${digest}` };
}

export function reviseHash(digest: string): Revised {
  return revised("sha256", digest);
}

export function reviseBytes(bytes: Uint8Array): Revised {
  return reviseHash(sha256(bytes));
}

/** A file's identity, size and times as one string. Compare two signatures to see whether the file has changed. */
export function statSignature({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${dev} ${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

/**
 * Whether the file's next change is sure to alter its signature. File times advance in ticks, so two changes within
 * one tick can leave the same times. A tick is usually a few milliseconds. It is up to two seconds where times are
 * whole seconds, as on some file systems and in what Deno reports.
 */
export function hasReliableSignature(stats: Stats | BigIntStats, now = Date.now()): boolean {
  const changedAt = Number(stats.ctimeMs);
  const tickMs = changedAt % 1000 === 0 ? 2100 : 50;
  return now - changedAt > tickMs;
}

/** A signature kept as numbers. The search index holds one for every file, and strings would take far more memory. */
export interface CompactSignature {
  ino: number;
  size: number;
  mtimeMs: number;
  /** NaN if the signature was not reliable when it was taken, so that it matches nothing later. */
  ctimeMs: number;
}

export function compactSignature(stats: Stats): CompactSignature {
  const { ino, size, mtimeMs, ctimeMs } = stats;
  return { ino, size, mtimeMs, ctimeMs: hasReliableSignature(stats) ? ctimeMs : Number.NaN };
}

export function isUnchanged(known: CompactSignature, { ino, size, mtimeMs, ctimeMs }: Stats): boolean {
  return known.ctimeMs === ctimeMs && known.mtimeMs === mtimeMs && known.size === size && known.ino === ino;
}

/** For files too large to hash on every read. */
export function reviseStats(stats: BigIntStats): Revised {
  return revised("stat", sha256(Buffer.from(statSignature(stats))));
}

/** A caller's revision, with its prefix. */
export function parseRevision(input: string): string {
  const [, kind = "sha256", digits] = /^(?:(sha256|stat):)?([0-9a-f]{12,64})$/.exec(input.trim().toLowerCase()) ?? [];
  if (digits) return `${kind}:${digits}`;
  throw new ToolError(
    "invalid_arguments",
    `${quoted(input)} is no revision. Pass one that a read, search or change returned, such as "sha256:9f86d081884c7d65".`,
  );
}

export function isRevisionOf(parsed: string, file: Revised): boolean {
  return file.fullRevision.startsWith(parsed);
}
