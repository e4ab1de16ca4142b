import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf, type Reading, type Rules, withoutArguments } from "./rule.ts";

function isGroup(node: Node | null): boolean {
  return isOneOf(node?.child(1), "(", "var_spec_list") || isOneOf(node, "var_spec_list");
}

function method(node: Node): Reading {
  const type = field(childOfType(field(node, "receiver"), "parameter_declaration"), "type");
  const receiver = withoutArguments(type?.text ?? "").replace(/[*()\s]/g, "");
  return { kind: "function", spell: (name) => `${receiver}.${name}` };
}

/** A `const ( … )` or `var ( … )` group folds like a struct. */
function group(node: Node): Reading | undefined {
  return isGroup(node) ? { kind: "value", names: [] } : undefined;
}

function valueSpec({ parent }: Node): Reading {
  return isGroup(parent) ? { kind: "member" } : { kind: "value", first: parent ?? undefined };
}

function typeSpec(node: Node): Reading {
  const first = isGroup(node.parent) ? undefined : (node.parent ?? undefined);
  const type = field(node, "type");
  // A struct may also be the element of a slice or a map.
  const record = isOneOf(type, "interface_type") ? type : type?.descendantsOfType("struct_type")[0];
  return { kind: "type", first, body: record?.endIndex === node.endIndex ? record.child(1) : null };
}

export const GO: Rules = {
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
  },
};
