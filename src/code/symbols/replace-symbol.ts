// Works out what `replace_symbol` changes, and refuses if it cannot be sure of that.
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import type { Span } from "../../text/line-map.ts";
import type { LineRange } from "../../text/ranges.ts";
import { listed, quoted } from "../../text/wording.ts";
import { checkKeyChanges } from "../data/check-keys.ts";
import { replaceKey } from "../data/replace-key.ts";
import { type CodeLanguage, type DataLanguage, isCode, isData, type Language } from "../languages.ts";
import { ownName, wholeWords } from "../names.ts";
import { codeBeside } from "../parse/source-lines.ts";
import type { Declaration, Structure } from "../structure/structure.ts";
import { chooseSymbol } from "./choose-symbol.ts";
import { chooseKey, createKey, keyEditOf, keyNotes } from "./key-edits.ts";
import { linesOf, type SymbolQuery, spanOfSymbol, startWithComment } from "./locate-symbol.ts";
import { replaceWithinLines } from "./shared-lines.ts";

export interface NewSymbolText extends SymbolQuery {
  newText: string;
  /** Whether to add a key that is missing. */
  create?: boolean;
}

export interface SymbolEditRequest extends NewSymbolText {
  language: Language;
  /** The keys that its batch removes, if `checkBatchOfKeys` has passed that batch. */
  removed?: Span[];
}

export interface SymbolEdit {
  /** The lines that the symbol covers. The new text replaces them, unless there are `replacements`. A new key has none. */
  lines?: LineRange;
  replacements?: Replacement[];
  notes: string[];
}

/** The further names in `exports.a = exports.b = …`. */
const CHAINED_EXPORT = /(?<=^[\w.\s=]+=\s*(?:module\.)?exports\.)\w+(?=\s*=[^=>])/g;
const WITH_DIRECTIVES: CodeLanguage[] = ["C", "C++", "C#", "Objective-C", "Swift"];
const DIRECTIVE = /^[ \t]*#[ \t]*(end)?(if|region)/gm;

/** `int a, b;` is one declaration of two names, so new text for `a` must still have `b`. */
function refuseLostNames(declaration: Declaration, { declarations, lines }: Structure, newText: string): void {
  const { start, end, kind, name } = declaration;
  const head = lines.slice({ start, end: Math.min(end, start + 200) });
  // A C record's tag and its `typedef` name the same thing.
  if (kind === "type" && head.startsWith("typedef")) return;
  const others = declarations.filter((each) => each.start === start && each.end === end && each.name !== name);
  const names = [...others.map((each) => ownName(each.name)), ...(head.match(CHAINED_EXPORT) ?? [])];
  const lost = names.filter((own) => own && own !== name && wholeWords(newText, own).length === 0);
  if (lost.length === 0) return;
  const message = `${quoted(name)} is declared together with ${listed(lost.map(quoted))}, which would be lost. Nothing was written. Give the whole statement, or use str_replace.`;
  throw new ToolError("ambiguous_match", message);
}

/** In Python, other indentation would put the code below into the new text, or the new text into the code above. */
function misindentation({ start, end }: Declaration, structure: Structure, newText: string): string | undefined {
  const indentAt = (index: number): number => (index < 0 ? 0 : structure.lines.marginAt(index).search(/[^ \t]|$/));
  const old = indentAt(start);
  const given = /^[ \t]*(?=[^\s#])/m.exec(newText)?.[0].length ?? old;
  const isAbsorbed = given > old && indentAt(codeBeside(start, -1, structure)) >= given;
  const absorbs = given < old && indentAt(codeBeside(end, 1, structure)) > given;
  const startsLine = structure.lines.marginAt(start).trim() === "";
  if (!startsLine || !(isAbsorbed || absorbs)) return undefined;
  return `is indented by ${old}, and its new text by ${given}, which would change the block that code belongs to`;
}

/** How many more `#if` and `#region` a text opens than it closes. */
function openDirectives(text: string): number {
  return text.matchAll(DIRECTIVE).reduce((open, [, end]) => open + (end ? -1 : 1), 0);
}

/** How the new text would change what other code means, if it would. */
function sideEffectOf(
  language: CodeLanguage,
  declaration: Declaration,
  structure: Structure,
  newText: string,
): string | undefined {
  if (language === "Python") return misindentation(declaration, structure, newText);
  if (declaration.isBareBody && newText.trim() === "")
    return "is the whole body of an if or a loop, so the next statement would take its place";
  const open = WITH_DIRECTIVES.includes(language) ? openDirectives(structure.lines.slice(declaration)) : 0;
  return open !== 0 && open !== openDirectives(newText) ? "holds half of an #if or a #region" : undefined;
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

export async function replaceSymbol(structure: Structure, request: SymbolEditRequest): Promise<SymbolEdit> {
  const { language, symbol, withComment, newText, removed } = request;
  const choice = isData(language) ? chooseKey(language, structure, request) : chooseSymbol(structure, symbol, true);
  // A batch adds its keys itself.
  if (!choice)
    return removed ? { replacements: [], notes: [] } : createKey(language as DataLanguage, structure, request);
  const { declaration, notes } = choice;
  const { start, end } = linesOf(declaration, structure, { ...request, toWrite: true });
  if (!withComment) notes.unshift(...commentNotes(declaration, structure, newText));
  const edit: SymbolEdit = { lines: { start, end }, notes };
  if (isData(language)) {
    const change = await replaceKey(language, structure, keyEditOf(declaration, structure, request), removed ?? []);
    if (!removed) await checkKeyChanges(language, structure, [change]);
    edit.replacements = change.replacements;
    notes.push(...keyNotes(declaration, structure, language));
  } else if (isCode(language)) {
    refuseLostNames(declaration, structure, newText);
    const effect = sideEffectOf(language, declaration, structure, newText);
    if (effect) {
      const message = `${quoted(declaration.name)} ${effect}. Nothing was written. Give text that fits its place, or use replace_lines.`;
      throw new ToolError("invalid_arguments", message);
    }
    const span = spanOfSymbol(declaration, structure, request);
    edit.replacements = await replaceWithinLines(language, structure, span, symbol, newText);
  }
  return edit;
}
