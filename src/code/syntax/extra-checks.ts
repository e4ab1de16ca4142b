// Looks for common editing mistakes that the grammars accept, so that the exact parser is asked about them:
// - Python's grammar accepts almost any indentation.
// - The JSX grammars let any closing tag end any element.
// - The Ruby and Bash grammars parse a surplus closing word, such as `end` or `fi`, as a name.
import type { Node, Tree } from "web-tree-sitter";
import { clip } from "../../text/characters.ts";
import type { Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { field } from "../parse/nodes.ts";
import type { ParseError, SourceLines } from "../parse/source-lines.ts";

const EXTRAS = ["comment", "line_continuation", "ERROR"];
const HANDLERS = ["except_clause", "except_group_clause", "finally_clause"];

/** The white space before a node, or undefined if the node does not start its line. */
function indentOf({ startIndex }: Node, lines: SourceLines): string | undefined {
  const { start } = lines.lineSpanAt(startIndex);
  const before = lines.slice({ start, end: startIndex });
  const continues = /\\\r?\n$/.test(lines.text.slice(Math.max(0, start - 3), start));
  return continues || before.trim() ? undefined : before.replace(/.*\f/, "");
}

function errorAt({ startIndex }: Node, message: string): ParseError {
  return { start: startIndex, end: startIndex, message };
}

/** Reports the first of `nodes` that starts a line with different indentation from the others. */
function misaligned(nodes: Node[], lines: SourceLines, margin?: string): ParseError[] {
  let expected = margin;
  const stray = nodes.find((node) => {
    const indent = indentOf(node, lines) ?? expected;
    expected ??= indent;
    return indent !== expected;
  });
  return stray ? [errorAt(stray, "indentation does not match the lines before")] : [];
}

function isCode({ type }: Node): boolean {
  return !EXTRAS.includes(type);
}

function blockErrors(node: Node, lines: SourceLines): ParseError[] {
  const parts = node.namedChildren.filter(isCode);
  if (node.type === "block")
    return parts.length > 0 ? misaligned(parts, lines) : [errorAt(node, "expected an indented block")];
  if (node.type === "decorated_definition") return misaligned(parts, lines);
  if (node.type === "try_statement" && !parts.some(({ type }) => HANDLERS.includes(type))) {
    return [errorAt(node, '"try" has no "except" or "finally"')];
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
    (node) => start <= node.startIndex && node.startIndex <= end && isCode(node),
  );
  const blocks = rootNode.descendantsOfType(BLOCK_TYPES, lines.pointAt(start), lines.pointAt(end));
  return [...misaligned(outermost, lines, ""), ...blocks.flatMap((node) => blockErrors(node, lines))];
}

/** Checks that the opening and closing tags match in each element that overlaps `changed`. */
function jsxTagErrors({ rootNode }: Tree, lines: SourceLines, changed: Span): ParseError[] {
  if (!lines.text.includes("</")) return [];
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

/** Runs the checks that apply to a language. Those for Python and JSX look only around `changed`. */
export function extraErrors(language: CodeLanguage, tree: Tree, lines: SourceLines, changed: Span): ParseError[] {
  if (language === "Python") return pythonIndentErrors(tree, lines, changed);
  if (language === "TSX" || language === "JavaScript") return jsxTagErrors(tree, lines, changed);
  return strayCloserErrors(tree, lines.original, language);
}
