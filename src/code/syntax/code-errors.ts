// Finds the syntax errors in code. To keep edits quick, it reuses a file's last tree and parses only what changed.
import { Edit, type Parser, type Tree } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { errorsIn, parse, parserFor } from "../parse/parser.ts";
import { differenceBetween, type ParseError, ParseTimeout, SourceLines } from "../parse/source-lines.ts";
import type { Checker, CheckOptions, Verdict } from "./checker.ts";
import { extraErrors } from "./extra-checks.ts";
import { hasWasmParser, secondOpinion } from "./second-opinion.ts";

const MAX_CACHED_TREES = 8;

interface Parsed {
  lines: SourceLines;
  tree: Tree;
  /** How many errors the tree has, of code that an exact parser has accepted. */
  falseAlarms: number;
}

/**
 * The last parse of each file that was valid, oldest first. Trees of broken code are not cached, because the way
 * tree-sitter recovers from an error depends on the tree that it starts from.
 */
const treeCache = new Map<string, Parsed>();

function cacheTree(key: string, parsed: Parsed): void {
  treeCache.get(key)?.tree.delete();
  treeCache.delete(key);
  treeCache.set(key, parsed);
  const [oldest] = treeCache;
  if (!oldest || treeCache.size <= MAX_CACHED_TREES) return;
  oldest[1].tree.delete();
  treeCache.delete(oldest[0]);
}

/** Parses incrementally. Returns the new tree, and a span that covers all the text and nodes that changed. */
function reparse(parser: Parser, last: Parsed, lines: SourceLines, deadline: number): [Tree, changed: Span] {
  const { start, end, oldEnd } = differenceBetween(last.lines.text, lines.text);
  const edited = last.tree.copy();
  try {
    const indexes = { startIndex: start, oldEndIndex: oldEnd, newEndIndex: end };
    const [startPosition, newEndPosition] = [lines.pointAt(start), lines.pointAt(end)];
    edited.edit(new Edit({ ...indexes, startPosition, oldEndPosition: last.lines.pointAt(oldEnd), newEndPosition }));
    const tree = parse(parser, lines.text, { deadline, edited });
    const reshaped = edited.getChangedRanges(tree);
    return [
      tree,
      {
        start: Math.min(start, reshaped[0]?.startIndex ?? start),
        end: Math.max(end, reshaped.at(-1)?.endIndex ?? end),
      },
    ];
  } finally {
    edited.delete();
  }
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
        cacheTree(key, { lines, tree, falseAlarms: errors.length });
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
      cacheTree(key, { lines, tree, falseAlarms: [...errorsIn(tree, text)].length });
    }
    return { errors: error ? [error] : [], isValid };
  };
  return { suspected, verdict };
}
