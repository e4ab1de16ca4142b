// Names the declaration around each line of a grep.
import { inBatches } from "../code/code-matches.ts";
import { languageOf } from "../code/languages.ts";
import { runInChild } from "../platform/child-pool.ts";
import { indexAfterCharacters } from "../text/characters.ts";
import { type FoundFile, openFound } from "./found-files.ts";
import type { Row } from "./ripgrep-output.ts";
import type { Search } from "./search.ts";

/** Where a row's match is in the text. A declaration does not include the indentation before it, so that is skipped. */
function indexOf({ line, column }: Row, file: FoundFile): number {
  const text = file.textOfLine(line);
  const index = Math.max(indexAfterCharacters(text, column - 1), text.search(/\S/));
  return file.lines.startOfLine(line) + Math.min(index, Math.max(0, text.trimEnd().length - 1));
}

/** Sets the `symbol` of every row. */
export async function addEnclosingSymbols(rows: Row[], search: Search): Promise<void> {
  for (const row of rows) row.symbol = null;
  const sources = [...Map.groupBy(rows, ({ path }) => path)].flatMap(([name, own]) => {
    const file = openFound(name, search);
    if (!file?.has(own) || !languageOf(name, file.lines.text)) return [];
    return { name, text: file.lines.text, indices: own.map((row) => indexOf(row, file)), rows: own };
  });
  const symbols = await inBatches(sources, search, (batch, options) =>
    runInChild("code/symbolsAt", { sources: batch.map(({ rows, ...source }) => source) }, options),
  );
  for (const [file, source] of sources.entries()) {
    for (const [index, row] of source.rows.entries()) row.symbol = symbols[file]?.[index] ?? null;
  }
}
