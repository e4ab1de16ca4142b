// Finds the matches of an ast-grep pattern, and makes the replacement for each.
import type { SgNode } from "@ast-grep/wasm";
import type { Node, Parser, Tree } from "web-tree-sitter";
import type { Replacement } from "../../edit/replacement.ts";
import { replacementLimiter } from "../../edit/replacement-limits.ts";
import type { LineMap, Span } from "../../text/line-map.ts";
import { type CodeLanguage, isCode, languageOf, type NamedSource } from "../languages.ts";
import { wholeWords } from "../names.ts";
import { codeOf } from "../parse/grammar-gaps.ts";
import { limitGarbage } from "../parse/memory.ts";
import { extentOfNode, isNeeded, type NodePart, nodeAt } from "../parse/nodes.ts";
import { brokenLinesOf, parserFor } from "../parse/parser.ts";
import { SourceLines } from "../parse/source-lines.ts";
import { align, type Goal } from "./align.ts";
import { astGrep, type CompiledPattern, compilePattern, listName } from "./ast-grep.ts";
import { fill } from "./fill.ts";
import { isMisgrouped, misreadPlacesOf } from "./loose-grammars.ts";
import { type LeftAlone, METAVARIABLE, type Obstacle, type SyntaxMatches, wordsOfPattern } from "./pattern.ts";
import { type Rewrite, settle } from "./settle.ts";
import { readTemplate, type Template } from "./template.ts";

export interface SyntaxSearch {
  sources: NamedSource[];
  pattern: string;
  replacement: string;
}

/** A search, prepared for one language. */
interface Rewriter extends CompiledPattern {
  language: CodeLanguage;
  parser: Parser;
  pattern: string;
  template: Template;
}

const DART_LINKS = ["selector", "unconditional_assignable_selector"];
const PHP_SUPERGLOBAL = /^\$_(GET|POST|FILES|COOKIE|SESSION|REQUEST|SERVER|ENV)$/;

function rangeOf(node: SgNode): Span {
  using range = node.range();
  using start = range.start;
  using end = range.end;
  return { start: start.index, end: end.index };
}

function treeNodeOf(match: SgNode, root: Node): Node {
  const { start, end } = rangeOf(match);
  const type = match.kind();
  let node = nodeAt(root, start, end);
  while (node.type !== type && node.parent) node = node.parent;
  return node;
}

/** The matched node. In Dart, also the siblings before it, of which the first stands for all of `a.b(c)` up to there. */
function partsOfMatch(last: Node, count: number, text: string): NodePart[] {
  const parts: NodePart[] = [];
  for (let node: Node | null = last; node; node = node.previousNamedSibling) {
    const span = extentOfNode(node, text);
    if (parts.length < count) parts.unshift({ ...span, node });
    else (parts[0] as NodePart).start = span.start;
    if (parts.length === count && !DART_LINKS.includes(node.type) && !node.isExtra) break;
  }
  return parts;
}

function endOfList(match: SgNode, { start }: Goal): number {
  const nodes = match.getMultipleMatches(listName(start));
  const last = nodes.at(-1);
  const end = last ? rangeOf(last).end : 0;
  for (const node of nodes) node.free();
  return end;
}

/** The first line that does not parse, of those that have a match or the pattern's longest word. */
function errorLineOf(tree: Tree, lines: LineMap, matches: Span[], word: string | undefined): number | undefined {
  if (!tree.rootNode.hasError) return undefined;
  const firstBrokenLine = brokenLinesOf(tree);
  for (const { start, end } of [...matches, ...(word ? wholeWords(lines.text, word) : [])]) {
    const line = firstBrokenLine(lines.lineAt(start), lines.lineAt(end - 1));
    if (line) return line;
  }
  return undefined;
}

