// Works out what `replace_symbol` changes, and refuses if it cannot be sure of that.
import type { Replacement } from "../edit/replacement.ts";
import { ToolError } from "../errors.ts";
import type { Span } from "../text/line-map.ts";
import type { LineRange } from "../text/ranges.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { replaceKey } from "./data/replace-key.ts";
import { isData, type Language } from "./languages.ts";
import type { Declaration, Structure } from "./structure.ts";
import { linesOf, type SymbolQuery, startWithComment, uncertainEndError } from "./symbol-lines.ts";

export interface SymbolEditRequest extends SymbolQuery {
  language: Language;
  newText: string;
  /** The keys that the same batch of edits removes. */
  removed?: Span[];
}

export interface SymbolEdit {
  /** The lines that the symbol covers. The new text replaces them, unless there are `replacements`. */
  lines: LineRange;
  replacements?: Replacement[];
  notes: string[];
}

/** The ways to start a comment. Those in one pattern can belong to the same language. */
const COMMENT_OPENERS = [/^\/[/*]/, /^(#(?![[!]|\s*(define|if|include)\b)|@(type)?doc\b)/, /^--/];

/** Warns if the comment above a declaration is left with nothing to describe, or with a second one after it. */
function commentNotes(declaration: Declaration, structure: Structure, newText: string): string[] {
  const { lines } = structure;
  const start = startWithComment(declaration, structure);
  if (lines.lineAt(start) === lines.lineAt(declaration.start)) return [];
  const kept = `The comment at line ${lines.lineAt(start)} was kept`;
  const code = newText.trimStart();
  if (code === "") return [`${kept}, though what it describes is gone. with_comment includes it.`];
  const comment = lines.slice({ start, end: declaration.start });
  const isDoubled = COMMENT_OPENERS.some((opener) => opener.test(comment) && opener.test(code));
  return isDoubled ? [`${kept}, so there are now two. with_comment includes it.`] : [];
}

/** Leaves out a symbol that names no key, which its own edit reports. */
export function spansOfKeys(structure: Structure, symbols: string[]): Span[] {
  return symbols.flatMap((symbol) => {
    try {
      const { start, end } = chooseSymbol(structure, symbol).declaration;
      return { start, end };
    } catch (error) {
      if (error instanceof ToolError) return [];
      throw error;
    }
  });
}

export async function replaceSymbol(
  structure: Structure,
  { language, symbol, withComment, newText, removed = [] }: SymbolEditRequest,
): Promise<SymbolEdit> {
  const choice = chooseSymbol(structure, symbol);
  const { declaration } = choice;
  const { notes, start, end } = linesOf(declaration, structure, withComment);
  if (declaration.isEndUncertain) throw uncertainEndError(symbol, { start, end });
  if (!withComment) notes.push(...commentNotes(declaration, structure, newText));
  const edit: SymbolEdit = { lines: { start, end }, notes: [...notes, ...choice.notes] };
  if (isData(language) && declaration.key) {
    const from = withComment ? startWithComment(declaration, structure) : declaration.start;
    edit.replacements = await replaceKey(language, structure, declaration.key, from, newText, removed);
  }
  return edit;
}
