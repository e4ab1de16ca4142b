// What a converter gets in the child process, and the errors that all converters share.
import { systemCode, ToolError } from "../errors.ts";
import { lstatIfPresent } from "../files/lookup.ts";
import { openFile } from "../files/open-file.ts";
import { reviseStats } from "../files/revision.ts";
import { LIMITS } from "../limits.ts";
import { clip } from "../text/characters.ts";
import { type ByteSource, memorySource } from "../text/source.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Sheet } from "./document/sheet.ts";

/**
 * The bytes to convert. A large file is sent as its path instead, and the child checks that it still has this revision.
 */
type Payload = Uint8Array | { path: string; revision: string };

export interface JobMessage<Options> {
  payload: Payload;
  shown: string;
  options: Options;
}

export interface Job {
  bytes: ByteSource;
  /** The resource's name, for messages. */
  shown: string;
  progress(done: number, total: number): void;
  /** Set for a query, which takes a workbook's sheets as cells and needs no text made of them. */
  takeSheet?(name: string, sheet: Sheet): void;
}

export function damaged(shown: string, cause: string, nextStep = "Get a fresh copy."): ToolError {
  return new ToolError("unreadable", `${shown} is damaged: ${clip(cause, 200).replace(/[.\s]+$/, "")}. ${nextStep}`, {
    reason: "damaged",
  });
}

export function passwordProtected(shown: string): ToolError {
  return new ToolError("unreadable", `${shown} is password-protected. Ask for a copy saved without a password.`, {
    reason: "password",
  });
}

export function tooLarge(what: string, size?: number): ToolError {
  const limit = LIMITS.document_bytes;
  const amount = size === undefined ? "over" : `${sizeInWords(size)}, over`;
  const message = `${what} is ${amount} the limit of ${sizeInWords(limit)}. Split or unpack it with another program.`;
  return new ToolError("too_large", message, { size, limit });
}

export function requireDocumentSize(what: string, size: number): void {
  if (size > LIMITS.document_bytes) throw tooLarge(what, size);
}

export function readAll(bytes: ByteSource): Buffer {
  return bytes.whole ?? bytes.read(0, bytes.size);
}

async function withBytes<T>(payload: Payload, shown: string, use: (bytes: ByteSource) => T): Promise<Awaited<T>> {
  if (payload instanceof Uint8Array) return await use(memorySource(payload));
  const file = openFile(payload.path);
  const requireRevision = (revision: string | undefined): void => {
    if (revision === payload.revision) return;
    throw new ToolError("io_error", `${shown} changed while it was being read. Read it again.`);
  };
  try {
    requireRevision(file.revision);
    const output = await use(file.bytes);
    const stats = lstatIfPresent(payload.path);
    requireRevision(stats && reviseStats(stats).revision);
    return output;
  } finally {
    file.close();
  }
}

type JobTask<Options, Output> = (message: JobMessage<Options>, progress: Job["progress"]) => Promise<Output>;

/**
 * Wraps a converter as a child task, and loads it on first use. An error from the converter is reported as a damaged
 * file, unless it is a `ToolError`, a system error or a failed allocation.
 */
export function defineTask<Options, Output>(
  load: () => Promise<(job: Job, options: Options) => Output | Promise<Output>>,
): JobTask<Options, Output> {
  return async ({ payload, shown, options }, progress) => {
    const convert = await load();
    try {
      return await withBytes(payload, shown, (bytes) => convert({ bytes, shown, progress }, options));
    } catch (error) {
      if (error instanceof ToolError || systemCode(error)) throw error;
      // A wasm decoder aborts in the same way on bad data and on a failed allocation.
      if (error instanceof WebAssembly.RuntimeError) throw damaged(shown, "its decoder gave up, unless memory ran out");
      // A library that trips over bad data quotes only its own minified code.
      if (error instanceof TypeError) throw damaged(shown, "its structure is broken, or it was cut short");
      const cause = (error as Error | undefined)?.message ?? String(error);
      if (!/out of memory|allocation failed/i.test(cause)) throw damaged(shown, cause);
      throw new ToolError("too_large", `${shown} needs more memory than there is. Split it with another program.`);
    }
  };
}
