// To Rust's grammar a macro's arguments are only tokens. Where they are items, as in `cfg_net! { pub fn dial() {} }`, the
// macro is blanked around them, so that a second parse has them as ordinary nodes. The length stays.
import type { Node, Tree } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { field } from "./nodes.ts";
import { blank, subtractSpans, withReplacements } from "./source-lines.ts";

type Parse = (text: string) => Tree & Disposable;

const STARTS_ITEM =
  /^(?:\s|\/\/.*\n|\/\*.*?\*\/)*(?:#|[\w:]+!|(?:pub|fn|struct|enum|union|trait|impl|mod|use|const|static|type|unsafe|async|extern|if)\b)/;

const HOLDS_ITEMS = /^(declaration_list|(mod|foreign_mod|impl|trait)_item|expression_statement)$/;

/** The macros that stand where an item may. Functions are not entered, which would take a walk of the whole tree. */
function macrosAmongItems(node: Node): Node[] {
  return node.namedChildren.flatMap((child) => {
    const { type } = child;
    return type === "macro_invocation" ? child : HOLDS_ITEMS.test(type) ? macrosAmongItems(child) : [];
  });
}

/** `struct Flags: u8 { const A = 1; }` becomes an enum. Each `const` becomes an attribute, and so stays with its flag. */
function flagsAsEnums(items: string): string {
  return items
    .replace(/\bstruct( +\w+)( *: *\w+)/g, (_, name, type) => `enum  ${name}${blank(type)}`)
    .replace(/\bconst( +\w+ *=[^;]*);/g, "#[c_]$1,");
}

/** A macro's text with only its items left, or undefined if it has none. */
function itemsOf(macro: Node, text: string): string | undefined {
  const tokens = macro.lastChild;
  if (!tokens || !STARTS_ITEM.test(text.slice(tokens.startIndex + 1, tokens.endIndex))) return;
  // `cfg_if!` has a block of items for each branch.
  const isBranched = tokens.children.find((child, index) => index > 0 && !child.isExtra)?.type === "if";
  const blocks = isBranched ? tokens.children.filter((child) => child.firstChild?.type === "{") : [tokens];
  const own = text.slice(macro.startIndex, macro.endIndex);
  const insides = blocks.map(
    ({ startIndex, endIndex }): Span => ({
      start: startIndex + 1 - macro.startIndex,
      end: endIndex - 1 - macro.startIndex,
    }),
  );
  // A semicolon keeps the macro's own attributes from its first item, and ends a last one that has none.
  const around = subtractSpans({ start: 0, end: own.length }, insides).map((span) => ({
    ...span,
    text: `${blank(own.slice(span.start, span.end - 1))};`,
  }));
  const items = withReplacements(own, around);
  return field(macro, "macro")?.text.endsWith("bitflags") ? flagsAsEnums(items) : items;
}

/** `tree` is that of `text`. A macro whose arguments are not valid Rust stays as it is. */
export function withMacrosOpened(tree: Tree, text: string, parse: Parse): string {
  const opened = macrosAmongItems(tree.rootNode).flatMap((macro) => {
    const items = macro.hasError ? undefined : itemsOf(macro, text);
    if (items === undefined) return [];
    using inner = parse(items);
    if (inner.rootNode.hasError) return [];
    return { start: macro.startIndex, end: macro.endIndex, text: withMacrosOpened(inner, items, parse) };
  });
  return withReplacements(text, opened);
}
