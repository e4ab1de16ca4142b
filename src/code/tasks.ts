// The child process's side of `queries.ts`.
import { partitionPoint, type Span } from "../text/line-map.ts";
import type { KeyFilter } from "./data/data-structure.ts";
import { type DataLanguage, languageOf, type NamedSource } from "./languages.ts";
import { ownName, wholeWords } from "./names.ts";
import type { SyntaxSearch } from "./rewrite/find-rewrites.ts";
import type { SyntaxMatches } from "./rewrite/pattern.ts";
import { type Outline, outlineOf } from "./structure/outline.ts";
import { type SourceText, structureOf } from "./structure/structure-of.ts";
import { chooseSymbol, mayBeMeantBy, SymbolTable } from "./symbols/choose-symbol.ts";
import { type BatchedEdit, checkBatchOfKeys, type KeyBatch } from "./symbols/key-edits.ts";
import { type FoundSymbol, linesOfSymbol, type SymbolQuery } from "./symbols/locate-symbol.ts";
import { declarationsIn, identifiersInSource, occurrencesIn } from "./symbols/occurrences.ts";
import { replaceSymbol, type SymbolEdit, type SymbolEditRequest } from "./symbols/replace-symbol.ts";

export { publicText } from "./structure/outline.ts";
export { findAddedError } from "./syntax/added-error.ts";

export async function outline(source: SourceText): Promise<Outline> {
  return outlineOf(await structureOf(source, ({ signature }) => signature.length > 0));
}

export async function symbol(source: SourceText & SymbolQuery): Promise<FoundSymbol> {
  return linesOfSymbol(await structureOf(source, mayBeMeantBy([source.symbol])), source);
}

export async function symbolEdit(source: SourceText & SymbolEditRequest): Promise<SymbolEdit> {
  return replaceSymbol(await structureOf(source, mayBeMeantBy([source.symbol])), source);
}

export async function batchOfKeys({
  edits,
  ...source
}: SourceText & { language: DataLanguage; edits: BatchedEdit[] }): Promise<KeyBatch> {
  const structure = await structureOf(source, mayBeMeantBy(edits.map(({ symbol }) => symbol)));
  return checkBatchOfKeys(source.language, structure, edits);
}

/** The index of the last part of a symbol's name, in its declaration. */
export async function declaredName(source: SourceText & SymbolQuery): Promise<number> {
  const { name, nameStart, end } = chooseSymbol(await structureOf(source), source.symbol).declaration;
  return nameStart + (wholeWords(source.text.slice(nameStart, end), ownName(name))[0]?.start ?? 0);
}

export async function rewrites(search: SyntaxSearch): Promise<SyntaxMatches[]> {
  return (await import("./rewrite/find-rewrites.ts")).findRewrites(search);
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

async function symbolTableOf({ name, text }: NamedSource, isWanted?: KeyFilter): Promise<SymbolTable | undefined> {
  const language = languageOf(name, text);
  return language && new SymbolTable(await structureOf({ language, text }, isWanted));
}

export const symbolsAt = forEachSource(async (source: NamedSource & { indices: number[] }) => {
  const sorted = source.indices.toSorted((a, b) => a - b);
  const holdsIndex = ({ start, end }: Span): boolean =>
    (sorted[partitionPoint(sorted, (index) => index < start)] ?? end) < end;
  const table = await symbolTableOf(source, holdsIndex);
  return source.indices.map((index) => table?.enclosingAt(index) ?? null);
});
export const topLevelNames = forEachSource(
  async (source: NamedSource) => (await symbolTableOf(source))?.topLevelNames() ?? [],
);
export const occurrences = forEachSource(occurrencesIn);
export const declarationsNamed = forEachSource(declarationsIn);
export const identifiers = forEachSource(identifiersInSource);
