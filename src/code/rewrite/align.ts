// Pairs each token and metavariable of a pattern with the code that it matched.
//
// ast-grep passes over comments, keywords such as `async`, and whatever follows the pattern's last child in any node, and
// does not say so. This walk takes the same steps, and notes what it passes over.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { isCommentNode, type NodePart, partsOfNode } from "../parse/nodes.ts";
import { METAVARIABLE } from "./pattern.ts";

/** A part of a pattern. Its span is in the pattern's text. */
export interface Goal extends Span {
  text: string;
  type?: string;
  isMetavariable: boolean;
  parts: Goal[];
}

/** A token or a metavariable, and the code that it matched. */
interface Pair extends Span {
  goal: Span;
}

export interface Capture extends Span {
  isList: boolean;
  /** Its first node. */
  node?: Node;
  /** Whether a comma after it would be one too many: a list may end in its own, or hold only comments. */
  dropsNextComma: boolean;
}

export interface Alignment {
  pairs: Pair[];
  /** The code and comments in the match that the pattern does not mention. */
  unmentioned: NodePart[];
  /** By name, without dollars. An empty list has no entry. */
  captures: Map<string, Capture>;
}

const ONLY_METAVARIABLE = new RegExp(`^(?:${METAVARIABLE.source})$`);
const ENDS_BODY = /^(}|(else|elif|elsif|elseif|except|catch|rescue|finally|ensure)(_clause|_statement|_block)?)$/;

/** The goal for a part of `text`, which has the pattern at `offset`. */
export function goalOf({ start, end, node }: NodePart, text: string, offset: number): Goal {
  // As in ast-grep, a node that has white space around its metavariable is not itself the metavariable.
  const isMetavariable = !!node && ONLY_METAVARIABLE.test(text.slice(node.startIndex, node.endIndex));
  const parts = node && node.childCount > 0 && !isMetavariable ? partsOfNode(node, text) : [];
  return {
    start: start - offset,
    end: end - offset,
    text: text.slice(start, end),
    type: node?.type,
    isMetavariable,
    parts: parts.map((part) => goalOf(part, text, offset)),
  };
}

interface Candidate {
  /** The file's text. */
  text: string;
  pattern: string;
  parts: NodePart[];
  /** Where the nodes end that ast-grep gave to a `$$$` metavariable. */
  endOfList(goal: Goal): number;
  /** Whether a name that looks like a metavariable stands for itself. */
  isLiteral(name: string): boolean;
}

/** The index of the part that follows a list. Where ast-grep lets a body's list run on into an `else`, this does not. */
function afterList(parts: NodePart[], first: number, end: number): number {
  const after = parts.findIndex(
    (part, index) => index >= first && (part.end > end || (index > first && ENDS_BODY.test(part.node?.type ?? ""))),
  );
  return after < 0 ? parts.length : after;
}

/** Undefined if the code is no match after all. ast-grep does not compare text that has no node of its own. */
export function align(goals: Goal[], candidate: Candidate): Alignment | undefined {
  const { text } = candidate;
  const found: Alignment = { pairs: [], unmentioned: [], captures: new Map() };
  const textOf = ({ start, end }: Span): string => text.slice(start, end);
  const isCode = (node: Node | undefined): boolean => !!node && !node.isExtra;

  function fits(goal: Goal, part: NodePart): boolean {
    const { node } = part;
    if (goal.isMetavariable) {
      if (candidate.isLiteral(goal.text)) return textOf(part) === goal.text;
      return isCode(node) && (node?.isNamed || goal.text.startsWith("$$"));
    }
    // A keyword may be in another case, as in PHP.
    return node?.type === goal.type && (goal.parts.length > 0 || node?.isNamed === false || textOf(part) === goal.text);
  }

  function capture(goal: Goal, span: Capture): boolean {
    const name = goal.text.replaceAll("$", "");
    const earlier = found.captures.get(name);
    if (earlier) return textOf(earlier).replace(/\s/g, "") === textOf(span).replace(/\s/g, "");
    if (/^[A-Z]/.test(name)) found.captures.set(name, span);
    return true;
  }

  /** A comment at the end of a header's line, such as `# noqa`, is about that line and no part of the body. */
  function endsHeader(list: Goal, comment?: NodePart, body?: NodePart): boolean {
    if (!comment?.node || !isCommentNode(comment.node) || !body || body.end > candidate.endOfList(list)) return false;
    const isBelow = body.node?.type === "block" || /\n\s*$/.test(candidate.pattern.slice(0, list.start));
    const breakBefore = text.slice(found.pairs.at(-1)?.end ?? 0, comment.start).includes("\n");
    return isBelow && !breakBefore && text.slice(comment.end, body.start).includes("\n");
  }

  function walk(goals: Goal[], parts: NodePart[]): boolean {
    let next = 0;
    for (const goal of goals) {
      const isList = goal.isMetavariable && goal.text.startsWith("$$$");
      const first = isList
        ? next + Number(endsHeader(goal, parts[next], parts[next + 1]))
        : parts.findIndex((part, index) => index >= next && fits(goal, part));
      const after = isList ? afterList(parts, first, candidate.endOfList(goal)) : first + 1;
      const [part, last] = [parts[first], parts[after - 1]];
      // An empty list needs no comma after it.
      if (first === after || (!part && /^[,;]$/.test(goal.text))) continue;
      if (!part || !last) return false;
      found.unmentioned.push(...parts.slice(next, first));
      next = after;
      const span = { start: part.start, end: last.end };
      const code = isList && parts.slice(first, after).findLast(({ node }) => !node || !isCommentNode(node));
      const dropsNextComma = isList && (!code || textOf(code) === ",");
      if (goal.isMetavariable && !capture(goal, { ...span, isList, node: part.node, dropsNextComma })) return false;
      if (goal.parts.length === 0) found.pairs.push({ ...span, goal });
      else if (!part.node || !walk(goal.parts, partsOfNode(part.node, text))) return false;
    }
    for (const part of parts.slice(next)) found.unmentioned.push(part);
    return true;
  }

  return walk(goals, candidate.parts) ? found : undefined;
}
