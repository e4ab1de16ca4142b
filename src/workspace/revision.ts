import type { BigIntStats } from "node:fs";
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

export function reviseBytes(bytes: Uint8Array): Revised {
  return revised("sha256", sha256(bytes));
}

/** Differs after any change to the file that its times can show. */
export function signatureOf({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${dev} ${ino} ${size} ${mtimeNs} ${ctimeNs}`;
}

/** For files too large to hash on every read. */
export function reviseStats(stats: BigIntStats): Revised {
  return revised("stat", sha256(Buffer.from(signatureOf(stats))));
}

/**
 * Whether a further change is sure to alter the signature. Times move in ticks: milliseconds as a rule, but whole
 * seconds on some file systems and in what Deno reports.
 */
export function hasSettled({ ctimeNs }: BigIntStats, now = Date.now()): boolean {
  const tickMs = ctimeNs % 1_000_000_000n === 0n ? 2000 : 50;
  return now - Number(ctimeNs / 1_000_000n) > tickMs;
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
