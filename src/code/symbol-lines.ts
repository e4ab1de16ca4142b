// The lines that a symbol covers, and what a caller who may replace them should know.
import { ToolError } from "../errors.ts";
import { partitionPoint, type Span } from "../text/line-map.ts";
import type { LineRange } from "../text/ranges.ts";
import { quoted } from "../text/wording.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { ownsItsLines } from "./data/replace-key.ts";
import { subtractSpans } from "./source-lines.ts";
import type { Declaration, Structure } from "./structure.ts";

export interface SymbolQuery {
  symbol: string;
  /** Whether the symbol includes the comment above it. */
  withComment?: boolean;
  /** Whether to refuse a declaration whose end is uncertain. */
  mustEnd?: boolean;
}

export interface FoundSymbol extends LineRange {
  /** For a key that shares a line with others, its text alone. */
  excerpt?: string;
  notes: string[];
}

/**
 * Where the comment above a declaration starts or, if it has none, where the declaration does. The comment is the run
 * of comments that have their lines to themselves, with no empty line among or after them.
 */
export function startWithComment({ start }: Span, { lines, comments }: Structure): number {
  let first = start;
  for (let index = partitionPoint(comments, ({ end }) => end <= start) - 1; index >= 0; index--) {
    const comment = comments[index] as Span;
    const before = lines.slice({ start: lines.lineSpanAt(comment.start).start, end: comment.start });
    const gap = lines.slice({ start: comment.end, end: first });
    if (before.trim() !== "" || !/^[^\S\n]*\n?[^\S\n]*$/.test(gap) || lines.text.startsWith("#!", comment.start)) break;
    first = comment.start;
  }
  return first;
}

/** The first and last lines of a span, if they hold other code too. */
function sharedLines({ start, end }: Span, { lines, comments }: Structure): number[] {
  const [firstLine, lastLine] = [lines.lineAt(start), lines.lineAt(end - 1)];
  const beside = [
    { line: firstLine, start: lines.spanOfLine(firstLine).start, end: start },
    { line: lastLine, start: end, end: lines.spanOfLine(lastLine).end },
  ].filter((span) => subtractSpans(span, comments).some((code) => /[^\s;,]/.test(lines.slice(code))));
  return [...new Set(beside.map(({ line }) => line))];
}

export function linesOf(declaration: Declaration, structure: Structure, withComment?: boolean): FoundSymbol {
  const { lines } = structure;
  const from = withComment ? startWithComment(declaration, structure) : declaration.start;
  const end = lines.lineAt(declaration.end - 1);
  const { key } = declaration;
  const excerpt = key && !ownsItsLines(key, structure) ? lines.slice({ start: from, end: key.end }) : undefined;
  const notes = (key ? [] : sharedLines(declaration, structure)).map(
    (line) => `Line ${line} holds other code too, and replace_symbol replaces whole lines.`,
  );
  if (declaration.isEndUncertain)
    notes.push(`The declaration does not parse to its end, so it may not stop at line ${end}.`);
  return { start: lines.lineAt(from), end, excerpt, notes };
}

export function uncertainEndError(symbol: string, { start, end }: LineRange): ToolError {
  const message = `${quoted(symbol)} starts at line ${start}, but its end is uncertain: it may not stop at line ${end}. Nothing was written. Read it, then go by its lines or its text, as replace_lines and str_replace do.`;
  return new ToolError("syntax_error", message, { line: start, column: 1 });
}

export function linesOfSymbol(structure: Structure, { symbol, withComment, mustEnd }: SymbolQuery): FoundSymbol {
  const { declaration, notes } = chooseSymbol(structure, symbol);
  const found = linesOf(declaration, structure, withComment);
  if (mustEnd && declaration.isEndUncertain) throw uncertainEndError(symbol, found);
  return { ...found, notes: [...found.notes, ...notes] };
}
