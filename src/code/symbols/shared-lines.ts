// Replaces a declaration that shares a line or a statement with other code, and leaves that code as it is.
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import type { Span } from "../../text/line-map.ts";
import { quoted } from "../../text/wording.ts";
import type { CodeLanguage } from "../languages.ts";
import { errorsIn } from "../parse/parser.ts";
import { codeBeside, commaBeside, subtractSpans, withReplacements } from "../parse/source-lines.ts";
import type { Structure } from "../structure/structure.ts";
import { structureOfCode } from "../structure/structure-of.ts";

/** The rest of a span's first and last lines, where that holds other code or a part of a longer comment. */
export function codeAround({ start, end }: Span, { lines, comments }: Structure): { before?: Span; after?: Span } {
  const before = { start: lines.lineSpanAt(start).start, end: start };
  const after = { start: end, end: lines.lineSpanAt(end - 1).end };
  const holdsCode = (span: Span): boolean => {
    const within = comments.filter((comment) => span.start <= comment.start && comment.end <= span.end);
    return subtractSpans(span, within).some((code) => /[^\s;,]|,\s*;/.test(lines.slice(code)));
  };
  return { before: holdsCode(before) ? before : undefined, after: holdsCode(after) ? after : undefined };
}

/** Removes a span with the comma or semicolon that goes with it. Undefined if its whole lines can go. */
function spanRemoval(span: Span, isShared: boolean, structure: Structure): Replacement[] | undefined {
  const { lines } = structure;
  const { text } = lines;
  const [commaBefore, commaAfter] = [commaBeside(span.start, -1, structure), commaBeside(span.end, 1, structure)];
  const next = codeBeside(span.end, 1, structure);
  const isOnLastLine = next >= 0 && lines.lineAt(next) === lines.lineAt(span.end - 1);
  // The last of a list, as in `const a = 1, b = 2;`, leaves the semicolon to the one before it.
  if (commaBefore && !commaAfter && (isShared || !/[})\]]/.test(text.charAt(next)))) {
    const gap = lines.slice({ start: commaBefore.end, end: span.start });
    if (gap.trim() === "") return [{ start: commaBefore.start, end: span.end, text: "" }];
    return [commaBefore, span].map(({ start, end }) => ({ start, end, text: "" }));
  }
  if (!isShared) return undefined;
  const end = isOnLastLine && /[,;]/.test(text.charAt(next)) ? next + 1 : span.end;
  const spaceAfter = (commaAfter && isOnLastLine ? /^\s*/ : /^[ \t]*/).exec(text.slice(end, end + 200))?.[0] ?? "";
  const endsLine = /^(\r?\n|$)/.test(text.slice(end + spaceAfter.length, end + spaceAfter.length + 2));
  const start = endsLine
    ? lines.trimEnd({ start: lines.lineSpanAt(span.start).start, end: span.start }).end
    : span.start;
  return [{ start, end: end + spaceAfter.length, text: "" }];
}

/** A text's structure, and how many errors the grammar finds in it. */
async function parsed(language: CodeLanguage, text: string): Promise<[Structure, number]> {
  let errors = 0;
  const structure = await structureOfCode(language, text, ({ tree }) => {
    errors = [...errorsIn(tree, text)].length;
  });
  return [structure, errors];
}

/** Whether the replacements write whole declarations or nothing, break no syntax, and leave the other declarations. */
async function isClean(language: CodeLanguage, before: Structure, old: Span, changes: Replacement[]): Promise<boolean> {
  const [after, errors] = await parsed(language, withReplacements(before.lines.text, changes));
  if (errors > 0 && errors > (await parsed(language, before.lines.text))[1]) return false;
  const { start, text } = changes[0] as Replacement;
  const written = { start, end: start + text.length };
  const isIn = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;
  const namesOutside = ({ declarations }: Structure, span: Span): string[] =>
    declarations.filter((each) => !isIn(span, each)).map(({ name }) => name);
  const kept = namesOutside(before, old);
  if (kept.join() !== namesOutside(after, written).join()) return false;
  const added = after.declarations.filter((each) => isIn(written, each));
  const oldNames = before.declarations.filter((each) => isIn(old, each)).map(({ name }) => name);
  if (added.some(({ name }) => kept.includes(name) && !oldNames.includes(name))) return false;
  let rest = [written];
  for (const span of [...added, ...after.comments.filter((each) => isIn(written, each))])
    rest = rest.flatMap((part) => subtractSpans(part, [span]));
  return rest.every((part) => /^[\s;,]*$/.test(after.lines.slice(part)));
}

/** Without its semicolon, a CSS property would take the next one for a part of its value. */
function lacksSemicolon(code: string): boolean {
  return /[^;}]$|^--[^;]*$/.test(code.replace(/\/\*.*?\*\//gs, "").trim());
}

/**
 * `span` is the declaration, with its comment if that is wanted. New text may be the declaration alone, or its whole
 * lines with the other code on them. Returns undefined if whole lines are to be replaced.
 */
export async function replaceWithinLines(
  language: CodeLanguage,
  structure: Structure,
  span: Span,
  symbol: string,
  newText: string,
): Promise<Replacement[] | undefined> {
  const { lines } = structure;
  const { before, after } = codeAround(span, structure);
  const isShared = Boolean(before ?? after);
  const code = newText.trim();
  const semicolon = language === "CSS" && lines.text[span.end - 1] === ";" && lacksSemicolon(code) ? ";" : "";
  if (code !== "" && !isShared) return semicolon ? [{ ...span, text: code + semicolon }] : undefined;
  const squeezed = (text: string): string => text.replace(/\s+/g, "");
  const codeIn = (side?: Span): string => squeezed(side ? lines.slice(side) : "");
  const keepsAfter = squeezed(code).endsWith(codeIn(after));
  if (before && keepsAfter && squeezed(code).startsWith(codeIn(before))) return undefined;
  const isEnded = /[;,]$/.test(code) && lines.text[span.end] === code.at(-1);
  const changes =
    code === ""
      ? spanRemoval(span, isShared, structure)
      : [{ ...span, text: isEnded ? code.slice(0, -1) : code + semicolon }];
  if (!changes || (await isClean(language, structure, span, changes))) return changes;
  if (!isShared) return undefined;
  if (keepsAfter && squeezed(code).includes(codeIn(before))) return undefined;
  const line = lines.lineAt(before ? span.start : span.end - 1);
  const message = `${quoted(symbol)} shares line ${line} with other code, which this would lose or break. Nothing was written. Give the declaration alone, or its whole lines with that code unchanged, or use str_replace.`;
  throw new ToolError("ambiguous_match", message, { lines: [line] });
}
