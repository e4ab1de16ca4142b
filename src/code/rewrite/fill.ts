// Makes the new text for one match, as a three-way merge: the pattern is the base, the replacement changes it, and the
// code has things between the pattern's tokens. Those stay wherever the replacement keeps the tokens on both sides.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { commentAt, isCommentNode, isVerbatimAt } from "../parse/nodes.ts";
import type { Alignment, Capture } from "./align.ts";
import type { Obstacle } from "./pattern.ts";
import type { Hole, Template } from "./template.ts";

/** A piece of the new text. */
export interface TextSegment {
  text: string;
  /** Set for captured code, which must still be one node, or a list of them, in its new place. */
  capture?: "node" | "list";
  /** The type that the captured node had. */
  type?: string;
}

interface Rewriting {
  pattern: string;
  template: Template;
  /** The file's text and tree. */
  text: string;
  root: Node;
}

function indentAt(text: string, index: number): string {
  const lineStart = index === 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, index))?.[0] ?? "";
}

/** Puts the new text together, and indents each line to fit where it goes, unless it is in a string. */
class SegmentWriter {
  readonly segments: TextSegment[] = [];
  #written = "";
  /** Whether the last segment ends in a comment that may run to the end of its line. */
  #isInComment = false;
  #dropsNextComma = false;

  constructor(
    private readonly match: Span,
    private readonly rewriting: Rewriting,
  ) {}

  get #indent(): string {
    return indentAt(this.rewriting.text, this.match.start);
  }

  #add(text: string, origin?: Omit<TextSegment, "text">): void {
    if (text === "") return;
    const needsBreak = this.#isInComment && !/^[ \t]*\r?\n/.test(text);
    [this.#isInComment, this.#dropsNextComma] = [false, false];
    if (needsBreak) this.#add(`\n${this.#indent}`);
    const segment = { text: needsBreak ? text.trimStart() : text, ...origin };
    this.segments.push(segment);
    this.#written += segment.text;
  }

  /** The file's text in a span, moved from the indentation of the line at `from` to that of the line being written. */
  #moved({ start, end }: Span, from = start, lead = ""): string {
    const { text, root } = this.rewriting;
    const code = text.slice(start, end);
    const before = this.#written + lead;
    // Code that follows other code on the first line keeps its own layout.
    if (!code.includes("\n") || (before !== "" && !before.includes("\n"))) return code;
    const indent = before === "" ? this.#indent : indentAt(before, before.length);
    return code.replace(new RegExp(`\n${indentAt(text, from)}(?!\r?\n)`, "g"), (old, index) =>
      isVerbatimAt(root, start + index) ? old : `\n${indent}`,
    );
  }

  #indented({ start, end }: Span): string {
    const { text, verbatimBreaks } = this.rewriting.template;
    return text.slice(start, end).replace(/\n/g, (old, index) => {
      const isLeft = verbatimBreaks.has(start + index) || /^[\r\n]?$/.test(text.charAt(start + index + 1));
      return isLeft ? old : old + this.#indent;
    });
  }

  template(span: Span): void {
    const text = this.#indented(span);
    this.#add(this.#dropsNextComma ? text.replace(/^,/, "") : text);
  }

  /** With `place`, the gap's last line takes the indentation that the replacement has there. */
  gap(gap: Span, place?: Span): void {
    const lead = place ? this.#indented(place) : "";
    this.#add(lead.includes("\n") ? this.#moved(gap, gap.end, lead) : this.#moved(gap));
  }

  capture(span: Capture, { isText }: Hole): void {
    const { text, root } = this.rewriting;
    if (isText) return this.#add(text.slice(span.start, span.end));
    this.#add(this.#moved(span), { capture: span.isList ? "list" : "node", type: span.node?.type });
    this.#dropsNextComma = span.dropsNextComma;
    this.#isInComment = /^[ \t]*\r?\n/.test(text.slice(span.end, span.end + 80)) && !!commentAt(root, span.end - 1);
  }
}

export interface Filled extends Span {
  segments: TextSegment[];
  /** The weightiest thing that it keeps though the pattern does not mention it. */
  keeps?: "code" | "comment";
}

/** What the code has between two tokens of the pattern. */
interface TokenGap extends Span {
  /** Undefined for white space and separators, which mean nothing. */
  holds?: "code" | "comment";
  /** The index of the trailing comma that it holds. */
  comma?: number;
  inPattern: string;
  isBeforeCapture: boolean;
  /** Where it goes in the replacement. */
  place?: Span;
}

