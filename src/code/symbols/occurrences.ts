// Finds where a name stands in code, as against in a comment or in a string's text, and which of those places define it.
//
// One rule serves every grammar: the name is a whole token, and the token's type does not say that it is text. A name
// that is interpolated into a string is a token of its own, so it counts. Three kinds of code are not parsed into
// tokens, and are read here: a C macro's body, the `{name}` in a Rust format string, and the `$name` in a Kotlin string.
import type { Node, Tree } from "web-tree-sitter";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { LineRange } from "../../text/ranges.ts";
import { type CodeLanguage, isCode, languageOf, type NamedSource } from "../languages.ts";
import { ownName, wholeWords, wordsAsUses } from "../names.ts";
import { codeInMarkup, codeOf, isComponent, rewriteForParser } from "../parse/grammar-gaps.ts";
import { nodeAt } from "../parse/nodes.ts";
import { brokenLinesOf, type ParsedCode, parse, parseCode } from "../parse/parser.ts";
import { type Meaning, type Mention, type Mentions, unknownMention } from "../scopes/meaning.ts";
import { mentionsOf, SCOPE_RULES, type Words } from "../scopes/mentions.ts";
import { type OutlineRow, outlineOf } from "../structure/outline.ts";
import type { Declaration, DeclarationKind, Structure } from "../structure/structure.ts";
import { structureOf, structureOfCode } from "../structure/structure-of.ts";
import { declarationsMeantBy, type Enclosing, SymbolTable } from "./choose-symbol.ts";
import { startWithComment } from "./locate-symbol.ts";

export interface FileMatches<Match extends Span = Span> {
  /** In order, and not overlapping. */
  matches: Match[];
  /** The file's language has no grammar, so nothing was looked for. */
  hasNoGrammar?: boolean;
  /** A line that does not parse and may hold a match, so `matches` cannot be trusted. Errors elsewhere do not count. */
  errorLine?: number;
}

/** The words that grammars use in the types of tokens that are not code. */
const TEXT_TYPE =
  /(^|_)(comment|string|str|text|content|fragment|chars?|character|literal|heredoc|nowdoc|regex|escape)(_|$)/;
/** Ruby's `@name` and `:name`, and Elixir's `name: `, are single tokens. */
const SIGIL = /^(@@?|:)?$/;
const KEY_SUFFIX = /^(:\s*)?$/;
const C_TEXT = /"(?:\\[\s\S]|[^"\\])*"|'(?:\\[\s\S]|[^'\\])*'|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const RUST_FORMAT_MACRO =
  /^(\w+::)*(e?print(ln)?|write(ln)?|format\w*|panic|\w*assert\w*|unreachable|todo|unimplemented|trace|debug|info|warn|error|bail|anyhow|ensure)!/;

function isInMacroCode(body: Node, { start }: Span, text: string): boolean {
  const offset = start - body.startIndex;
  const pieces = text.slice(body.startIndex, body.endIndex).matchAll(C_TEXT);
  return !pieces.some(({ 0: piece, index }) => index <= offset && offset < index + piece.length);
}

function isFormatArgument(content: Node, { start, end }: Span, text: string): boolean {
  const macro = content.parent?.parent?.parent;
  if (macro?.type !== "macro_invocation" || !RUST_FORMAT_MACRO.test(macro.text)) return false;
  // `{{` is a brace as text.
  const braces = /\{*$/.exec(text.slice(Math.max(content.startIndex, start - 16), start))?.[0] ?? "";
  return braces.length % 2 === 1 && /[:}]/.test(text.charAt(end));
}

function isName(node: Node, span: Span, text: string, language: CodeLanguage): boolean {
  const { type } = node;
  if (type === "preproc_arg") return isInMacroCode(node, span, text);
  if (language === "Kotlin" && type === "string_content") {
    return /(?<!\\)\$$/.test(text.slice(Math.max(0, span.start - 2), span.start));
  }
  if (type === "string_content") return isFormatArgument(node, span, text);
  if (TEXT_TYPE.test(type) || !KEY_SUFFIX.test(text.slice(span.end, node.endIndex))) return false;
  // A token with no type of its own is a keyword. Among a Rust macro's arguments, `default` may still be a name.
  const isKeyword = !node.isNamed && node.parent?.type !== "token_tree";
  const sigil = text.slice(node.startIndex, span.start);
  // In Svelte, `$total` is the value of the store `total`.
  return !isKeyword && (SIGIL.test(sigil) || (language === "Svelte" && sigil === "$"));
}

/** Keeps those of `words` that are names in code. */
function identifiersInTree({ language, parser, tree, lines, isValid }: ParsedCode, words: Span[]): FileMatches {
  const { text: rewritten, original: text } = lines;
  const firstBrokenLine = brokenLinesOf(tree);
  const found: FileMatches = { matches: [] };
  let originalTree: Tree | undefined;
  const markup = isComponent(language) ? codeInMarkup(language, text) : undefined;
  for (const word of words) {
    if (markup?.isMarkup(word)) {
      if (markup.isCode(word)) found.matches.push(word);
      continue;
    }
    // A rewrite blanks some code, such as `#if NAME`. Only a parse of the file's own text has those tokens.
    const wasRewritten = rewritten.slice(word.start, word.end) !== text.slice(word.start, word.end);
    if (wasRewritten) originalTree ??= parse(parser, codeOf(language, text));
    const node = nodeAt((wasRewritten && originalTree ? originalTree : tree).rootNode, word.start, word.end);
    // A name that the grammar would take for a keyword has been given a capital.
    const isUppercased =
      wasRewritten &&
      /[A-Z]/.test(rewritten[word.start] ?? "") &&
      isName(nodeAt(tree.rootNode, word.start, word.end), word, text, language);
    if (isUppercased || isName(node, word, text, language)) found.matches.push(word);
    if (isValid || wasRewritten || node.type.includes("comment")) continue;
    const line = node.startPosition.row + 1;
    found.errorLine ??= firstBrokenLine(line, line);
  }
  originalTree?.delete();
  return found;
}

