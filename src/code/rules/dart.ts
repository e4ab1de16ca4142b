// This grammar has no node for a whole function or top-level variable: their parts are siblings.
import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titledByArguments } from "./language-rules.ts";

const CONSTRUCTORS = [
  "constructor_signature",
  "constant_constructor_signature",
  "factory_constructor_signature",
  "redirecting_factory_constructor_signature",
];

function callable(node: Node, names: NodeInfo["names"], formatName?: NodeInfo["formatName"]): NodeInfo {
  const head = isOneOf(node.parent, "method_signature", "declaration") ? (node.parent as Node) : node;
  let next = head.nextSibling;
  while (next?.isExtra) next = next.nextSibling;
  const body = isOneOf(next, "function_body") ? next : null;
  return { kind: "function", names, formatName, body, last: body ?? head };
}

/** `Box.empty` is the constructor `empty` of `Box`. */
function construct(node: Node): NodeInfo {
  const parameters = childOfType(node, "formal_parameter_list")?.startIndex ?? node.endIndex;
  return callable(node, [
    node.children.findLast((child) => child.type === "identifier" && child.endIndex <= parameters),
  ]);
}

function variables(list: Node): NodeInfo | undefined {
  const names = list.namedChildren.map((each) => childOfType(each, "identifier"));
  if (!isOneOf(list.parent, "program")) return { kind: "member", names };
  let first = list;
  while (first.previousSibling?.endPosition.row === first.startPosition.row && first.previousSibling.type !== ";") {
    first = first.previousSibling;
  }
  return { kind: "value", names, first };
}

function titledCall(statement: Node): NodeInfo | undefined {
  const list = childOfType(statement.lastNamedChild?.firstNamedChild, "arguments")?.namedChildren;
  return titledByArguments(
    list?.map((argument) => argument.firstNamedChild),
    "function_expression",
  );
}

const accessor = (node: Node): NodeInfo => callable(node, [field(node, "name")]);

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
    function_signature: accessor,
    getter_signature: accessor,
    setter_signature: accessor,
    operator_signature: (node) =>
      callable(node, [childOfType(node, "operator")?.nextSibling], (sign) => `operator${sign}`),
    ...Object.fromEntries(CONSTRUCTORS.map((type) => [type, construct])),
    static_final_declaration_list: variables,
    initialized_identifier_list: variables,
    enum_constant: "member",
    expression_statement: titledCall,
  },
  wrappers: ["method_signature", "declaration"],
  attributes: ["annotation"],
};
