// Functions that run in a child process; see platform/child-pool.ts.

import type { Span } from "../text/line-map.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { type Source, structureOf } from "./file-structure.ts";
import { type DataLanguage, languageOf } from "./languages.ts";
import type { NamedSource, SyntaxMatches } from "./matches.ts";
import { wholeWords } from "./matches.ts";
import { type Outline, outlineOf } from "./outline.ts";
import {
  checkBatchOfKeys,
  type NewSymbolText,
  replaceSymbol,
  type SymbolEdit,
  type SymbolEditRequest,
} from "./replace-symbol.ts";
import { ownName } from "./structure.ts";
import { type FoundSymbol, linesOfSymbol, type SymbolQuery } from "./symbol-lines.ts";
import { SymbolTable } from "./symbol-table.ts";
import type { SyntaxSearch } from "./syntax-matches.ts";

export { findIdentifiers } from "./identifiers.ts";
export { declarationsNamed, occurrences } from "./occurrences.ts";
export { publicText } from "./public-text.ts";
export { findAddedError } from "./syntax/added-error.ts";

export async function outline(source: Source): Promise<Outline> {
  return outlineOf(await structureOf(source));
}

export async function symbol(source: Source & SymbolQuery): Promise<FoundSymbol> {
  return linesOfSymbol(await structureOf(source), source);
}

export async function symbolEdit(source: Source & SymbolEditRequest): Promise<SymbolEdit> {
  return replaceSymbol(await structureOf(source), source);
}

export async function batchOfKeys(source: {
  language: DataLanguage;
  text: string;
  edits: NewSymbolText[];
}): Promise<Span[]> {
  return checkBatchOfKeys(source.language, await structureOf(source), source.edits);
}

/** The index of the last part of a symbol's name, in its declaration. */
export async function declaredName(source: Source & SymbolQuery): Promise<number> {
  const { name, nameStart, end } = chooseSymbol(await structureOf(source), source.symbol).declaration;
  return nameStart + (wholeWords(source.text.slice(nameStart, end), ownName(name))[0]?.start ?? 0);
}

export async function findSyntax(search: SyntaxSearch): Promise<SyntaxMatches[]> {
  return (await import("./syntax-matches.ts")).findSyntax(search);
}

/** Asks a question of each source's declarations. A source with no grammar has an empty answer. */
async function askEach<Each extends NamedSource, Answer>(
  sources: Each[],
  ask: (table: SymbolTable, source: Each) => Answer[],
): Promise<Answer[][]> {
  const answers: Answer[][] = [];
  for (const source of sources) {
    const language = languageOf(source.name, source.text);
    answers.push(language ? ask(new SymbolTable(await structureOf({ language, text: source.text })), source) : []);
  }
  return answers;
}

export function symbolsAt({
  sources,
}: {
  sources: (NamedSource & { indices: number[] })[];
}): Promise<(string | null)[][]> {
  return askEach(sources, (table, { indices }) => indices.map((index) => table.symbolAt(index)));
}

export function topLevelNames({ sources }: { sources: NamedSource[] }): Promise<string[][]> {
  return askEach(sources, (table) => table.topLevelNames());
}
