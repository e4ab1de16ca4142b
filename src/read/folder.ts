import { entryLine } from "../search/entry-line.ts";
import type { ListedEntry } from "../search/listing.ts";
import { counted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import type { LocatedFolder } from "./location.ts";
import type { ReadResult } from "./result.ts";

const DEPTH = 2;

/** Reads a folder's listing as if it were a file in which each entry is one line. */
export async function readFolder(
  { folder, notes }: LocatedFolder,
  { offset, limit }: { offset?: number; limit?: number },
  call: Call,
): Promise<ReadResult & { entries: ListedEntry[] }> {
  const { roots, settings } = call.workspace;
  call.ignore(["column", "style", "encoding", "mode", "pages", "if_changed"], "not used for a folder");
  const { listPage } = await import("../search/listing.ts");
  const { entries, skipped, total } = await listPage(folder, DEPTH, offset || 1, limit || settings.lineLimit, call);
  const end = skipped + entries.length;
  if (entries.length === 0) {
    notes.push(
      total ? `That is past the end: there are ${counted(total, "entry", "entries")}.` : "The folder is empty.",
    );
  }
  return {
    path: folder,
    kind: "directory",
    revision: null,
    start_line: entries.length > 0 ? skipped + 1 : 0,
    end_line: entries.length > 0 ? end : 0,
    total_lines: total,
    next_offset: end < total ? end + 1 : null,
    content: entries.map((entry) => entryLine(entry, roots)).join("\n"),
    entries,
    truncated: end < total && entries.length !== limit,
    notes,
  };
}
