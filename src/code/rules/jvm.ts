// Java, Kotlin and Scala.
import type { Node } from "web-tree-sitter";
import type { Span } from "../../text/line-map.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { declarators, type LanguageRules, type NodeInfo, titled } from "./language-rules.ts";

export const JAVA: LanguageRules = {
  declarations: {
    class_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    record_declaration: "type",
    annotation_type_declaration: "type",
    module_declaration: "type",
    method_declaration: "function",
    constructor_declaration: "function",
    compact_constructor_declaration: "function",
    annotation_type_element_declaration: "function",
    field_declaration: (node) => declarators("member", node, "variable_declarator"),
    constant_declaration: (node) => declarators("member", node, "variable_declarator"),
    enum_constant: "member",
  },
  attributes: ["annotation", "marker_annotation"],
};

function kotlinType(node: Node): NodeInfo {
  return { kind: "type", body: childOfType(node, "class_body", "enum_class_body") };
}

function kotlinProperty(node: Node): NodeInfo {
  const variables = childOfType(node, "multi_variable_declaration")?.namedChildren ?? [
    childOfType(node, "variable_declaration"),
  ];
  const names = variables.map((variable) => childOfType(variable, "identifier"));
  return { kind: isOneOf(node.parent, "source_file") ? "value" : "member", names };
}

function kotlinKeywordFunction(keyword: string): (node: Node) => NodeInfo {
  return (node) => ({ kind: "function", names: [childOfType(node, keyword)], body: childOfType(node, "block") });
}

/** `get("/cart") { … }` as a statement. */
function kotlinTitledLambda({ parent, firstChild, lastChild }: Node): NodeInfo | undefined {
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
    class_declaration: kotlinType,
    object_declaration: kotlinType,
    // Without a name, its members are those of its class.
    companion_object: kotlinType,
    function_declaration: (node) => ({ kind: "function", body: childOfType(node, "function_body") }),
    secondary_constructor: kotlinKeywordFunction("constructor"),
    anonymous_initializer: kotlinKeywordFunction("init"),
    property_declaration: kotlinProperty,
    type_alias: (node) => ({ kind: "value", names: [field(node, "type")] }),
    enum_entry: (node) => ({ kind: "member", names: [childOfType(node, "identifier")] }),
    call_expression: kotlinTitledLambda,
  },
  attributes: ["annotation"],
  misreadAttributes,
};

/** `test("adds") { … }` is a call of the result of a call. */
function scalaTitledBlock(node: Node): NodeInfo | undefined {
  const block = field(node, "arguments");
  if (!isOneOf(block, "block", "colon_argument") || !isOneOf(node.parent, "template_body", "block")) return undefined;
  return titled(field(field(node, "function"), "arguments")?.firstNamedChild, block);
}

function scalaValue(node: Node): NodeInfo {
  const names = field(node, "pattern")?.descendantsOfType("identifier");
  return { kind: isOneOf(node.parent, "compilation_unit") ? "value" : "member", names };
}

export const SCALA: LanguageRules = {
  declarations: {
    class_definition: "type",
    object_definition: "type",
    trait_definition: "type",
    enum_definition: "type",
    package_object: "type",
    given_definition: "type",
    extension_definition: () => ({ kind: "extension", names: [] }),
    function_definition: "function",
    function_declaration: "function",
    type_definition: "value",
    val_definition: scalaValue,
    var_definition: scalaValue,
    val_declaration: "member",
    var_declaration: "member",
    simple_enum_case: "member",
    full_enum_case: "member",
    call_expression: scalaTitledBlock,
    // "adds" in { … }
    infix_expression: (node) =>
      isOneOf(field(node, "right"), "block") ? titled(field(node, "left"), field(node, "right")) : undefined,
  },
  wrappers: ["enum_case_definitions"],
  attributes: ["annotation"],
  endMarker: /\s*\n([ \t]*)end \S+/y,
};
