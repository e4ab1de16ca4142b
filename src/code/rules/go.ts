import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titledByArguments, withoutTypeArguments } from "./language-rules.ts";

function isGroup(node: Node | null): boolean {
  return isOneOf(node?.child(1), "(", "var_spec_list") || isOneOf(node, "var_spec_list");
}

function method(node: Node): NodeInfo {
  const type = field(childOfType(field(node, "receiver"), "parameter_declaration"), "type");
  const receiver = withoutTypeArguments(type?.text ?? "").replace(/[*()\s]/g, "");
  return { kind: "function", formatName: (name) => `${receiver}.${name}` };
}

/** A `const ( … )` or `var ( … )` group folds like a struct. */
function group(node: Node): NodeInfo | undefined {
  return isGroup(node) ? { kind: "value", names: [] } : undefined;
}

function valueSpec({ parent }: Node): NodeInfo {
  return isGroup(parent) ? { kind: "member" } : { kind: "value", first: parent ?? undefined };
}

function typeSpec(node: Node): NodeInfo {
  const first = isGroup(node.parent) ? undefined : (node.parent ?? undefined);
  const type = field(node, "type");
  // A struct may also be the element of a slice or a map.
  const record = isOneOf(type, "interface_type") ? type : type?.descendantsOfType("struct_type")[0];
  return { kind: "type", first, body: record?.endIndex === node.endIndex ? record.child(1) : null };
}

export const GO: LanguageRules = {
  declarations: {
    function_declaration: "function",
    method_declaration: method,
    type_spec: typeSpec,
    type_alias: typeSpec,
    const_declaration: group,
    var_declaration: group,
    const_spec: valueSpec,
    var_spec: valueSpec,
    method_elem: "prototype",
    field_declaration: "member",
    expression_statement: (node) =>
      titledByArguments(field(node.firstChild, "arguments")?.namedChildren, "func_literal"),
  },
};
