import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titled, withoutTypeArguments } from "./language-rules.ts";

/** The grammar also puts a declaration's types in its `name` field, after the name. */
function named(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => ({ kind, names: [field(node, "name")], formatName: withoutTypeArguments });
}

function namedByKeyword(keyword: string): (node: Node) => NodeInfo {
  return (node) => {
    const body = field(node, "body") ?? childOfType(node, "computed_property");
    return { kind: "function", names: [childOfType(node, keyword)], body };
  };
}

/** A computed property is outlined like a function. */
function property(node: Node): NodeInfo {
  const names = node.childrenForFieldName("name").flatMap((pattern) => pattern.descendantsOfType("simple_identifier"));
  const body = field(node, "computed_value");
  if (body || node.type === "protocol_property_declaration") return { kind: "function", names, body };
  return { kind: isOneOf(node.parent, "source_file") ? "value" : "member", names };
}

/** `it("adds") { … }` as a statement. */
function titledClosure({ parent, lastChild: suffix }: Node): NodeInfo | undefined {
  const closure = isOneOf(parent, "statements", "source_file") ? childOfType(suffix, "lambda_literal") : undefined;
  const argument = closure && childOfType(suffix, "value_arguments")?.firstNamedChild;
  // A labelled argument is not a title.
  return titled(argument?.firstNamedChild, closure);
}

export const SWIFT: LanguageRules = {
  declarations: {
    class_declaration: (node) => named(childOfType(node, "extension") ? "extension" : "type")(node),
    protocol_declaration: named("type"),
    function_declaration: (node) => ({ kind: "function", names: [field(node, "name")] }),
    protocol_function_declaration: (node) => ({ kind: "function", names: [field(node, "name")] }),
    init_declaration: namedByKeyword("init"),
    deinit_declaration: namedByKeyword("deinit"),
    subscript_declaration: namedByKeyword("subscript"),
    property_declaration: property,
    protocol_property_declaration: property,
    typealias_declaration: named("value"),
    associatedtype_declaration: named("value"),
    enum_entry: "member",
    call_expression: titledClosure,
  },
  attributes: ["attribute"],
};
