// Finds the declarations and comments in a file of code, including as many as possible in code that does not parse.
import type { Range, Tree } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { structureOfData } from "../data/data-structure.ts";
import { type CodeLanguage, isData, type Language } from "../languages.ts";
import { errorsIn, type ParsedCode, parse, parseCode } from "../parse/parser.ts";
import { blank, SourceLines, subtractSpans } from "../parse/source-lines.ts";
import { RULES } from "../rules/by-language.ts";
import type { LanguageRules } from "../rules/language-rules.ts";
import { declarationsUnder } from "./declarations.ts";
import { structureOfMarkdown } from "./markdown.ts";
import { endAtClosingBrace, paragraphsOf } from "./repair-spans.ts";
import type { Declaration, Structure } from "./structure.ts";

interface ParseResult extends Pick<Structure, "declarations" | "comments"> {
  errors: Span[];
}

/** Deletes the tree once it has been read. */
function readTree(tree: Tree, rules: LanguageRules, lines: SourceLines, hidden: Span[]): ParseResult {
  try {
    return { ...declarationsUnder(tree.rootNode, rules, lines, hidden), errors: [...errorsIn(tree, lines.text)] };
  } finally {
    tree.delete();
  }
}

function rangeOf({ start, end }: Span, lines: SourceLines): Range {
  return { startIndex: start, endIndex: end, startPosition: lines.pointAt(start), endPosition: lines.pointAt(end) };
}

/** Declarations, keyed by the index at which each one's name starts. */
type DeclarationsByNameStart = Map<number, Declaration>;

/** Adds the declarations that another parse found, and replaces those whose end it found with more certainty. */
function merge(known: DeclarationsByNameStart, again: ParseResult): void {
  for (const each of again.declarations) {
    const first = known.get(each.nameStart);
    if (!first && each.kind !== "member") known.set(each.nameStart, each);
    if (first?.isEndUncertain && !each.isEndUncertain)
      known.set(each.nameStart, { ...each, name: first.name, parts: first.parts });
  }
}

/** Empties and closes the bodies of broken functions, so that they cannot hide the code after them. */
function withBodiesClosed(text: string, broken: Declaration[]): string {
  let closed = "";
  for (const { signature, end } of broken) {
    const inside = text.indexOf("{", (signature[0]?.end ?? end) - 1) + 1;
    if (inside <= closed.length || inside >= end) continue;
    closed += `${text.slice(closed.length, inside)}${blank(text.slice(inside, end - 1))}}`;
  }
  return closed + text.slice(closed.length);
}

/**
 * Blanks every indented line, except for comments. A declaration that contains an unclosed block parses only this way.
 */
function unindentedLines({ text, original }: SourceLines, comments: Span[]): SourceLines {
  let unindented = "";
  for (const { 0: line, index } of text.matchAll(/^[ \t].*/gm)) {
    for (const { start, end } of subtractSpans({ start: index, end: index + line.length }, comments)) {
      unindented += text.slice(unindented.length, start) + " ".repeat(end - start);
    }
  }
  return new SourceLines(unindented + text.slice(unindented.length), original);
}

/**
 * One syntax error can hide every declaration after it, so the text is parsed again in up to three ways:
 * 1. With the bodies of the broken functions emptied.
 * 2. One top-level paragraph at a time, wherever an error spans several lines.
 * 3. If such a paragraph still has errors, with only its unindented lines.
 */
