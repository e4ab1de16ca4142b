// Counts each distinct text that a pattern matches.
import { ToolError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { clip } from "../text/characters.ts";
import { batchArguments, batchesOf, filesFor } from "./batches.ts";
import { candidatesFor } from "./candidates.ts";
import type { Gaps } from "./gaps.ts";
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import type { Search } from "./search.ts";

export interface TallyEntry {
  text: string;
  count: number;
}

const MAX_TALLY_BYTES = 64 * MIB;
/** Charged for each distinct text besides its length. */
const ENTRY_BYTES = 64;

/** Returns the matched texts, most frequent first. */
export async function tallyOf(search: Search, pattern: Pattern, gaps?: Gaps): Promise<TallyEntry[]> {
  const counts = new Map<string, number>();
  let bytes = 0;
  const add = (record: string): void => {
    // Lines are shown without their endings.
    const text = clip(record.replace(/^\r?\n|\r$|\r(?=\n)/g, ""), LIMITS.line_characters);
    const count = counts.get(text) ?? 0;
    if (text !== "") counts.set(text, count + 1);
    if (text !== "" && count === 0) bytes += ENTRY_BYTES + text.length;
    if (bytes <= MAX_TALLY_BYTES) return;
    throw new ToolError("too_large", "The matches have too many distinct texts to tally. Narrow the pattern or path.");
  };
  // A match that may hold line breaks needs another mark at its end.
  const separator = pattern.multiline ? crypto.randomUUID() : "\n";
  const form = pattern.multiline
    ? [`--replace=\${0}${separator}`]
    : [`--max-columns=${4 * LIMITS.line_characters}`, "--max-columns-preview"];
  const flags = ["--only-matching", "--no-filename", "--text", ...form, ...patternFlags(pattern)];
  const { files } = await candidatesFor(search, pattern, gaps);
  for (const batch of batchesOf(files)) {
    await search.ripgrep([...flags, ...batchArguments(filesFor(search, batch))], splitRecords(separator, add));
  }
  const entries = Array.from(counts, ([text, count]) => ({ text, count }));
  return entries.sort((a, b) => b.count - a.count || (a.text < b.text ? -1 : 1));
}
