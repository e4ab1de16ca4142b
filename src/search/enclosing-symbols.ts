// Names the declaration around each line that a search found.

import { languageOf } from "../code/languages.ts";
import { findEnclosingSymbols } from "../code/queries.ts";
import type { Enclosing } from "../code/symbols/choose-symbol.ts";
import { indexAfterCharacters } from "../text/characters.ts";
import { type FoundFile, openFound } from "./found-files.ts";
import type { Row } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

/** Where a row's match is in the text. A declaration does not include the indentation before it, so that is skipped. */
function indexOfMatch({ line, column }: Row, file: FoundFile): number {
  const text = file.textOfLine(line);
  const index = Math.max(indexAfterCharacters(text, column - 1), text.search(/\S/));
  return file.lines.startOfLine(line) + Math.min(index, Math.max(0, text.trimEnd().length - 1));
}

/**
 * Context goes under the heading of its match, so that the declarations which it only touches get none. Between two
 * matches, the heading changes where lines were skipped or the later declaration starts.
 */
function addHeadings(rows: Row[], symbols: (Enclosing | null)[]): void {
  let from = 0;
  for (const [index, match] of rows.entries()) {
    if (match.context) continue;
    const around = symbols[index];
    const heading = around ? `${around.label}:${around.line}` : null;
    const top = around?.line ?? match.line;
    let first = index;
    while (first > from && rows[first - 1]?.line === (rows[first] as Row).line - 1) first--;
    const followsOn = first === from && rows[first - 1]?.line === (rows[first] as Row).line - 1;
    for (let at = first; at < rows.length && (at <= index || rows[at]?.context); at++) {
      const row = rows[at] as Row;
      if (!followsOn || at >= index || row.line >= top) row.heading = heading;
    }
    from = index + 1;
  }
}

/** Sets the `symbol` of every row, and its `heading` if that is wanted. */
export async function addEnclosingSymbols(rows: Row[], search: Search, withHeadings = false): Promise<void> {
  for (const row of rows) row.symbol = null;
  const found = [...Map.groupBy(rows, ({ path }) => path)].flatMap(([path, own]) => {
    const file = openFound(path, search);
    return file?.has(own) && languageOf(path, file.lines.text) ? { file, own } : [];
  });
  const sources = found.map(({ file, own }) => ({
    ...file.source,
    indices: own.map((row) => indexOfMatch(row, file)),
  }));
  const symbols = await findEnclosingSymbols(sources, search);
  for (const [at, { own }] of found.entries()) {
    for (const [index, row] of own.entries()) row.symbol = symbols[at]?.[index]?.symbol ?? null;
    if (withHeadings) addHeadings(own, symbols[at] ?? []);
  }
}
