// Finds a symbol's definitions and uses in one file, from a single parse.
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { LineRange } from "../../text/ranges.ts";
import { type CodeLanguage, isCode, languageOf, type NamedSource } from "../languages.ts";
import { ownName, wholeWords } from "../names.ts";
import { type OutlineRow, outlineOf } from "../structure/outline.ts";
import { startWithComment } from "../structure/own-comment.ts";
import type { Declaration, DeclarationKind, Structure } from "../structure/structure.ts";
import { structureOf, structureOfCode } from "../structure/structure-of.ts";
import { candidatesFor } from "./choose-symbol.ts";
import { identifiersInTree } from "./identifiers.ts";
import { SymbolTable } from "./symbol-table.ts";

export interface FoundDefinition {
  symbol: string;
  kind: DeclarationKind;
  /** From its doc comment to its end. */
  lines: LineRange;
  /** The index at which the last part of its name stands. */
  nameIndex: number;
  /** The signatures in it, to show if it is too long. */
  outline: OutlineRow[];
}

export interface Occurrences {
  definitions: FoundDefinition[];
  /** The symbols that end in the same name but are others, as `Order.add` is when `Cart.add` is wanted. */
  namesakes: string[];
  uses: { index: number; symbol: string | null }[];
  /** Set if there is no grammar, or the file is too large for it. Every whole word is then a use, even in a comment. */
  hasNoGrammar?: boolean;
  errorLine?: number;
}

function definitionOf(
  declaration: Declaration,
  nameIndex: number,
  structure: Structure,
  table: SymbolTable,
): FoundDefinition {
  const { lines } = structure;
  const inside = structure.declarations.filter(
    ({ start, end }) => start >= declaration.start && end <= declaration.end,
  );
  return {
    symbol: table.symbolOf(declaration),
    kind: declaration.kind,
    lines: { start: lines.lineAt(startWithComment(declaration, structure)), end: lines.lineAt(declaration.end - 1) },
    nameIndex,
    outline: outlineOf({ ...structure, declarations: inside }).rows,
  };
}

async function occurrencesInCode(language: CodeLanguage, text: string, symbol: string): Promise<Occurrences> {
  const own = ownName(symbol);
  let names: Span[] = [];
  let errorLine: number | undefined;
  const structure = await structureOfCode(language, text, (parsed) => {
    ({ matches: names, errorLine } = identifiersInTree(parsed, wholeWords(text, own)));
  });
  const table = new SymbolTable(structure);
  // An `impl` block and a constructor only use their type's name.
  const declared = table.named(own).filter(({ kind, name, start }) => {
    const isInItsType = (outer: Declaration): boolean => `${outer.name}.${own}` === name && outer.start < start;
    return (
      kind !== "extension" &&
      kind !== "titled" &&
      !(own === symbol && table.named(own).some((outer) => outer.kind === "type" && isInItsType(outer)))
    );
  });
  const nameIndexOf = ({ nameStart, end }: Declaration): number => {
    const index = names[partitionPoint(names, ({ start }) => start < nameStart)]?.start ?? end;
    return structure.lines.lineAt(index) === structure.lines.lineAt(nameStart) ? index : nameStart;
  };
  const ownNames = new Set(declared.map(nameIndexOf));
  const isWanted = ({ name }: Declaration): boolean => `.${name}`.endsWith(`.${symbol}`);
  return {
    definitions: declared.filter(isWanted).map((each) => definitionOf(each, nameIndexOf(each), structure, table)),
    namesakes: declared.filter((each) => !isWanted(each)).map(({ name }) => name),
    uses: names
      .filter(({ start }) => !ownNames.has(start))
      .map(({ start }) => ({ index: start, symbol: table.symbolAt(start) })),
    errorLine,
  };
}

export async function occurrencesIn({ name, text }: NamedSource, { symbol }: { symbol: string }): Promise<Occurrences> {
  const language = languageOf(name, text);
  if (isCode(language)) return occurrencesInCode(language, text, symbol);
  const uses = wholeWords(text, ownName(symbol)).map(({ start }) => ({ index: start, symbol: null }));
  return { definitions: [], namesakes: [], uses, hasNoGrammar: true };
}

export interface DeclarationQuery {
  symbol: string;
  /** The `N` of `symbol#N`. */
  ordinal?: number;
  /** The most to find in one file. */
  limit: number;
}

export async function declarationsIn(
  { name, text }: NamedSource,
  { symbol, ordinal, limit }: DeclarationQuery,
): Promise<FoundDefinition[]> {
  const language = languageOf(name, text);
  // Data that is nested too deeply to parse is passed over.
  const structure = language && (await structureOf({ language, text }).catch(() => undefined));
  if (!structure) return [];
  const table = new SymbolTable(structure);
  const candidates = candidatesFor(symbol, structure.declarations);
  const chosen =
    ordinal === undefined
      ? candidates.filter(({ kind }) => kind !== "extension")
      : candidates.slice(ordinal - 1, ordinal);
  return chosen.slice(0, limit).map((each) => definitionOf(each, each.nameStart, structure, table));
}
