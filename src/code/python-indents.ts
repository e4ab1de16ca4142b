// Python's grammar accepts almost any indentation, which is the slip most often made in an edit.
import type { Node, Tree } from "web-tree-sitter";
import type { Fault } from "./fault.ts";
import type { Lines, Span } from "./lines.ts";

const EXTRAS = ["comment", "line_continuation", "ERROR"];
const HANDLERS = ["except_clause", "except_group_clause", "finally_clause"];

/** The white space before a node, if it starts its line. */
function indentOf({ startIndex }: Node, lines: Lines): string | undefined {
  const { from } = lines.around(startIndex);
  const before = lines.slice({ from, to: startIndex });
  const continues = /\\\r?\n$/.test(lines.text.slice(Math.max(0, from - 3), from));
  return continues || before.trim() ? undefined : before.replace(/.*\f/, "");
}

function at({ startIndex }: Node, message: string): Fault {
  return { from: startIndex, to: startIndex, message };
}

/** The first of `nodes` that starts a line, but not under the others. */
function outOfLine(nodes: Node[], lines: Lines, margin?: string): Fault[] {
  let expected = margin;
  const stray = nodes.find((node) => {
    const indent = indentOf(node, lines) ?? expected;
    expected ??= indent;
    return indent !== expected;
  });
  return stray ? [at(stray, "indentation does not match the lines before")] : [];
}

function isCode({ type }: Node): boolean {
  return !EXTRAS.includes(type);
}

function faultsOf(node: Node, lines: Lines): Fault[] {
  const parts = node.namedChildren.filter(isCode);
  if (node.type === "block")
    return parts.length > 0 ? outOfLine(parts, lines) : [at(node, "expected an indented block")];
  if (node.type === "decorated_definition") return outOfLine(parts, lines);
  if (node.type === "try_statement" && !parts.some(({ type }) => HANDLERS.includes(type))) {
    return [at(node, '"try" has no "except" or "finally"')];
  }
  return outOfLine([node, ...parts.filter(({ type }) => type.endsWith("_clause") && type !== "with_clause")], lines);
}

const HOLDERS = ["block", "decorated_definition", "if_statement", "for_statement", "while_statement", "try_statement"];

/** Looks only at what holds or touches `changed`. */
export function indentFaults({ rootNode }: Tree, lines: Lines, changed: Span): Fault[] {
  // A block that has lost its statements ends at the last code before the change.
  const { from } = lines.around(lines.trimmed({ from: 0, to: changed.from }).to);
  const to = lines.around(changed.to).to + 1;
  const outermost = rootNode.namedChildren.filter(
    (node) => from <= node.startIndex && node.startIndex <= to && isCode(node),
  );
  const holders = rootNode.descendantsOfType(HOLDERS, lines.pointAt(from), lines.pointAt(to));
  return [...outOfLine(outermost, lines, ""), ...holders.flatMap((node) => faultsOf(node, lines))];
}
