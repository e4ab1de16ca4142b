// Swift and Dart.
import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import {
  type LanguageRules,
  type NodeInfo,
  titled,
  titledByArguments,
  withoutTypeArguments,
} from "./language-rules.ts";

/** The grammar also puts a declaration's types in its `name` field, after the name. */
function swiftNamed(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => ({ kind, names: [field(node, "name")], formatName: withoutTypeArguments });
}

function swiftKeywordFunction(keyword: string): (node: Node) => NodeInfo {
  return (node) => {
    const body = field(node, "body") ?? childOfType(node, "computed_property");
    return { kind: "function", names: [childOfType(node, keyword)], body };
  };
}

/** A computed property is outlined like a function. */
function swiftProperty(node: Node): NodeInfo {
  const names = node.childrenForFieldName("name").flatMap((pattern) => pattern.descendantsOfType("simple_identifier"));
  const body = field(node, "computed_value");
  if (body || node.type === "protocol_property_declaration") return { kind: "function", names, body };
  return { kind: isOneOf(node.parent, "source_file") ? "value" : "member", names };
}

/** `it("adds") { … }` as a statement. */
function swiftTitledClosure({ parent, lastChild: suffix }: Node): NodeInfo | undefined {
  const closure = isOneOf(parent, "statements", "source_file") ? childOfType(suffix, "lambda_literal") : undefined;
  const argument = closure && childOfType(suffix, "value_arguments")?.firstNamedChild;
  // A labelled argument is not a title.
  return titled(argument?.firstNamedChild, closure);
}

export const SWIFT: LanguageRules = {
  declarations: {
    class_declaration: (node) => swiftNamed(childOfType(node, "extension") ? "extension" : "type")(node),
    protocol_declaration: swiftNamed("type"),
    function_declaration: (node) => ({ kind: "function", names: [field(node, "name")] }),
    protocol_function_declaration: (node) => ({ kind: "function", names: [field(node, "name")] }),
    init_declaration: swiftKeywordFunction("init"),
    deinit_declaration: swiftKeywordFunction("deinit"),
    subscript_declaration: swiftKeywordFunction("subscript"),
    property_declaration: swiftProperty,
    protocol_property_declaration: swiftProperty,
    typealias_declaration: swiftNamed("value"),
    associatedtype_declaration: swiftNamed("value"),
    enum_entry: "member",
    call_expression: swiftTitledClosure,
  },
  attributes: ["attribute"],
};

const DART_CONSTRUCTORS = [
  "constructor_signature",
  "constant_constructor_signature",
  "factory_constructor_signature",
  "redirecting_factory_constructor_signature",
];

function dartCallable(node: Node, names: NodeInfo["names"], formatName?: NodeInfo["formatName"]): NodeInfo {
  const head = isOneOf(node.parent, "method_signature", "declaration") ? (node.parent as Node) : node;
  let next = head.nextSibling;
  while (next?.isExtra) next = next.nextSibling;
  const body = isOneOf(next, "function_body") ? next : null;
  return { kind: "function", names, formatName, body, last: body ?? head };
}

/** `Box.empty` is the constructor `empty` of `Box`. */
function dartConstructor(node: Node): NodeInfo {
  const parameters = childOfType(node, "formal_parameter_list")?.startIndex ?? node.endIndex;
  return dartCallable(node, [
    node.children.findLast((child) => child.type === "identifier" && child.endIndex <= parameters),
  ]);
}

function dartVariables(list: Node): NodeInfo | undefined {
  const names = list.namedChildren.map((each) => childOfType(each, "identifier"));
  if (!isOneOf(list.parent, "program")) return { kind: "member", names };
  let first = list;
  while (first.previousSibling?.endPosition.row === first.startPosition.row && first.previousSibling.type !== ";") {
    first = first.previousSibling;
  }
  return { kind: "value", names, first };
}

function dartTitledCall(statement: Node): NodeInfo | undefined {
  const list = childOfType(statement.lastNamedChild?.firstNamedChild, "arguments")?.namedChildren;
  return titledByArguments(
    list?.map((argument) => argument.firstNamedChild),
    "function_expression",
  );
}

const dartAccessor = (node: Node): NodeInfo => dartCallable(node, [field(node, "name")]);

/** This grammar has no node for a whole function or top-level variable: their parts are siblings. */
export const DART: LanguageRules = {
  declarations: {
    class_definition: "type",
    enum_declaration: "type",
    extension_declaration: "type",
    extension_type_declaration: "type",
    mixin_declaration: (node) => ({
      kind: "type",
      names: [childOfType(node, "identifier")],
      body: childOfType(node, "class_body"),
    }),
    type_alias: (node) => {
      const name = childOfType(node, "=")
        ? childOfType(node, "type_identifier")
        : node.children.findLast((child) => child.type === "type_identifier");
      return { kind: "value", names: [name] };
    },
    function_signature: dartAccessor,
    getter_signature: dartAccessor,
    setter_signature: dartAccessor,
    operator_signature: (node) =>
      dartCallable(node, [childOfType(node, "operator")?.nextSibling], (sign) => `operator${sign}`),
    ...Object.fromEntries(DART_CONSTRUCTORS.map((type) => [type, dartConstructor])),
    static_final_declaration_list: dartVariables,
    initialized_identifier_list: dartVariables,
    enum_constant: "member",
    expression_statement: dartTitledCall,
  },
  wrappers: ["method_signature", "declaration"],
  attributes: ["annotation"],
};
