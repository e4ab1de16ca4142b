// Finds the syntax errors in code. To keep edits quick, it reuses a file's last tree and parses only what changed.

import { LRUCache } from "lru-cache";
import type { Parser, Tree } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { editedTree, errorsIn, parse, parserFor } from "../parse/parser.ts";
import { differenceBetween, type ParseError, ParseTimeout, SourceLines } from "../parse/source-lines.ts";
import type { Checker, CheckOptions, Verdict } from "./added-error.ts";
import { extraErrors } from "./extra-checks.ts";
import { hasWasmParser, secondOpinion } from "./second-opinion.ts";

interface CachedTree {
  lines: SourceLines;
  tree: Tree;
  /** How many errors the tree has, of code that an exact parser has accepted. */
  falseAlarms: number;
}

/**
 * The last parse of each file that was valid. Trees of broken code are not cached, because the way
 * tree-sitter recovers from an error depends on the tree that it starts from.
 */
const treeCache = new LRUCache<string, CachedTree>({ max: 8, dispose: ({ tree }) => tree.delete() });

/** Parses incrementally. Returns the new tree, and a span that covers all the text and nodes that changed. */
function reparse(parser: Parser, last: CachedTree, lines: SourceLines, deadline: number): [Tree, changed: Span] {
  const difference = differenceBetween(last.lines.text, lines.text);
  using edited = editedTree(last.tree, last.lines, [difference]);
  const tree = parse(parser, lines.text, { deadline, edited });
  const reshaped = edited.getChangedRanges(tree);
  const start = Math.min(difference.start, reshaped[0]?.startIndex ?? difference.start);
  const end = Math.max(difference.start + difference.text.length, reshaped.at(-1)?.endIndex ?? 0);
  return [tree, { start, end }];
}

/** Checks versions of one file. All its parses share `maxMs`, counted once the grammar is loaded. */
export async function codeChecker(
  name: string,
  language: CodeLanguage,
  { maxMs, isInServer }: CheckOptions,
): Promise<Checker> {
  const parser = await parserFor(language);
  const deadline = performance.now() + maxMs;
  const key = `${language} ${name}`;
  const suspected = (text: string): ParseError[] => {
    const lines = new SourceLines(rewriteForParser(language, text), text);
    const check = (tree: Tree, changed: Span, falseAlarms = 0): ParseError[] => {
      const errors = [...errorsIn(tree, text), ...extraErrors(language, tree, lines, changed)];
      const isApart = ({ start, end }: Span): boolean => end < changed.start || changed.end < start;
      if (errors.length === 0 || (errors.length === falseAlarms && errors.every(isApart))) {
        treeCache.set(key, { lines, tree, falseAlarms: errors.length });
        return [];
      }
      tree.delete();
      return errors.sort((a, b) => a.start - b.start);
    };
    const last = treeCache.get(key);
    if (last && check(...reparse(parser, last, lines, deadline), last.falseAlarms).length === 0) return [];
    return check(parse(parser, lines.text, { deadline }), { start: 0, end: text.length });
  };
  const verdict = async (text: string): Promise<Verdict> => {
    if (isInServer && hasWasmParser(language)) throw new ParseTimeout();
    const { error, isValid } = await secondOpinion(language, text);
    if (isValid) {
      // The next edit then needs no second opinion, unless it touches what the grammar rejects.
      const lines = new SourceLines(rewriteForParser(language, text), text);
      const tree = parse(parser, lines.text);
      treeCache.set(key, { lines, tree, falseAlarms: [...errorsIn(tree, text)].length });
    }
    return { errors: error ? [error] : [], isValid };
  };
  return { suspected, verdict };
}
