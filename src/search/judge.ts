// ripgrep's verdict on one batch of files, in each of the forms that a search needs. All keep the batch's order.
import { type Pattern, patternFlags } from "./pattern.ts";
import { splitRecords } from "./ripgrep.ts";
import { lineRows, multilineRows, ROW_FLAGS, type RowReceiver } from "./rows.ts";
import type { Search } from "./search.ts";
import { isUnspellable, targets } from "./targets.ts";

/** Below this many files, starting threads costs more than they save. */
const FEW_FILES = 48;

export interface Count {
  path: string;
  count: number;
}

function threadsFor(batch: string[]): string[] {
  return batch.length <= FEW_FILES ? ["--threads=1"] : [];
}

export async function matchingAmong(
  search: Search,
  pattern: Pattern,
  batch: string[],
  reach = targets,
): Promise<string[]> {
  const matching = new Set<string>();
  const names = batch.map((path) => search.shortened(path));
  const args = ["--files-with-matches", ...threadsFor(batch), ...patternFlags(pattern), ...reach(names)];
  await search.ripgrep(
    args,
    splitRecords("\0", (path) => matching.add(path)),
  );
  return batch.filter((_, index) => matching.has(names[index] as string));
}

export async function countsAmong(search: Search, pattern: Pattern, batch: string[]): Promise<Count[]> {
  const chunks: Buffer[] = [];
  const args = ["--count", ...threadsFor(batch), ...patternFlags(pattern), ...targets(batch)];
  await search.ripgrep(args, (chunk) => void chunks.push(chunk));
  const records = String(Buffer.concat(chunks)).matchAll(/([^\0]+)\0(\d+)\r?\n/g);
  const counts = new Map(records.map(([, path, count]) => [path, Number(count)]));
  return batch.map((path) => ({ path, count: counts.get(path) ?? 0 })).filter(({ count }) => count > 0);
}

/** One thread streams its lines in order, where several would each hold a whole file's. */
export function rowsAmong(
  search: Search,
  pattern: Pattern,
  batch: string[],
  flags: string[],
  receive: RowReceiver,
): Promise<void> {
  const walked = batch.some(isUnspellable);
  const ours: RowReceiver = walked ? (row) => batch.includes(row.path) && receive(row) : receive;
  // Without --text, a NUL would put the line numbers out, or have ripgrep print a warning in place of the lines.
  const form = ["--text", ...(pattern.multiline ? ["--json"] : ROW_FLAGS)];
  const args = [walked ? "--sort=path" : "--threads=1", ...form, ...flags, ...patternFlags(pattern), ...targets(batch)];
  return search.ripgrep(args, pattern.multiline ? multilineRows(ours) : lineRows(ours));
}
