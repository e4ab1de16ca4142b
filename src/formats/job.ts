// What a converter gets in the child process, and the errors that all converters share.
import { ToolError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { clip } from "../text/characters.ts";
import type { ByteSource } from "../text/source.ts";
import { sizeInWords } from "../text/wording.ts";
import type { Sheet } from "./document/sheet.ts";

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
