// Finds the syntax errors in code. To keep edits quick, it reuses a file's last tree and parses only what changed.
import { LRUCache } from "lru-cache";
import type { Node, Parser, Tree } from "web-tree-sitter";
import { clip } from "../../text/characters.ts";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { rewriteForParser } from "../parse/grammar-gaps.ts";
import { field } from "../parse/nodes.ts";
import { editedTree, errorsIn, parse, parserFor } from "../parse/parser.ts";
import { differenceBetween, type ParseError, ParseTimeout, SourceLines } from "../parse/source-lines.ts";
import type { Checker, SyntaxCheck, Verdict } from "./added-error.ts";
import { hasWasmParser, secondOpinion } from "./second-opinion.ts";

const EXTRAS = ["comment", "line_continuation", "ERROR"];
const HANDLERS = ["except_clause", "except_group_clause", "finally_clause"];

/** The white space before a node, or undefined if the node does not start its line. */
function indentOfNode({ startIndex }: Node, lines: SourceLines): string | undefined {
  const { start } = lines.lineSpanAt(startIndex);
  const before = lines.slice({ start, end: startIndex });
  const continues = /\\\r?\n$/.test(lines.text.slice(Math.max(0, start - 3), start));
  return continues || before.trim() ? undefined : before.replace(/.*\f/, "");
}

function errorAtNode({ startIndex }: Node, message: string): ParseError {
  return { start: startIndex, end: startIndex, message };
}

/** Reports the first of `nodes` that starts a line with different indentation from the others. */
function misaligned(nodes: Node[], lines: SourceLines, margin?: string): ParseError[] {
  let expected = margin;
  const stray = nodes.find((node) => {
    const indent = indentOfNode(node, lines) ?? expected;
    expected ??= indent;
    return indent !== expected;
  });
  return stray ? [errorAtNode(stray, "indentation does not match the lines before")] : [];
}

function isPythonCode({ type }: Node): boolean {
  return !EXTRAS.includes(type);
}

function blockErrors(node: Node, lines: SourceLines): ParseError[] {
  const parts = node.namedChildren.filter(isPythonCode);
  if (node.type === "block")
    return parts.length > 0 ? misaligned(parts, lines) : [errorAtNode(node, "expected an indented block")];
  if (node.type === "decorated_definition") return misaligned(parts, lines);
  if (node.type === "try_statement" && !parts.some(({ type }) => HANDLERS.includes(type))) {
    return [errorAtNode(node, '"try" has no "except" or "finally"')];
  }
  return misaligned([node, ...parts.filter(({ type }) => type.endsWith("_clause") && type !== "with_clause")], lines);
}

const BLOCK_TYPES = [
  "block",
  "decorated_definition",
  "if_statement",
  "for_statement",
  "while_statement",
  "try_statement",
];

/** Checks the indentation of the statements that contain or touch `changed`. */
function pythonIndentErrors({ rootNode }: Tree, lines: SourceLines, changed: Span): ParseError[] {
  // A block that has lost its statements ends at the last code before the change.
  const { start } = lines.lineSpanAt(lines.trimEnd({ start: 0, end: changed.start }).end);
  const end = lines.lineSpanAt(changed.end).end + 1;
  const outermost = rootNode.namedChildren.filter(
    (node) => start <= node.startIndex && node.startIndex <= end && isPythonCode(node),
  );
  const blocks = rootNode.descendantsOfType(BLOCK_TYPES, lines.pointAt(start), lines.pointAt(end));
  return [...misaligned(outermost, lines, ""), ...blocks.flatMap((node) => blockErrors(node, lines))];
}

/** Checks that the opening and closing tags match in each element that overlaps `changed`. */
function jsxTagErrors({ rootNode }: Tree, lines: SourceLines, changed: Span): ParseError[] {
  const nameOf = (tag: Node): string => {
    const name = field(tag, "name");
    return name ? lines.original.slice(name.startIndex, name.endIndex).replace(/\s/g, "") : "";
  };
  const [start, end] = [lines.pointAt(changed.start), lines.pointAt(Math.min(changed.end + 1, lines.text.length))];
  return rootNode.descendantsOfType("jsx_element", start, end).flatMap((element) => {
    const [open, close] = [field(element, "open_tag"), field(element, "close_tag")];
    if (!open || !close || element.hasError || nameOf(open) === nameOf(close)) return [];
    const message = `<${clip(nameOf(open), 40)}> is closed by </${clip(nameOf(close), 40)}>`;
    return [{ start: close.startIndex, end: close.endIndex, message }];
  });
}

/** Closing words at the start of a line, and the node type that the grammar gives one that closes nothing. */
const CLOSERS: Partial<Record<CodeLanguage, { words: RegExp; parsedAs: string }>> = {
  Ruby: { words: /^[ \t]*(end)(?!\S)/gm, parsedAs: "identifier" },
  Bash: { words: /^[ \t]*(fi|done|esac|\})(?!\S)/gm, parsedAs: "command_name" },
};

function strayCloserErrors({ rootNode }: Tree, text: string, language: CodeLanguage): ParseError[] {
  const closers = CLOSERS[language];
  if (!closers) return [];
  return [...text.matchAll(closers.words)].flatMap(({ 0: line, 1: word = "", index }) => {
    const end = index + line.length;
    const start = end - word.length;
    const node = rootNode.descendantForIndex(start, end);
    const isName = node?.type === closers.parsedAs || node?.parent?.type === closers.parsedAs;
    return isName ? [{ start, end, message: `"${word}" closes nothing` }] : [];
  });
}

/**
 * Looks for common editing mistakes that the grammars accept, so that the exact parser is asked about them:
 * - Python's grammar accepts almost any indentation.
 * - The JSX grammars let any closing tag end any element.
 * - The Ruby and Bash grammars parse a surplus closing word, such as `end` or `fi`, as a name.
 *
 * The first two are looked for only around `changed`.
 */
function extraErrors(language: CodeLanguage, tree: Tree, lines: SourceLines, changed: Span): ParseError[] {
  if (language === "Python") return pythonIndentErrors(tree, lines, changed);
  if (language === "TSX" || language === "JavaScript") return jsxTagErrors(tree, lines, changed);
  return strayCloserErrors(tree, lines.original, language);
}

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
export async function codeChecker(language: CodeLanguage, { name, maxMs, isInServer }: SyntaxCheck): Promise<Checker> {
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
