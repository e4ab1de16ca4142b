// Finds the matches of an ast-grep pattern, and makes the replacement for each.
import type { SgNode } from "@ast-grep/wasm";
import type { Tree } from "web-tree-sitter";
import { replacementLimiter } from "../edit/replacement-limits.ts";
import { LineMap, type Span } from "../text/line-map.ts";
import { astGrep, compilePattern, type PatternRule } from "./ast-grep.ts";
import { brokenLinesOf } from "./broken-lines.ts";
import { isComponent, scriptsOnly } from "./components.ts";
import { type CodeLanguage, isCode, languageOf } from "./languages.ts";
import {
  METAVARIABLE,
  type NamedSource,
  type SyntaxMatch,
  type SyntaxMatches,
  wholeWords,
  wordsOfPattern,
} from "./matches.ts";

/** A metavariable, with the commas beside it. */
const PLACEHOLDER = new RegExp(String.raw`(,\s*)?(${METAVARIABLE.source})(?=(,\s*)?)`, "g");

const DART_LINKS = ["selector", "unconditional_assignable_selector"];

function spanOf(node: SgNode): Span {
  using range = node.range();
  using start = range.start;
  using end = range.end;
  // In Dart, a link such as `.b` or `(c)` stands for all of `a.b(c)` up to there.
  using previous = DART_LINKS.includes(node.kind()) ? node.prev() : undefined;
  return { start: previous ? spanOf(previous).start : start.index, end: end.index };
}

/** The text that a metavariable matched, which is empty for a list of no nodes. */
function captureOf(match: SgNode, metavariable: string): Span {
  const name = metavariable.replaceAll("$", "");
  const one = match.getMatch(name);
  const nodes = one ? [one] : match.getMultipleMatches(name);
  const spans = nodes.map(spanOf);
  for (const node of nodes) node.free();
  return { start: spans[0]?.start ?? 0, end: spans.at(-1)?.end ?? 0 };
}

function indentAt(text: string, index: number): string {
  const lineStart = index === 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, index))?.[0] ?? "";
}

/** The replacement for one match. Its lines, and those of what it captured, are indented to fit where they go. */
function fill(replacement: string, match: SgNode, start: number, text: string): string {
  const indent = replacement.includes("\n") ? indentAt(text, start) : "";
  const template = replacement.replace(/\n(?=[^\r\n])/g, `\n${indent}`);
  let filled = "";
  let position = 0;
  for (const { 0: whole, 1: commaBefore = "", 2: name = "", 3: commaAfter = "", index } of template.matchAll(
    PLACEHOLDER,
  )) {
    // `$_GET` captures nothing, so it is text.
    if (name.startsWith("$_")) continue;
    const capture = captureOf(match, name);
    let captured = text.slice(capture.start, capture.end);
    filled += template.slice(position, index);
    if (captured !== "" && index >= position) filled += commaBefore;
    position = index + whole.length;
    // An empty list takes one of its commas with it.
    if (captured === "" && commaBefore === "") position += commaAfter.length;
    // A capture that stays on the first line keeps its own layout.
    if (captured.includes("\n") && filled.includes("\n")) {
      const oldIndent = new RegExp(`\n${indentAt(text, capture.start)}(?=[^\r\n])`, "g");
      captured = captured.replace(oldIndent, `\n${indentAt(filled, filled.length)}`);
    }
    filled += captured;
  }
  return filled + template.slice(position);
}

/** The first line that does not parse, of those that have a match or the pattern's longest word. */
function errorLineOf(tree: Tree, text: string, matches: Span[], word: string | undefined): number | undefined {
  if (!tree.rootNode.hasError) return undefined;
  const firstBrokenLine = brokenLinesOf(tree);
  const lines = new LineMap(text);
  for (const { start, end } of [...matches, ...(word ? wholeWords(text, word) : [])]) {
    const line = firstBrokenLine(lines.lineAt(start), lines.lineAt(end - 1));
    if (line) return line;
  }
  return undefined;
}

function matchesIn(
  language: CodeLanguage,
  text: string,
  rule: PatternRule,
  input: SyntaxSearch,
  limit: (match: SyntaxMatch) => void,
): SyntaxMatches {
  const found: SyntaxMatches = { matches: [], nested: 0 };
  const words = wordsOfPattern(input.pattern);
  if (!words.every((word) => text.includes(word))) return found;
  using parsed = astGrep.parse(language, isComponent(language) ? scriptsOnly(text) : text);
  using root = parsed.root();
  const tree: Tree = parsed.getInnerTree();
  // ast-grep gives a match before those inside it.
  for (using match of root.findAll(rule)) {
    const span = spanOf(match);
    if (span.start < (found.matches.at(-1)?.end ?? 0)) found.nested++;
    else {
      const filled = { ...span, text: fill(input.replacement, match, span.start, text) };
      limit(filled);
      found.matches.push(filled);
    }
  }
  found.errorLine = errorLineOf(tree, text, found.matches, words[0]);
  tree.delete();
  return found;
}

export interface SyntaxSearch {
  sources: NamedSource[];
  pattern: string;
  replacement: string;
}

export async function findSyntax(input: SyntaxSearch): Promise<SyntaxMatches[]> {
  const rules = new Map<CodeLanguage, PatternRule | string>();
  const results: SyntaxMatches[] = [];
  const limit = replacementLimiter();
  for (const { name, text } of input.sources) {
    const language = languageOf(name, text);
    if (!isCode(language)) {
      results.push({ matches: [], nested: 0, hasNoGrammar: true });
      continue;
    }
    const rule = rules.get(language) ?? (await compilePattern(language, input.pattern));
    rules.set(language, rule);
    if (typeof rule === "string") results.push({ matches: [], nested: 0, patternError: `${language}: ${rule}` });
    else results.push(matchesIn(language, text, rule, input, limit));
  }
  return results;
}
