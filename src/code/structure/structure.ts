// The language-independent description of a file, from which outlines and symbols are made.
import type { Span } from "../../text/line-map.ts";
import type { DataFile, Key } from "../data/format.ts";
import type { SourceLines } from "../parse/source-lines.ts";

/**
 * - `function`, `type`: has a signature and a body. Classes, modules and headings are types.
 * - `value`: a variable, constant, alias or macro. An outline shows its first line.
 * - `member`: a field or the like, which is folded with the body that holds it.
 * - `prototype`: announces a function that may be defined further on.
 * - `extension`: adds to a type that is declared elsewhere, as Rust's `impl` does.
 * - `titled`: a call that takes a title and a function, such as a test or a route. The title is its name.
 * - `key`: a key or an item in a data file.
 */
export type DeclarationKind = "function" | "type" | "value" | "member" | "prototype" | "extension" | "titled" | "key";

export interface Declaration extends Span {
  /** The full dotted name, such as `Cart.add`. It is empty for a group that has no name. */
  name: string;
  /**
   * The parts of `name`, of which a symbol may leave out the first ones. A dot in a title, a heading or a CSS selector
   * divides nothing, and a key's whole path is one part.
   */
  parts: string[];
  kind: DeclarationKind;
  /** The parts of the declaration that an outline shows. */
  signature: Span[];
  /** The index at which its name starts. */
  nameStart: number;
  /** The index at which its body starts, if it has one. */
  bodyStart?: number;
  /** Whether the parser had to guess where it ends. */
  isEndUncertain?: boolean;
  /** Whether it is the body of an `if` or a loop that has no braces. */
  isBareBody?: boolean;
  /** In a data file, how it is laid out. */
  key?: Key;
}

/** How much of a value's first line an outline shows. */
export const MAX_VALUE_LENGTH = 80;

export interface SourceComment extends Span {
  /** What it documents, if its form says so: the next declaration, or the module around it. */
  owner?: "next" | "module";
}

export interface Structure {
  lines: SourceLines;
  /** Sorted by start. */
  declarations: Declaration[];
  /** Sorted, and not overlapping. */
  comments: SourceComment[];
  unparsed?: Unparsed;
  /** A data file's tree of keys. */
  data?: DataFile;
}

/** The first line that did not parse. */
export interface Unparsed {
  line: number;
  /** Whether the file has an error. Otherwise it may only have valid syntax that the grammar lacks. */
  isCertain: boolean;
}

export function describeUnparsed({ line, isCertain }: Unparsed): string {
  return isCertain ? `Line ${line} does not parse` : `The grammar cannot follow line ${line}`;
}
