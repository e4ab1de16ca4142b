// Refuses new text for a declaration that would lose other code, or change what that code means.
import { ToolError } from "../errors.ts";
import { listed, quoted } from "../text/wording.ts";
import type { CodeLanguage } from "./languages.ts";
import { wholeWords } from "./matches.ts";
import { codeBeside } from "./source-lines.ts";
import { type Declaration, ownName, type Structure } from "./structure.ts";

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

export function refuseSideEffects(
  language: CodeLanguage,
  declaration: Declaration,
  structure: Structure,
  newText: string,
): void {
  refuseLostNames(declaration, structure, newText);
  const effect = sideEffectOf(language, declaration, structure, newText);
  if (!effect) return;
  const message = `${quoted(declaration.name)} ${effect}. Nothing was written. Give text that fits its place, or use replace_lines.`;
  throw new ToolError("invalid_arguments", message);
}
