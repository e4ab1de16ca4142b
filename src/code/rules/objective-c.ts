import type { Node } from "web-tree-sitter";
import { spansOf } from "../names.ts";
import { AVAILABILITY } from "../parse/grammar-gaps.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { C } from "./c.ts";
import type { LanguageRules, NodeInfo } from "./language-rules.ts";

/** A class has no node for its body, which starts after the line that names it. */
function classPart(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => {
    const name = childOfType(node, "identifier");
    const body =
      childOfType(node, "instance_variables") ??
      node.children.find((child) => child.startPosition.row > (name ?? node).endPosition.row);
    return { kind: field(node, "category") ? "extension" : kind, names: [name], body };
  };
}

/** A method is named by its selector, such as `open:with:`. */
function method(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => {
    const parts = node.children.filter((child, index, all) => {
      return child.type === "identifier" && isOneOf(all[index + 1], "method_parameter");
    });
    const formatName = (name: string): string => parts.map(({ text }) => `${text}:`).join("") || name;
    return {
      kind,
      names: [childOfType(node, "identifier")],
      formatName,
      body: childOfType(node, "compound_statement"),
    };
  };
}

export const OBJECTIVE_C: LanguageRules = {
  ...C,
  declarations: {
    ...C.declarations,
    class_interface: classPart("type"),
    class_implementation: classPart("type"),
    protocol_declaration: classPart("type"),
    method_declaration: method("prototype"),
    method_definition: method("function"),
    property_declaration: (node) => {
      const declarator = childOfType(childOfType(node, "struct_declaration"), "struct_declarator");
      return { kind: "value", names: declarator?.descendantsOfType("identifier").slice(0, 1) };
    },
  },
  misreadAttributes: (_, original) => spansOf(AVAILABILITY, original),
};
