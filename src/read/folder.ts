import type { Call } from "../workspace/call.ts";
import type { LocatedFolder } from "./locate.ts";
import { NO_LINES, type ReadResult } from "./result.ts";

export async function readFolder(
  { folder, notes }: LocatedFolder,
  _request: { offset?: number; limit?: number },
  _call: Call,
): Promise<ReadResult> {
  return { path: folder, kind: "directory", revision: null, ...NO_LINES, total_lines: 0, notes };
}
