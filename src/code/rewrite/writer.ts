// Puts the new text for a match together, and indents each line to fit where it goes, unless it is in a string.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import type { Capture } from "./align.ts";
import { commentAt, isVerbatimAt } from "./nodes.ts";
import type { Hole, Template } from "./template.ts";

/** A piece of the new text. */
export interface Segment {
  text: string;
  /** Set for captured code, which must still be one node, or a list of them, in its new place. */
  capture?: "node" | "list";
  /** The type that the captured node had. */
  type?: string;
}

export interface Rewriting {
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

export class Writer {
  readonly segments: Segment[] = [];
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

  #add(text: string, origin?: Omit<Segment, "text">): void {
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
