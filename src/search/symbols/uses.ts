// Collects the uses of a symbol, and pages them.
import type { Occurrences } from "../../code/occurrences.ts";
import { excerptOfBytes } from "../excerpt.ts";
import type { FoundFile, ShownFiles } from "../found-files.ts";
import { useLines } from "../hit-lines.ts";
import { Page } from "../paging.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";
import type { ParsedFiles } from "./parsed-files.ts";
import type { Position } from "./references.ts";

export type PlacedUse = Occurrences["uses"][number] & { file: FoundFile };

export function positionOf({ path, lines }: FoundFile, index: number): Position {
  const line = lines.lineAt(index);
  return { path, line, character: index - lines.startOfLine(line) };
}

function keyOf({ path, line, character }: Position): string {
  return `${line} ${character} ${path}`;
}

/** The first `count` uses in `paths`. With `references`, only those that are among them. */
export async function collectUses(
  paths: string[],
  count: number,
  parsed: ParsedFiles,
  references?: Position[],
): Promise<PlacedUse[]> {
  const confirmed = references && new Set(references.map(keyOf));
  const referring = references && new Set(references.map(({ path }) => path));
  const found: PlacedUse[] = [];
  for await (const { file, uses } of parsed.each(paths.filter((path) => referring?.has(path) ?? true))) {
    for (const use of uses) {
      if (confirmed && !confirmed.has(keyOf(positionOf(file, use.index)))) continue;
      if (found.push({ ...use, file }) >= count) return found;
    }
  }
  return found;
}

function rowOf({ file, index, symbol }: PlacedUse): Row {
  const { path, line, character } = positionOf(file, index);
  const text = file.textOfLine(line);
  return { path, line, ...excerptOfBytes(Buffer.from(text), Buffer.byteLength(text.slice(0, character))), symbol };
}

export function pageOfUses(
  uses: PlacedUse[],
  { offset, limit, budget }: { offset: number; limit: number; budget: number },
  shown: ShownFiles,
  { call }: Search,
): Page<Row> {
  const render = (row: Row, previous: Row | undefined): string => useLines(row, previous, call.workspace.roots);
  const page = new Page(offset, limit, budget, call.forModel ? render : undefined);
  page.skip(Math.min(offset, uses.length));
  const unskipped = uses.slice(offset);
  unskipped.some((use) => page.add(rowOf(use)));
  for (const [file, rows] of Map.groupBy(page.items, (_, index) => (unskipped[index] as PlacedUse).file)) {
    shown.addRowsOf(file, rows);
  }
  return page;
}