function matchesIn(text: string, rewriter: Rewriter, limit: (match: Replacement) => void): SyntaxMatches {
  const { language, parser, pattern, rule, goals, template } = rewriter;
  const words = wordsOfPattern(pattern);
  if (!words.every((word) => text.includes(word))) return { matches: [], nested: 0 };
  using parsed = astGrep.parse(language, codeOf(language, text));
  using top = parsed.root();
  const tree: Tree = parsed.getInnerTree();
  const root = tree.rootNode;

  // ast-grep lets `$_GET` match anything, and captures nothing with it.
  const isLiteral = (name: string): boolean =>
    name.startsWith("$_") && (PHP_SUPERGLOBAL.test(name) || !!template.text.match(METAVARIABLE)?.includes(name));
  const lines = new SourceLines(text);
  const spans: Span[] = [];
  const rewrites: Rewrite[] = [];
  const leftAlone: LeftAlone[] = [];
  const leaveAlone = ({ start }: Span, obstacle: Obstacle): void => {
    leftAlone.push({ line: lines.lineAt(start), obstacle });
  };
  let nested = 0;
  // ast-grep gives a match before those inside it.
  for (using match of top.findAll({ rule })) {
    limitGarbage();
    const node = treeNodeOf(match, root);
    const parts = partsOfMatch(node, goals.length, text);
    const span = { start: parts[0]?.start ?? 0, end: parts.at(-1)?.end ?? 0 };
    if (span.start < (rewrites.at(-1)?.end ?? 0)) {
      nested++;
      continue;
    }
    const alignment = align(goals, { text, pattern, parts, isLiteral, endOfList: (goal) => endOfList(match, goal) });
    if (!alignment) continue;
    spans.push(span);
    const nodes = [node, ...alignment.captures.values().flatMap((each) => (each.isList ? [] : [each.node]))];
    const isMisread = nodes.some((each) => each && isMisgrouped(each, language));
    const filled = isMisread ? "grammar" : fill(span, alignment, { pattern, template, text, root });
    if (typeof filled === "string") leaveAlone(span, filled);
    else if (filled.segments.length === 0 && isNeeded(node, text)) leaveAlone(span, "context");
    else {
      limit({ ...filled, text: filled.segments.map((segment) => segment.text).join("") });
      rewrites.push({ ...filled, type: node.type });
    }
  }
  for (const word of words[0] ? misreadPlacesOf(words[0], root, text, language) : []) {
    if (!spans.some(({ start, end }) => start <= word.start && word.end <= end)) leaveAlone(word, "grammar");
  }
  const errorLine = errorLineOf(tree, lines, spans, words[0]);
  const file = { language, parser, lines, tree, mustParse: template.isValid };
  const matches = errorLine ? [] : settle(rewrites, file, leaveAlone);
  tree.delete();
  return { matches, nested, errorLine, leftAlone: leftAlone.sort((a, b) => a.line - b.line) };
}

async function rewriterFor(language: CodeLanguage, { pattern, replacement }: SyntaxSearch): Promise<Rewriter | string> {
  const compiled = await compilePattern(language, pattern);
  if (typeof compiled === "string") return compiled;
  const template = await readTemplate(language, replacement, pattern);
  return { ...compiled, language, parser: await parserFor(language), pattern, template };
}

export async function findRewrites(search: SyntaxSearch): Promise<SyntaxMatches[]> {
  const rewriters = new Map<CodeLanguage, Rewriter | string>();
  const results: SyntaxMatches[] = [];
  const limit = replacementLimiter();
  for (const { name, text } of search.sources) {
    const language = languageOf(name, text);
    if (!isCode(language)) {
      results.push({ matches: [], nested: 0, hasNoGrammar: true });
      continue;
    }
    const rewriter = rewriters.get(language) ?? (await rewriterFor(language, search));
    rewriters.set(language, rewriter);
    if (typeof rewriter !== "string") results.push(matchesIn(text, rewriter, limit));
    else results.push({ matches: [], nested: 0, patternError: `${language}: ${rewriter}` });
  }
  return results;
}
