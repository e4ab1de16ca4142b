import { ToolError } from "../../errors.ts";
import { requireWellFormed } from "../../text/encoder.ts";
import { BEGIN, parseEnvelope } from "./envelope.ts";
import { PatchReader } from "./reader.ts";
import type { FilePatch } from "./types.ts";
import { parseUnified } from "./unified.ts";

/** Reads a unified or git diff, or a `*** Begin Patch` envelope, whichever starts first. */
export function parsePatch(patch: string): FilePatch[] {
  requireWellFormed(patch, "The patch");
  const reader = new PatchReader(patch.replace(/^\ufeff/, ""));
  while (reader.peek() !== undefined && !/^(diff --git |--- |@@|\s*\*\*\* )/.test(reader.peek() ?? "")) reader.skip();
  if (/^\*\*\* \w+ File:/.test(reader.peek() ?? "")) throw reader.malformed(`Put "${BEGIN}" before this line.`);
  const sections = reader.peek()?.trim() === BEGIN ? parseEnvelope(reader) : parseUnified(reader);
  if (sections.length > 0) return sections;
  throw new ToolError(
    "invalid_arguments",
    `The patch holds no change. Give a unified diff, with @@ before each hunk, or a "${BEGIN}" envelope with a file in it.`,
  );
}