function recoverDeclarations(
  found: ParseResult,
  lines: SourceLines,
  parseAgain: (lines: SourceLines, part?: Span) => ParseResult,
): Declaration[] {
  const { errors, comments, declarations } = found;
  const known: DeclarationsByNameStart = new Map(declarations.map((each) => [each.nameStart, each]));
  const uncertain = declarations.filter((each) => each.isEndUncertain);
  const broken = uncertain.filter(({ kind }) => kind === "function");
  const closed = withBodiesClosed(lines.text, broken);
  if (closed !== lines.text) merge(known, parseAgain(new SourceLines(closed, lines.original)));
  for (const each of broken) known.set(each.nameStart, each);
  const multilineErrors = [...errors, ...uncertain].filter(({ start, end }) => lines.lineAt(start) < lines.lineAt(end));
  const unindented = unindentedLines(lines, comments);
  for (const paragraph of paragraphsOf(lines.text)) {
    const inComment = subtractSpans({ start: paragraph.start - 1, end: paragraph.start }, comments).length === 0;
    const overlapsError = multilineErrors.some(({ start, end }) => start < paragraph.end && paragraph.start < end);
    if (!overlapsError || inComment) continue;
    const alone = parseAgain(lines, paragraph);
    merge(known, alone);
    if (alone.errors.length === 0) continue;
    for (const each of parseAgain(unindented, paragraph).declarations) {
      if (each.kind === "function" && !known.has(each.nameStart))
        known.set(each.nameStart, { ...each, isEndUncertain: true });
    }
  }
  return [...known.values()].sort((a, b) => a.start - b.start);
}

/** Parses again without the attributes that the grammar misreads, if there are any. */
function withAttributesHidden(parsed: ParsedCode, rules: LanguageRules): ParsedCode & { hidden: Span[] } {
  const { parser, tree, lines } = parsed;
  const hidden = rules.misreadAttributes?.(tree.rootNode, lines.original) ?? [];
  let text = "";
  for (const { start, end } of hidden)
    text += lines.text.slice(text.length, start) + blank(lines.text.slice(Math.max(start, text.length), end));
  if (lines.text.startsWith(text)) return { ...parsed, hidden };
  text += lines.text.slice(text.length);
  tree.delete();
  return { ...parsed, tree: parse(parser, text), lines: new SourceLines(text, lines.original), hidden };
}

/** `inspect` gets the tree while it lives, so that a caller who needs more from it does not parse again. */
export async function structureOfCode(
  language: CodeLanguage,
  text: string,
  inspect?: (parsed: ParsedCode) => void,
): Promise<Structure> {
  const rules = RULES[language];
  const lines = new SourceLines(text);
  const parsed = await parseCode(language, text);
  const { parser, error, closers } = parsed;
  inspect?.(parsed);
  const { tree, lines: prepared, hidden } = withAttributesHidden(parsed, rules);
  const found = readTree(tree, rules, prepared, hidden);
  const { comments, errors } = found;
  if (!errors[0]) return { lines, comments, declarations: found.declarations };
  const declarations = recoverDeclarations(found, prepared, (again, part) =>
    readTree(parse(parser, again.text, { only: part && rangeOf(part, again) }), rules, again, hidden),
  );
  if (closers) for (const each of declarations) endAtClosingBrace(each, closers, prepared);
  // In code that may well be valid, a complaint within one line hides nothing and is not worth a note.
  const first = error ? errors[0] : errors.find(({ start, end }) => lines.lineAt(start) < lines.lineAt(end - 1));
  const unparsed = first && {
    line: lines.lineAt(Math.min(first.start, text.length - 1)),
    isCertain: error !== undefined,
  };
  return { lines, comments, declarations, unparsed };
}

// Gives the structure of a file in any language.

export interface Source {
  language: Language;
  text: string;
}

/**
 * The last file's structure is cached, because an outline is usually followed by a read or an edit of one of its
 * symbols.
 */
let last: { language: Language; structure: Structure } | undefined;

async function parseStructure({ language, text }: Source): Promise<Structure> {
  if (language === "Markdown") return structureOfMarkdown(text);
  return isData(language) ? structureOfData(language, text) : structureOfCode(language, text);
}

export async function structureOf({ language, text }: Source): Promise<Structure> {
  if (last?.language !== language || last.structure.lines.text !== text) {
    last = { language, structure: await parseStructure({ language, text }) };
  }
  return last.structure;
}
