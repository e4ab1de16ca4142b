// The grammars let any closing tag end any element, though renaming only one of the two is a common slip.
import type { Node, Tree } from "web-tree-sitter";
import { clip } from "../text/characters.ts";
import type { Fault } from "./fault.ts";
import type { Lines, Span } from "./lines.ts";
import { field } from "./rules/rule.ts";

/** Checks the elements that overlap `changed`. */
export function tagFaults({ rootNode }: Tree, lines: Lines, changed: Span): Fault[] {
  if (!lines.text.includes("</")) return [];
  const nameOf = (tag: Node): string => {
    const name = field(tag, "name");
    return name ? lines.written.slice(name.startIndex, name.endIndex).replace(/\s/g, "") : "";
  };
  const [from, to] = [lines.pointAt(changed.from), lines.pointAt(Math.min(changed.to + 1, lines.text.length))];
  return rootNode.descendantsOfType("jsx_element", from, to).flatMap((element) => {
    const [open, close] = [field(element, "open_tag"), field(element, "close_tag")];
    if (!open || !close || element.hasError || nameOf(open) === nameOf(close)) return [];
    const message = `<${clip(nameOf(open), 40)}> is closed by </${clip(nameOf(close), 40)}>`;
    return [{ from: close.startIndex, to: close.endIndex, message }];
  });
}
