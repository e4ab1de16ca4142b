import { ToolError } from "../../errors.ts";
import { LIMITS } from "../../limits.ts";
import type { Pace } from "../../pace.ts";
import { requireWellFormed } from "../../text/encoding.ts";
import { hasMoreLinesThan } from "../line-endings.ts";
import { BEGIN, type FileHolds, parseEnvelope } from "./envelope.ts";
import type { Patch } from "./file-patch.ts";
import { asMarker, PatchReader } from "./patch-reader.ts";
import { parseUnified } from "./unified.ts";

/** Reads a unified or git diff, or a `*** Begin Patch` envelope, whichever starts first. */
export async function parsePatch(text: string, pace: Pace, fileHolds: FileHolds = () => true): Promise<Patch> {
  if (hasMoreLinesThan(text, LIMITS.patch_lines)) {
    throw new ToolError("too_large", `The patch has over ${LIMITS.patch_lines} lines. Split it, or use write_file.`);
  }
  requireWellFormed(text, "The patch");
  const reader = new PatchReader(text.replace(/^\ufeff/, ""), pace);
  await reader.pace();
  const start = reader.distanceTo((line) => /^(diff --git |--- |@@|\s*\*\*\* )/.test(line)) ?? 0;
  const first = reader.peek(start) ?? "";
  if (/^\*\*\* \w+ File:/.test(first)) {
    reader.skip(start);
    throw reader.malformed(`Put "${BEGIN}" before this line.`);
  }
  const patch = asMarker(first) === BEGIN ? await parseEnvelope(reader, fileHolds) : await parseUnified(reader);
  if (patch.sections.length > 0) return patch;
  const nextStep = `Give a unified diff, with @@ before each hunk, or a "${BEGIN}" envelope with a file in it.`;
  throw new ToolError("invalid_arguments", ["The patch holds no change.", ...patch.notes, nextStep].join(" "));
}
