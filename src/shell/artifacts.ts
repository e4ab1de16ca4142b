// An artifact is a file in the state folder that holds a command's whole output. It outlasts the process, so that a
// later `filewright call` can read it.
import { closeSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ToolError, toToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import { MIB } from "../limits.ts";
import { randomHex } from "../platform/hash.ts";
import type { Scheme } from "../read/schemes.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { splitSelector } from "../workspace/address.ts";
import { perWorkspace, type Workspace } from "../workspace/workspace.ts";

const MAX_ARTIFACT_BYTES = 64 * MIB;
const MAX_FOLDER_BYTES = 256 * MIB;
const MAX_AGE_MS = 24 * 60 * 60 * 1000;
const FOLDER = "artifacts";
const ID = /^[0-9a-f]{8}$/;

const idsBeingWritten = perWorkspace(() => new Set<string>());

export function isWithinCharacter(bytes: Buffer, at: number): boolean {
  return ((bytes[at] ?? 0) & 0xc0) === 0x80;
}

export function utf8Prefix(bytes: Buffer, maxBytes: number): Buffer {
  let end = maxBytes;
  while (isWithinCharacter(bytes, end)) end--;
  return bytes.subarray(0, end);
}

/** Removes artifacts over a day old, then the oldest others until there is room for a new one of the maximum size. */
function removeOldArtifacts(folder: string, beingWritten: Set<string>): void {
  const files = readdirSync(folder).flatMap((id) => {
    const stats = ID.test(id) && lstatIfPresent(join(folder, id));
    return stats ? { id, size: Number(stats.size), changed: Number(stats.mtimeMs) } : [];
  });
  let room = MAX_FOLDER_BYTES - MAX_ARTIFACT_BYTES;
  for (const { id, size, changed } of files.sort((a, b) => b.changed - a.changed)) {
    room -= size;
    if (!beingWritten.has(id) && (room < 0 || Date.now() - changed > MAX_AGE_MS))
      rmSync(join(folder, id), { force: true });
  }
}

/** Writes one artifact. It never throws, because a full disk must not fail the command that would free it. */
export class Artifact {
  /** Undefined if no file could be made. */
  readonly address: string | undefined;
  /** Set when the file is missing or incomplete, and says why. */
  warning: string | undefined;
  readonly #id = randomHex(8);
  #descriptor: number | undefined;
  #size = 0;

  constructor(private readonly workspace: Workspace) {
    try {
      const folder = workspace.stateFolder(FOLDER);
      removeOldArtifacts(folder, idsBeingWritten(workspace));
      this.#descriptor = openSync(join(folder, this.#id), "wx", 0o600);
      this.address = `artifact://${this.#id}`;
      idsBeingWritten(workspace).add(this.#id);
    } catch (error) {
      this.warning = `The whole output could not be saved: ${toToolError(error).message}`;
    }
  }

  write(bytes: Buffer): void {
    if (this.#descriptor === undefined || this.warning) return;
    const fitting = utf8Prefix(bytes, MAX_ARTIFACT_BYTES - this.#size);
    try {
      writeFileSync(this.#descriptor, fitting);
      this.#size += fitting.length;
      if (fitting.length === bytes.length) return;
      this.warning = `${this.address} holds only the first ${sizeInWords(MAX_ARTIFACT_BYTES)}. To keep more, redirect to a file.`;
    } catch (error) {
      this.warning = `${this.address} holds only the start: ${toToolError(error).message}`;
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    idsBeingWritten(this.workspace).delete(this.#id);
  }
}

export const artifactScheme: Scheme = {
  name: "artifact",
  async open(address, { workspace }) {
    const [id, suffix] = splitSelector(address.slice("artifact://".length));
    const path = join(workspace.settings.stateDir, FOLDER, id);
    if (!ID.test(id) || !lstatIfPresent(path)) {
      const message = `There is no artifact ${quoted(id)}; old ones are cleared. Check the id, or run the command again.`;
      throw new ToolError("not_found", message);
    }
    const file = openFile(path);
    const resource = { path: `artifact://${id}`, name: id, bytes: file.bytes, revision: file.revision, file };
    // The kind is always text, so that output which starts like a PDF or a notebook is not converted.
    return { resource, suffix, kind: "text", notes: [] };
  },
};
