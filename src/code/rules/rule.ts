import type { Node } from "web-tree-sitter";
import type { Kind } from "../structure.ts";

/** What a node declares. */
export interface Reading {
  kind: Kind;
  /** By default, the nodes in its `name` field. With none, it shows in an outline but is no symbol. */
  names?: (Node | null | undefined)[];
  /** Makes the symbol's name from the text of one of `names`. */
  spell?: (name: string) => string;
  /** Where folding starts. By default, its `body` field. */
  body?: Node | null;
  /** Members that are a bare name, and so have no node type of their own to go by. */
  members?: Node[];
  /** The first and last nodes of its text, where these are not the node itself. */
  first?: Node;
  last?: Node;
  /** Whether it belongs to the file wherever it stands, as a C macro does. */
  global?: boolean;
}

/** How to find one language's declarations in its grammar's trees. */
export interface Rules {
  /** By node type. */
  declarations: Record<string, Kind | ((node: Node) => Reading | undefined)>;
  /** Parents that are part of the declaration that they hold, such as `export`. */
  wrappers?: string[];
  /** Decorators and attributes. Those just before a declaration are part of it. */
  attributes?: string[];
}

export function field(node: Node | null | undefined, name: string): Node | null {
  return node?.childForFieldName(name) ?? null;
}

export function childOfType(node: Node | null | undefined, ...types: string[]): Node | undefined {
  return node?.children.find((child) => types.includes(child.type));
}

export function isOneOf(node: Node | null | undefined, ...types: string[]): boolean {
  return types.includes(node?.type ?? "");
}

/** A name without its type arguments: `Map<K, V>` and `List[T]` are `Map` and `List`. */
export function withoutArguments(name: string): string {
  const shorter = name.replace(/(?<!operator\W*)(<[^<>]*>|\[[^[\]]+\])/g, "");
  return shorter === name ? name : withoutArguments(shorter);
}

/** Fields and constants whose names are in `variable_declarator` or like children. */
export function declarators(kind: Kind, list: Node | undefined, type: string): Reading {
  const each = list?.namedChildren.filter((child) => child.type === type) ?? [];
  return { kind, names: each.map((child) => field(child, "name") ?? child.firstNamedChild) };
}
