// Parses the files that a search found, and only as many as it needs.

import { type Language, languageOf } from "../../code/languages.ts";
import { findOccurrences } from "../../code/queries.ts";
import type { Occurrences } from "../../code/symbols/occurrences.ts";
import { type FoundFile, openFound } from "../found-files.ts";
import { batchesOf } from "../match.ts";
import type { Search } from "../search.ts";

export interface ParsedFile extends Occurrences {
  file: FoundFile;
  language: Language | undefined;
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

  hasAll(paths: string[]): boolean {
    return paths.every((path) => this.#byPath.has(path));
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
      this.#byPath.set(file.path, {
        ...(results[index] as Occurrences),
        file,
        language: languageOf(file.path, file.lines.text),
      });
    return this.among(paths);
  }

  /** Yields the files in order. It parses a little ahead of the loop that takes them. */
  async *each(paths: string[]): AsyncGenerator<ParsedFile> {
    for (const group of batchesOf(paths, FIRST_GROUP, MAX_GROUP)) yield* await this.parse(group);
  }
}
