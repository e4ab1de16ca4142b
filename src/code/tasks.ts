// The child process's side of `queries.ts`.

import type { Span } from "../text/line-map.ts";
import { type DataLanguage, languageOf, type NamedSource } from "./languages.ts";
import { ownName, wholeWords } from "./names.ts";
import type { SyntaxSearch } from "./rewrite/find-rewrites.ts";
import type { SyntaxMatches } from "./rewrite/pattern.ts";
import { type Outline, outlineOf } from "./structure/outline.ts";
import { type Source, structureOf } from "./structure/structure-of.ts";
import { chooseSymbol } from "./symbols/choose-symbol.ts";
import { identifiersIn } from "./symbols/identifiers.ts";
import { type FoundSymbol, linesOfSymbol, type SymbolQuery } from "./symbols/locate-symbol.ts";
import { declarationsIn, occurrencesIn } from "./symbols/occurrences.ts";
import {
  checkBatchOfKeys,
  type NewSymbolText,
  replaceSymbol,
  type SymbolEdit,
  type SymbolEditRequest,
} from "./symbols/replace-symbol.ts";
import { SymbolTable } from "./symbols/symbol-table.ts";

export { publicText } from "./structure/public-text.ts";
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
  return (await import("./rewrite/find-rewrites.ts")).findSyntax(search);
}

/** Makes a task that answers one query for each of its sources in turn. */
function forEachSource<Each, Query, Answer>(
  answer: (source: Each, query: Query) => Promise<Answer>,
): (request: Query & { sources: Each[] }) => Promise<Answer[]> {
  return async (request) => {
    const answers: Answer[] = [];
    for (const source of request.sources) answers.push(await answer(source, request));
    return answers;
  };
}

async function symbolTableOf({ name, text }: NamedSource): Promise<SymbolTable | undefined> {
  const language = languageOf(name, text);
  return language && new SymbolTable(await structureOf({ language, text }));
}

export const symbolsAt = forEachSource(async (source: NamedSource & { indices: number[] }) => {
  const table = await symbolTableOf(source);
  return source.indices.map((index) => table?.symbolAt(index) ?? null);
});
export const topLevelNames = forEachSource(
  async (source: NamedSource) => (await symbolTableOf(source))?.topLevelNames() ?? [],
);
export const occurrences = forEachSource(occurrencesIn);
export const declarationsNamed = forEachSource(declarationsIn);
export const findIdentifiers = forEachSource(identifiersIn);
