// Names the declaration around each line that a search found.

import { languageOf } from "../code/languages.ts";
import { findEnclosingSymbols } from "../code/queries.ts";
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

/** Sets the `symbol` of every row. */
export async function addEnclosingSymbols(rows: Row[], search: Search): Promise<void> {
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
    for (const [index, row] of own.entries()) row.symbol = symbols[at]?.[index] ?? null;
  }
}
