// Parses the files that a search found, and only as many as it needs: for one symbol, or for the declarations around lines.

import { languageOf } from "../../code/languages.ts";
import { findEnclosingSymbols, findOccurrences } from "../../code/queries.ts";
import type { Occurrences } from "../../code/symbols/occurrences.ts";
import { indexAfterCharacters } from "../../text/characters.ts";
import { type FoundFile, openFound } from "../found-files.ts";
import { batchesOf } from "../match.ts";
import type { Row } from "../ripgrep-output.ts";
import type { Search } from "../search.ts";

export interface ParsedFile extends Occurrences {
  file: FoundFile;
}

/** The first few files may already fill the page. Later groups grow, to keep both children busy. */
const FIRST_GROUP = 4;
const MAX_GROUP = 64;

export class ParsedFiles {
  /** Undefined for a file that is gone, too large, or not text. */
  readonly #byPath = new Map<string, ParsedFile | undefined>();

  constructor(
    private readonly symbol: string,
    private readonly search: Search,
  ) {}

  /** Those of `paths` that have been parsed so far. */
  among(paths: string[]): ParsedFile[] {
    return paths.flatMap((path) => this.#byPath.get(path) ?? []);
  }

  get unopened(): string[] {
    return [...this.#byPath].filter(([, parsed]) => !parsed).map(([path]) => path);
  }

  async parse(paths: string[]): Promise<ParsedFile[]> {
    const { symbol, search } = this;
    const fresh = paths.filter((path) => !this.#byPath.has(path));
    for (const path of fresh) this.#byPath.set(path, undefined);
    const files = fresh.flatMap((path) => openFound(path, search) ?? []);
    const results = await findOccurrences(
      files.map(({ source }) => source),
      symbol,
      search,
    );
    for (const [index, file] of files.entries())
      this.#byPath.set(file.path, { ...(results[index] as Occurrences), file });
    return this.among(paths);
  }

  /** Yields the files in order. It parses a little ahead of the loop that takes them. */
  async *each(paths: string[]): AsyncGenerator<ParsedFile> {
    for (const group of batchesOf(paths, FIRST_GROUP, MAX_GROUP)) yield* await this.parse(group);
  }
}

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
