// Collects the uses of a symbol, and pages them. They are found by name, and a language server may then confirm them.

import type { Occurrences } from "../../code/symbols/occurrences.ts";
import { Page, type PageOptions } from "../../text/page.ts";
import type { Call } from "../../workspace/call.ts";
import { perWorkspace } from "../../workspace/workspace.ts";
import type { FoundFile, ShownFiles } from "../found-files.ts";
import { excerptOfBytes, type Row } from "../ripgrep-output.ts";
import type { ParsedFiles } from "./parsed-files.ts";

/** Where a name starts in a file's text, after any BOM. */
export interface NamePlace {
  path: string;
  index: number;
}

/** Finds the references to the name that is declared at a position, or returns undefined if it cannot. */
type FindReferences = (definition: NamePlace, call: Call) => Promise<NamePlace[] | undefined>;

/** `find` is asked when a symbol has one definition. Of the uses found by name, those that it confirms are kept. */
export const referencesOf = perWorkspace((): { find?: FindReferences } => ({}));

export type PlacedUse = Occurrences["uses"][number] & { file: FoundFile };

/** The first `count` uses in `paths`. With `references`, only those that are among them. */
export async function collectUses(
  paths: string[],
  count: number,
  parsed: ParsedFiles,
  references?: NamePlace[],
): Promise<PlacedUse[]> {
  const confirmed = references && new Set(references.map(({ path, index }) => `${index} ${path}`));
  const referring = references && new Set(references.map(({ path }) => path));
  const found: PlacedUse[] = [];
  for await (const { file, uses } of parsed.each(paths.filter((path) => referring?.has(path) ?? true))) {
    for (const use of uses) {
      if (confirmed && !confirmed.has(`${use.index} ${file.path}`)) continue;
      if (found.push({ ...use, file }) >= count) return found;
    }
  }
  return found;
}

function rowOfUse({ file, index, symbol }: PlacedUse): Row {
  const line = file.lines.lineAt(index);
  const text = file.textOfLine(line);
  const matchAt = Buffer.byteLength(text.slice(0, index - file.lines.startOfLine(line)));
  return { path: file.path, line, ...excerptOfBytes(Buffer.from(text), matchAt), symbol };
}

export function pageOfUses(uses: PlacedUse[], options: PageOptions<Row>, shown: ShownFiles): Page<Row> {
  const page = new Page(options);
  // A row takes a while to make, so none is made for the uses before the page.
  page.skipped = Math.min(page.offset, uses.length);
  const unskipped = uses.slice(page.offset);
  page.fill(unskipped.values().map(rowOfUse));
  for (const [file, rows] of Map.groupBy(page.items, (_, index) => (unskipped[index] as PlacedUse).file)) {
    shown.addRowsOf(file, rows);
  }
  return page;
}
