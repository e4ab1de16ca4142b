// What outlines and symbols are made from, whatever the language.
import { countEarlier, type Lines, type Span } from "./lines.ts";

/**
 * - `function`, `type`: has a signature and a body. Classes, modules and headings are types.
 * - `value`: a variable, constant, alias or macro. An outline shows its first line.
 * - `member`: a field or the like, which is folded with the body that holds it.
 * - `prototype`: announces a function that may be defined further on.
 * - `extension`: adds to a type that is declared elsewhere, as Rust's `impl` does.
 */
export type Kind = "function" | "type" | "value" | "member" | "prototype" | "extension";

export interface Declaration extends Span {
  /** With the names of what holds it, joined by dots. Empty for a group that has no name. */
  name: string;
  kind: Kind;
  /** What an outline shows of it. */
  signature: Span[];
  /** Where its name stands. */
  nameAt: number;
  /** Whether the parser had to guess where it ends. */
  unsure?: boolean;
}

export interface Structure {
  lines: Lines;
  /** In order of their starts. */
  declarations: Declaration[];
  /** In order, and apart from each other. */
  comments: Span[];
  /** The first line that did not parse. */
  errorLine?: number;
}

/** What is left of `span` without `holes`, which are in order and apart. */
export function without(span: Span, holes: readonly Span[]): Span[] {
  const left: Span[] = [];
  let { from } = span;
  for (let index = countEarlier(holes, ({ to }) => to <= from); ; index++) {
    const hole = holes[index];
    const to = Math.min(hole?.from ?? span.to, span.to);
    if (to > from) left.push({ from, to });
    if (!hole || hole.to >= span.to) return left;
    from = hole.to;
  }
}

/** One spelling for `A::b`, `A\b`, `A#b` and `A.b`. */
export function dotted(name: string): string {
  return name.replace(/::|\\|(?<=\w)#(?=[a-z_])/gi, ".").replace(/\s+/g, " ");
}