function gapsIn(match: Span, { pairs, unmentioned }: Alignment, { pattern, template, text }: Rewriting): TokenGap[] {
  const last = { start: match.end, goal: { start: pattern.length } };
  return [...pairs, last].map((next, index) => {
    const previous = pairs[index - 1];
    const [start, end] = [previous?.end ?? match.start, next.start];
    const goal = { start: previous?.goal.end ?? 0, end: next.goal.start };
    const parts = unmentioned.filter((part) => start <= part.start && part.end <= end);
    const code = parts
      .filter(({ node }) => !node || !isCommentNode(node))
      .map((part) => text.slice(part.start, part.end));
    const isSeparator = code.join("") === ";" || (code.join("") === "," && /[)\]}>]/.test(text.charAt(end)));
    const holds = code.length > 0 && !isSeparator ? "code" : code.length < parts.length ? "comment" : undefined;
    // In `import a, b` and `import a.b`, a change that was meant for `a` would reach `b`.
    const place = holds === "code" && /^[,.]$/.test(code[0] ?? "") ? undefined : template.placeOf(goal);
    const inPattern = pattern.slice(goal.start, goal.end);
    const comma = isSeparator ? parts.find((part) => text[part.start] === ",")?.start : undefined;
    return { start, end, holds, comma, place, inPattern, isBeforeCapture: pattern[goal.end] === "$" };
  });
}

/** The code keeps its line breaks if all of them have a place, and the replacement has the same ones as the pattern. */
function keepsLayout(gaps: TokenGap[], { pattern, template, text }: Rewriting): boolean {
  const broken = gaps.filter(({ start, end }) => text.slice(start, end).includes("\n"));
  const breaksIn = (code: string): string => String(code.match(/\n[ \t]*/g));
  return broken.length > 0 && broken.every(({ place }) => place) && breaksIn(pattern) === breaksIn(template.text);
}

/** An empty list takes one of its commas with it. */
function withComma({ start, end }: Span, text: string, from: number): Span {
  const before = /,\s*$/.exec(text.slice(from, start))?.[0];
  const after = /^,\s*/.exec(text.slice(end))?.[0] ?? "";
  return before ? { start: start - before.length, end } : { start, end: end + after.length };
}

/**
 * Comments at the end of a match stay where they are. So does a semicolon that the pattern does not mention, unless the
 * replacement has one or deletes the statement.
 */
function withoutTail({ start }: Span, { pairs, unmentioned }: Alignment, { template, text }: Rewriting): Span {
  const keepsSemicolon = /[^;\s]\s*$/.test(template.text);
  const last = unmentioned.findLast(
    ({ start, end, node }) => !(node && isCommentNode(node)) && !(keepsSemicolon && text.slice(start, end) === ";"),
  );
  return { start, end: Math.max(last?.end ?? start, pairs.at(-1)?.end ?? start) };
}

export function fill(match: Span, alignment: Alignment, rewriting: Rewriting): Filled | Obstacle {
  const { template, text } = rewriting;
  const span = withoutTail(match, alignment, rewriting);
  const gaps = gapsIn(span, alignment, rewriting);
  const lost = gaps.find(({ holds, place }) => holds && !place);
  if (lost?.holds) return lost.holds;
  const hasLayout = keepsLayout(gaps, rewriting);
  const isKept = ({ start, end, holds, inPattern, isBeforeCapture }: TokenGap): boolean => {
    const code = text.slice(start, end);
    // In Ruby, `puts $A` captures the `(a)` of `puts(a)`, which after a space would start an expression.
    const joinsArguments = code === "" && /^[\w?!][({]/.test(text.slice(start - 1, end + 1)) && isBeforeCapture;
    return hasLayout || !!holds || joinsArguments || (!code.includes("\n") && code.trim() !== inPattern.trim());
  };
  const kept = gaps.flatMap((gap) => (gap.place && isKept(gap) ? { ...gap.place, gap } : []));

  const writer = new SegmentWriter(span, rewriting);
  let position = 0;
  for (const slot of [...kept, ...template.holes].sort((a, b) => a.start - b.start || a.end - b.end)) {
    // An empty list may be inside a gap.
    if (slot.start < position) continue;
    const capture = "name" in slot ? alignment.captures.get(slot.name) : undefined;
    const { start, end } = "gap" in slot || capture ? slot : withComma(slot, template.text, position);
    writer.template({ start: position, end: start });
    position = end;
    if ("gap" in slot) {
      const { start, end, comma } = slot.gap;
      const dropsComma = comma !== undefined && template.groupEnds.has(slot.end);
      if (dropsComma) writer.gap({ start, end: comma });
      writer.gap({ start: dropsComma ? comma + 1 : start, end }, hasLayout ? undefined : slot);
    } else if (capture) writer.capture(capture, slot);
  }
  writer.template({ start: position, end: template.text.length });
  const keeps = gaps.some(({ holds }) => holds === "code") ? "code" : gaps.find(({ holds }) => holds)?.holds;
  return { ...span, segments: writer.segments, keeps };
}
