import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titled } from "./language-rules.ts";

function type(node: Node): NodeInfo {
  return { kind: "type", body: childOfType(node, "class_body", "enum_class_body") };
}

function property(node: Node): NodeInfo {
  const variables = childOfType(node, "multi_variable_declaration")?.namedChildren ?? [
    childOfType(node, "variable_declaration"),
  ];
  const names = variables.map((variable) => childOfType(variable, "identifier"));
  return { kind: isOneOf(node.parent, "source_file") ? "value" : "member", names };
}

function namedByKeyword(keyword: string): (node: Node) => NodeInfo {
  return (node) => ({ kind: "function", names: [childOfType(node, keyword)], body: childOfType(node, "block") });
}

/** `get("/cart") { … }` as a statement. */
function titledLambda({ parent, firstChild, lastChild }: Node): NodeInfo | undefined {
  if (!isOneOf(lastChild, "annotated_lambda") || !isOneOf(parent, "block", "lambda_literal", "source_file")) return;
  const call = isOneOf(firstChild, "call_expression") ? firstChild : lastChild?.parent;
  return titled(childOfType(call, "value_arguments")?.firstNamedChild?.lastNamedChild, lastChild);
}

/**
 * The grammar may read `@A("x") fun f()` as the annotated expression `("x")`, and then loses the annotation or the whole
 * declaration. Hiding one annotation can make it misread another, so all are hidden.
 */
function misreadAttributes(root: Node): Span[] {
  const annotations = root.descendantsOfType("annotation").filter(({ isNamed }) => isNamed);
  if (!annotations.some(({ parent }) => isOneOf(parent, "annotated_expression"))) return [];
  return annotations.map(({ startIndex: start, endIndex: end }) => {
    const next = root.descendantForIndex(end, end + 1);
    const bracketed = next?.type === "(" && next.startIndex === end ? next.parent : null;
    return { start, end: bracketed?.endIndex ?? end };
  });
}

export const KOTLIN: LanguageRules = {
  declarations: {
    class_declaration: type,
    object_declaration: type,
    // Without a name, its members are those of its class.
    companion_object: type,
    function_declaration: (node) => ({ kind: "function", body: childOfType(node, "function_body") }),
    secondary_constructor: namedByKeyword("constructor"),
    anonymous_initializer: namedByKeyword("init"),
    property_declaration: property,
    type_alias: (node) => ({ kind: "value", names: [field(node, "type")] }),
    enum_entry: (node) => ({ kind: "member", names: [childOfType(node, "identifier")] }),
    call_expression: titledLambda,
  },
  attributes: ["annotation"],
  misreadAttributes,
};
