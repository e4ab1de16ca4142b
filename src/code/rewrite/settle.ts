// Parses a file again with its rewrites in place, to see that each reads as it was meant. A capture or a replacement that
// is no longer whole gets parentheses. If those do not mend it, the match is left alone.
import type { Node, Parser, Tree } from "web-tree-sitter";
import type { Replacement } from "../../edit/replacement.ts";
import { LineMap, type Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { codeOf } from "../parse/grammar-gaps.ts";
import { limitGarbage } from "../parse/memory.ts";
import { commentAt, extentOfNode, nodeAt, trimmed } from "../parse/nodes.ts";
import { brokenLinesOf, editedTree, parse } from "../parse/parser.ts";
import type { SourceLines } from "../parse/source-lines.ts";
import type { Filled, TextSegment } from "./fill.ts";
import { needsParentheses } from "./loose-grammars.ts";
import type { Obstacle } from "./pattern.ts";

export interface Rewrite extends Filled {
  /** The node type of the match. */
  type: string;
}

interface RewrittenFile {
  language: CodeLanguage;
  parser: Parser;
  lines: SourceLines;
  tree: Tree;
  /** If the replacement is not valid code by itself, an error is the caller's choice, which the syntax check reports. */
  mustParse: boolean;
}

type Groupable = TextSegment | Rewrite;

interface Placed {
  rewrite: Rewrite;
  text: string;
  whole: Unit;
  /** The captures, and then the whole. */
  units: Map<Groupable, Unit>;
}

/** A capture or a whole replacement, in its new place. */
interface Unit extends Span {
  kind: "node" | "list" | "replacement";
  /** The type of the node that it was, or that it replaces. */
  oldType?: string;
  /** Whether it has been put in parentheses, which the span includes. */
  isGrouped: boolean;
}

interface NewCode {
  language: CodeLanguage;
  text: string;
  root: Node;
}

/** Here `a, b` is two values wherever it stands, and never a tuple. */
const WITHOUT_TUPLES: CodeLanguage[] = ["Go", "Lua"];
/** The tokens that bind nothing more loosely than a call does. */
const NO_OPERATOR = /^([.,;!]|::|\s*)$/;

/** The span without comments at its ends, or a final semicolon. Undefined if a comment runs on past it, and swallows code. */
function codeIn(span: Span, parsed: NewCode): Span | undefined {
  const { start, end } = trimmed(span, parsed.text);
  const first = start < end && commentAt(parsed.root, start);
  const comment = first || (start < end && commentAt(parsed.root, end - 1));
  if (!comment)
    return start < end && parsed.text[end - 1] === ";" ? codeIn({ start, end: end - 1 }, parsed) : { start, end };
  const extent = extentOfNode(comment, parsed.text);
  if (extent.start < start || extent.end > end) return undefined;
  return codeIn(first ? { start: extent.end, end } : { start, end: extent.start }, parsed);
}

/** Some grammars have no node for `a.b()`, or for any expression in a macro's arguments, but only a row of siblings. */
function isWholeRow(first: Node, last: Node, { kind, oldType }: Unit, language: CodeLanguage): boolean {
  if (kind === "list") return true;
  const tokens: string[] = [];
  for (let node: Node | null = first; node && node.startIndex < last.endIndex; node = node.nextSibling)
    if (!node.isNamed || node.type.endsWith("operator")) tokens.push(node.text);
  const wasOneValue = kind === "node" && !WITHOUT_TUPLES.includes(language) && !oldType?.includes("argument");
  if (wasOneValue && tokens.includes(",")) return false;
  const isDelimited =
    /^[([{,;=]?$/.test(first.previousSibling?.type ?? "") && /^[)\]},;]?$/.test(last.nextSibling?.type ?? "");
  return isDelimited || tokens.every((token) => NO_OPERATOR.test(token));
}

/** Whether a span of new code parses as one whole, and is not split by something beside it that binds more tightly. */
function isWhole(unit: Unit, parsed: NewCode): boolean {
  const { text, root, language } = parsed;
  const span = codeIn(unit, parsed);
  if (!span) return false;
  const { start, end } = span;
  const before = (index: number): string => text.slice(Math.max(0, index - 2), index);
  // What follows a dot only continues a path.
  if (start === end || /(?<!\.)\.$|::$/.test(before(start))) return true;
  // A comment on a line of its own would part `return` from its value.
  if (text.slice(unit.start, start).includes("\n") && /[\w=] *$/.test(before(unit.start))) return false;
  const extentOf = (node: Node): Span => codeIn(extentOfNode(node, text), parsed) ?? extentOfNode(node, text);
  const node = nodeAt(root, start, end);
  const extent = extentOf(node);
  const isOneNode = extent.start === start && extent.end === end;
  // After a line with no semicolon, parentheses can turn that line into a call.
  if (unit.isGrouped) return isOneNode && !node.type.includes("argument");
  if (isOneNode) return !needsParentheses(node, unit.oldType, language, text);
  if (node.childCount === 0) return node.type === "jsx_text";

  const [first, last] = [start, end - 1].map((index) => node.childWithDescendant(nodeAt(root, index)));
  if (!first || !last || extentOf(first).start !== start || extentOf(last).end !== end) return false;
  return isWholeRow(first, last, unit, language);
}

/** Here parentheses do not group: they start a subshell, or mean nothing. */
const WITHOUT_GROUPING: CodeLanguage[] = ["Bash", "CSS"];

/** Writes out a rewrite that starts at `start` in the new text. */
function place(rewrite: Rewrite, start: number, grouped: Set<Groupable>): Placed {
  const units = new Map<Groupable, Unit>();
  const isGrouped = grouped.has(rewrite);
  let text = isGrouped ? "(" : "";
  for (const segment of rewrite.segments) {
    const unit = { start: start + text.length, oldType: segment.type, isGrouped: grouped.has(segment) };
    text += unit.isGrouped ? `(${segment.text})` : segment.text;
    if (segment.capture) units.set(segment, { ...unit, end: start + text.length, kind: segment.capture });
  }
  if (isGrouped) text += ")";
  const whole: Unit = { start, end: start + text.length, kind: "replacement", oldType: rewrite.type, isGrouped };
  return { rewrite, text, whole, units: units.set(rewrite, whole) };
}

function replacementOf({ rewrite: { start, end }, text }: Placed): Replacement {
  return { start, end, text };
}

/** An `else` or an `async` means what it did only in the same kind of node. */
function keepsItsType({ start, end, oldType }: Unit, root: Node): boolean {
  for (let node: Node | null = nodeAt(root, start, end); node?.startIndex === start; node = node.parent)
    if (node.type === oldType) return true;
  return false;
}

/** Finds the rewrites that do not read as meant, and adds to `grouped` what parentheses may mend. */
function check(placed: Placed[], text: string, grouped: Set<Groupable>, file: RewrittenFile): Map<Rewrite, Obstacle> {
  const { language, parser, mustParse } = file;
  using edited = editedTree(file.tree, file.lines, placed.map(replacementOf));
  using tree = parse(parser, codeOf(language, text), { edited });
  const root = tree.rootNode;
  const [firstBrokenLine, lines] = [brokenLinesOf(tree), new LineMap(text)];
  const isOnBrokenLine = ({ start, end }: Span): boolean =>
    root.hasError && !!firstBrokenLine(lines.lineAt(start), lines.lineAt(end));
  const judged = placed.filter(({ rewrite, whole }) => mustParse || rewrite.keeps || !isOnBrokenLine(whole));
  // An error spoils the parse of its neighbours, so those wait until it is gone.
  const culprits = judged.filter(({ whole }) => isOnBrokenLine(whole) && nodeAt(root, whole.start, whole.end).hasError);
  const failed = new Map<Rewrite, Obstacle>();
  for (const { rewrite, whole, units } of culprits.length > 0 ? culprits : judged) {
    limitGarbage();
    const isBroken = isOnBrokenLine(whole);
    const split = [...units].filter(([, unit]) => !isWhole(unit, { language, text, root }));
    const ungrouped = WITHOUT_GROUPING.includes(language) ? [] : split.filter(([, unit]) => !unit.isGrouped);
    // Parentheses around the captures may be all that the whole needs.
    for (const [each] of ungrouped) if (each !== rewrite || ungrouped.length === 1) grouped.add(each);
    if (rewrite.keeps === "code" && (isBroken || !keepsItsType(whole, root))) failed.set(rewrite, "code");
    else if (isBroken || split.length > 0) failed.set(rewrite, "context");
  }
  return failed;
}

export function settle(
  rewrites: Rewrite[],
  file: RewrittenFile,
  leaveAlone: (match: Span, obstacle: Obstacle) => void,
): Replacement[] {
  const old = file.lines.text;
  const grouped = new Set<Groupable>();
  for (;;) {
    let text = "";
    const placed = rewrites.map((rewrite, index) => {
      text += old.slice(rewrites[index - 1]?.end ?? 0, rewrite.start);
      const each = place(rewrite, text.length, grouped);
      text += each.text;
      return each;
    });
    text += old.slice(rewrites.at(-1)?.end ?? 0);
    const changed = placed.filter((each) => each.text !== old.slice(each.rewrite.start, each.rewrite.end));
    const groups = grouped.size;
    const failed = changed.length > 0 ? check(changed, text, grouped, file) : new Map<Rewrite, Obstacle>();
    if (grouped.size > groups) continue;
    if (failed.size === 0) return placed.map(replacementOf);
    for (const [rewrite, obstacle] of failed) leaveAlone(rewrite, obstacle);
    rewrites = rewrites.filter((rewrite) => !failed.has(rewrite));
    // A rewrite that failed may have made its neighbours seem to need parentheses.
    grouped.clear();
  }
}