export async function identifiersInSource(
  { name, text }: NamedSource,
  { identifier }: { identifier: string },
): Promise<FileMatches> {
  const language = languageOf(name, text);
  if (!isCode(language)) return { matches: [], hasNoGrammar: true };
  const words = wholeWords(text, identifier);
  if (words.length === 0) return { matches: [] };
  const parsed = await parseCode(language, text);
  using _ = parsed.tree;
  return identifiersInTree(parsed, words);
}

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

export interface PlacedMention extends Mention {
  /** The declaration around it. */
  around: Enclosing | null;
}

export interface Occurrences {
  definitions: FoundDefinition[];
  /** The symbols that end in the same name but are others, as `Order.add` is when `Cart.add` is wanted. */
  namesakes: string[];
  /** Where the name stands, other than in a declaration of its own. */
  uses: PlacedMention[];
  /** Where it stands in one, whether that is a definition or a namesake. */
  declared: PlacedMention[];
  /** What an import of the name from this file gets. */
  exported: Meaning[];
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

/** What each place of a name may mean. In a language with no rules of scope, that is anything. */
function mentionsInTree(parsed: ParsedCode, name: string, names: Span[]): Mentions {
  const { language, parser, lines, isValid } = parsed;
  const rules = SCOPE_RULES[language];
  if (!rules) return { mentions: names.map(({ start }) => unknownMention(start)), exported: [] };
  // Valid code that the grammar rejects has been simplified, and has lost its imports and types.
  const text = isValid ? rewriteForParser(language, lines.original) : lines.text;
  using unsimplified = text === lines.text ? undefined : parse(parser, text);
  const { original } = lines;
  const markup = isComponent(language) ? codeInMarkup(language, original) : undefined;
  const isInTree = ({ start, end }: Span): boolean => text.slice(start, end) === original.slice(start, end);
  const wordsOf = (wanted: string): Words => {
    const all = wholeWords(original, wanted);
    const words = all.filter(isInTree);
    const inCode = (wanted === name ? names : identifiersInTree(parsed, words).matches).filter(isInTree);
    const starts = new Set(inCode.map(({ start }) => start));
    return {
      names: inCode,
      others: words.filter(({ start }) => !starts.has(start)),
      markup: all.flatMap((word) => (markup?.isMarkup(word) ? { ...word, isInExpression: markup.isCode(word) } : [])),
    };
  };
  const { mentions, exported } = mentionsOf(
    name,
    rules,
    (unsimplified ?? parsed.tree).rootNode,
    { text, original },
    wordsOf,
  );
  // What was rewritten for the grammar is not in the tree.
  const unknown = names
    .filter((word) => !isInTree(word) && !markup?.isMarkup(word))
    .map(({ start }) => unknownMention(start));
  return { mentions: [...mentions, ...unknown].sort((a, b) => a.index - b.index), exported };
}

async function occurrencesInCode(language: CodeLanguage, text: string, symbol: string): Promise<Occurrences> {
  const own = ownName(symbol);
  let names: Span[] = [];
  let errorLine: number | undefined;
  let found: Mentions = { mentions: [], exported: [] };
  const structure = await structureOfCode(language, text, (parsed) => {
    ({ matches: names, errorLine } = identifiersInTree(parsed, wholeWords(text, own)));
    found = mentionsInTree(parsed, own, names);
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
  const placed = found.mentions.map((mention) => ({ ...mention, around: table.enclosingAt(mention.index) }));
  const isWanted = ({ name }: Declaration): boolean => `.${name}`.endsWith(`.${symbol}`);
  return {
    definitions: declared.filter(isWanted).map((each) => definitionOf(each, nameIndexOf(each), structure, table)),
    namesakes: declared.filter((each) => !isWanted(each)).map(({ name }) => name),
    uses: placed.filter(({ index }) => !ownNames.has(index)),
    declared: placed.filter(({ index }) => ownNames.has(index)),
    exported: found.exported,
    errorLine,
  };
}

export async function occurrencesIn({ name, text }: NamedSource, { symbol }: { symbol: string }): Promise<Occurrences> {
  const language = languageOf(name, text);
  return isCode(language) ? occurrencesInCode(language, text, symbol) : wordsAsUses(text, symbol);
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
  const candidates = declarationsMeantBy(symbol, structure.declarations);
  const chosen =
    ordinal === undefined
      ? candidates.filter(({ kind }) => kind !== "extension")
      : candidates.slice(ordinal - 1, ordinal);
  return chosen.slice(0, limit).map((each) => definitionOf(each, each.nameStart, structure, table));
}
