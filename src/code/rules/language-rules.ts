// The form of a language's rules, and helpers for writing them.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { field, isOneOf } from "../parse/nodes.ts";
import type { DeclarationKind, SourceComment } from "../structure/structure.ts";

/** What a rule says about the declaration at a node. */
export interface NodeInfo {
  kind: DeclarationKind;
  /**
   * The nodes that name it, by default those in its `name` field. Without a name it is outlined but is not a symbol.
   */
  names?: (Node | null | undefined)[];
  /** Makes the symbol's name from the text of one of `names`: a dotted name, or its parts if they may hold dots. */
  formatName?: (name: string) => string | string[];
  /** The node at which an outline starts folding, by default its `body` field. */
  body?: Node | null;
  /** Members that are only a name, and so have no node type for a rule to match. */
  members?: Node[];
  /** The first and last nodes of its text, where these are not the node itself. */
  first?: Node;
  last?: Node;
  /** Whether it is top-level wherever it appears, as a C macro is. */
  global?: boolean;
  /** Whether it is the body of an `if` or a loop that has no braces. */
  isBareBody?: boolean;
}

/** How to find one language's declarations in its grammar's trees. */
export interface LanguageRules {
  /** For each node type that declares something, its kind or a function that inspects the node. */
  declarations: Record<string, DeclarationKind | ((node: Node) => NodeInfo | undefined)>;
  /** Parents that are part of the declaration that they hold, such as `export`. */
  wrappers?: string[];
  /** Decorators and attributes. Those just before a declaration are part of it. */
  attributes?: string[];
  /** Tells an attribute that has no node type of its own. */
  isAttribute?: (node: Node) => boolean;
  /** The type of a node that is part of the declaration just before it, as the text of a heredoc is. */
  sequel?: string;
  /** A sticky pattern for a line that may close a declaration but has no node. Its group is the line's indentation. */
  endMarker?: RegExp;
  /** Attributes that the grammar misreads, in order. They are hidden from it, and go to the declaration after them. */
  misreadAttributes?: (root: Node, original: string) => Span[];
  /** What a comment documents. A node of one of the types in `declarations` that has an owner counts as a comment. */
  commentOwner?: (node: Node) => SourceComment["owner"];
}

/** In Rust and Zig, `///` documents what follows, and `//!` the module. */
export function docCommentOwner(node: Node): SourceComment["owner"] {
  if (!node.type.endsWith("comment")) return undefined;
  const { text } = node;
  return /^\/[/*]!/.test(text) ? "module" : /^\/\/\/(?!\/)/.test(text) ? "next" : undefined;
}

/** A name without its type arguments: `Map<K, V>` and `List[T]` are `Map` and `List`. */
export function withoutTypeArguments(name: string): string {
  const shorter = name.replace(/(?<!operator\W*)(<[^<>]*>|\[[^[\]]+\])/g, "");
  return shorter === name ? name : withoutTypeArguments(shorter);
}

/** Describes a field or constant whose names are in child nodes of one `type`, such as `variable_declarator`. */
export function declarators(kind: DeclarationKind, list: Node | undefined, type: string): NodeInfo {
  const each = list?.namedChildren.filter((child) => child.type === type) ?? [];
  return { kind, names: each.map((child) => field(child, "name") ?? child.firstNamedChild) };
}

/** A string literal's text, as one part of a name. Any other name stays as it is. */
export function unquoted(name: string): string | string[] {
  return /^(["'`])(.*)\1$/s.exec(name)?.slice(2) ?? name;
}

/** Describes a call that takes a title and a function, if `title` is a string and the function has a `body`. */
export function titled(title: Node | null | undefined, body: Node | null | undefined): NodeInfo | undefined {
  if (!title?.type.includes("string") || !body) return undefined;
  return { kind: "titled", names: [title], formatName: (text) => [unquoted(text)].flat(), body };
}

/** Describes a call by its arguments: the first is the title, and a later one is a function of one of `types`. */
export function titledByArguments(list: (Node | null)[] | undefined, ...types: string[]): NodeInfo | undefined {
  const [title, ...rest] = list?.filter((each) => !each?.isExtra) ?? [];
  const callback = rest.findLast((each) => isOneOf(each, ...types));
  return titled(title, field(callback, "body") ?? callback?.lastChild);
}

/** For a declaration that closes with `end`. An empty body has no node, so that keyword is folded in its place. */
export function withBodyOrEnd(kind: DeclarationKind): (node: Node) => NodeInfo {
  return (node) => ({ kind, body: field(node, "body") ?? node.lastChild });
}
