// The lines that a symbol covers, and what a caller who may replace them should know.

import { ToolError } from "../../errors.ts";
import type { Span } from "../../text/line-map.ts";
import type { LineRange } from "../../text/ranges.ts";
import { quoted } from "../../text/wording.ts";
import { ownsItsLines } from "../data/replace-key.ts";
import { startWithComment } from "../structure/own-comment.ts";
import type { Declaration, Structure } from "../structure/structure.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { codeAround } from "./shared-lines.ts";

export interface SymbolQuery {
  symbol: string;
  /** Whether the symbol includes the comment above it. */
  withComment?: boolean;
  /** Whether its text will be written somewhere. The symbol must then name it truly, and its end must be certain. */
  toWrite?: boolean;
}

export interface FoundSymbol extends LineRange {
  /** The text alone of a key that shares a line with others, or of such a declaration if it is to be written. */
  excerpt?: string;
  notes: string[];
}

export function spanOfSymbol(declaration: Declaration, structure: Structure, { withComment }: SymbolQuery): Span {
  return { start: withComment ? startWithComment(declaration, structure) : declaration.start, end: declaration.end };
}

export function linesOf(declaration: Declaration, structure: Structure, query: SymbolQuery): FoundSymbol {
  const { lines } = structure;
  const { key } = declaration;
  const span = spanOfSymbol(declaration, structure, query);
  const [start, end] = [lines.lineAt(span.start), lines.lineAt(span.end - 1)];
  const { before, after } = key ? {} : codeAround(span, structure);
  const shared = [...new Set([...(before ? [start] : []), ...(after ? [end] : [])])];
  const isAlone = key ? !ownsItsLines(key, structure) : query.toWrite && shared.length > 0;
  const notes = shared.map((line) => `Line ${line} holds other code too, which is no part of the symbol.`);
  if (declaration.isEndUncertain)
    notes.push(`The declaration does not parse to its end, so it may not stop at line ${end}.`);
  return { start, end, excerpt: isAlone ? lines.slice(span) : undefined, notes };
}

export function uncertainEndError(symbol: string, { start, end }: LineRange): ToolError {
  const message = `${quoted(symbol)} starts at line ${start}, but its end is uncertain: it may not stop at line ${end}. Nothing was written. Read it, then go by its lines or its text, as replace_lines and str_replace do.`;
  return new ToolError("syntax_error", message, { line: start, column: 1 });
}

export function linesOfSymbol(structure: Structure, query: SymbolQuery): FoundSymbol {
  const { symbol, toWrite } = query;
  const { declaration, notes } = chooseSymbol(structure, symbol, toWrite);
  const found = linesOf(declaration, structure, query);
  if (toWrite && declaration.isEndUncertain) throw uncertainEndError(symbol, found);
  return { ...found, notes: [...found.notes, ...notes] };
}
