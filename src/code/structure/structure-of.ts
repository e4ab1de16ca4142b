// Gives the structure of a file in any language, with as many declarations as possible in code that does not parse.
import type { Tree } from "web-tree-sitter";
import { MIB } from "../../limits.ts";
import type { Span } from "../../text/line-map.ts";
import { type KeyFilter, structureOfData } from "../data/data-structure.ts";
import { type CodeLanguage, isData, type Language } from "../languages.ts";
import { spansOf } from "../names.ts";
import { errorsIn, type ParsedCode, parse, parseCode } from "../parse/parser.ts";
import { blank, SourceLines, subtractSpans, withBlanks, withReplacements } from "../parse/source-lines.ts";
import { RULES } from "../rules/by-language.ts";
import type { LanguageRules } from "../rules/language-rules.ts";
import { declarationsUnder } from "./declarations.ts";
import { structureOfMarkdown } from "./markdown.ts";
import { endAtClosingBrace, paragraphsOf } from "./repair-spans.ts";
import type { Declaration, Structure } from "./structure.ts";

interface ParseResult extends Pick<Structure, "declarations" | "comments"> {
  errors: Span[];
}

function readTree(tree: Tree, rules: LanguageRules, lines: SourceLines, hidden: Span[]): ParseResult {
  return { ...declarationsUnder(tree.rootNode, rules, lines, hidden), errors: [...errorsIn(tree, lines.text)] };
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
  const bodies = broken.flatMap(({ signature, end }) => {
    const start = text.indexOf("{", (signature[0]?.end ?? end) - 1) + 1;
    return start > 0 && start < end ? { start, end, text: `${blank(text.slice(start, end - 1))}}` } : [];
  });
  return withReplacements(text, bodies);
}

/**
 * Blanks every indented line, except for comments. A declaration that contains an unclosed block parses only this way.
 */
function unindentedLines({ text, original }: SourceLines, comments: Span[]): SourceLines {
  const indented = spansOf(/^[ \t].*/gm, text).flatMap((line) => subtractSpans(line, comments));
  return new SourceLines(withBlanks(text, indented), original);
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
  using tree = parsed.tree;
  inspect?.(parsed);
  const hidden = rules.misreadAttributes?.(tree.rootNode, text) ?? [];
  const parseAgain = (again: SourceLines, only?: Span): ParseResult => {
    using part = parse(parser, again.text, { only: only && again.rangeOf(only) });
    return readTree(part, rules, again, hidden);
  };
  const prepared = new SourceLines(withBlanks(parsed.lines.text, hidden), text);
  const found = prepared.text === parsed.lines.text ? readTree(tree, rules, prepared, hidden) : parseAgain(prepared);
  const { comments, errors } = found;
  if (!errors[0]) return { lines, comments, declarations: found.declarations };
  const declarations = recoverDeclarations(found, prepared, parseAgain);
  if (closers) for (const each of declarations) endAtClosingBrace(each, closers, prepared);
  // In code that may well be valid, a complaint within one line hides nothing and is not worth a note.
  const first = error ? errors[0] : errors.find(({ start, end }) => lines.lineAt(start) < lines.lineAt(end - 1));
  const unparsed = first && {
    line: lines.lineAt(Math.min(first.start, text.length - 1)),
    isCertain: error !== undefined,
  };
  return { lines, comments, declarations, unparsed };
}

/** A declaration takes several times the memory of its key, and longer JSON can have millions. */
const MAX_WHOLLY_DECLARED = 4 * MIB;

export interface SourceText {
  language: Language;
  text: string;
}

/**
 * The last file's structure is cached, because an outline is usually followed by a read or an edit of one of its
 * symbols.
 */
let last: { language: Language; structure: Structure } | undefined;

/** Of a very large JSON file, only the first keys are declared, and those that `isWanted`. */
export async function structureOf({ language, text }: SourceText, isWanted?: KeyFilter): Promise<Structure> {
  if (last?.language === language && last.structure.lines.text === text) return last.structure;
  if (isWanted && language === "JSON" && text.length > MAX_WHOLLY_DECLARED)
    return structureOfData(language, text, isWanted);
  const structure =
    language === "Markdown"
      ? structureOfMarkdown(text)
      : await (isData(language) ? structureOfData(language, text) : structureOfCode(language, text));
  last = { language, structure };
  return structure;
}
