// Rust, Go and Zig.
import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import {
  docCommentOwner,
  type LanguageRules,
  type NodeInfo,
  titledByArguments,
  unquoted,
  withoutTypeArguments,
} from "./language-rules.ts";

export const RUST: LanguageRules = {
  declarations: {
    function_item: "function",
    function_signature_item: "function",
    struct_item: "type",
    enum_item: "type",
    union_item: "type",
    trait_item: "type",
    mod_item: "type",
    impl_item: (node) => ({
      kind: "extension",
      names: [field(node, "type")],
      formatName: (type) =>
        withoutTypeArguments(type.replaceAll("->", "")).replace(/^(&('\w+ )?|\*const |\*?mut |dyn )+/, ""),
    }),
    macro_definition: (node) => ({ kind: "function", body: field(node, "name")?.nextSibling }),
    const_item: "value",
    static_item: "value",
    type_item: "value",
    associated_type: "value",
    field_declaration: "member",
    enum_variant: "member",
  },
  attributes: ["attribute_item"],
  commentOwner: docCommentOwner,
};

function isGoGroup(node: Node | null): boolean {
  return isOneOf(node?.child(1), "(", "var_spec_list") || isOneOf(node, "var_spec_list");
}

function goMethod(node: Node): NodeInfo {
  const type = field(childOfType(field(node, "receiver"), "parameter_declaration"), "type");
  const receiver = withoutTypeArguments(type?.text ?? "").replace(/[*()\s]/g, "");
  return { kind: "function", formatName: (name) => `${receiver}.${name}` };
}

/** A `const ( … )` or `var ( … )` group folds like a struct. */
function goGroup(node: Node): NodeInfo | undefined {
  return isGoGroup(node) ? { kind: "value", names: [] } : undefined;
}

function goValue({ parent }: Node): NodeInfo {
  return isGoGroup(parent) ? { kind: "member" } : { kind: "value", first: parent ?? undefined };
}

function goType(node: Node): NodeInfo {
  const first = isGoGroup(node.parent) ? undefined : (node.parent ?? undefined);
  const type = field(node, "type");
  // A struct may also be the element of a slice or a map.
  const record = isOneOf(type, "interface_type") ? type : type?.descendantsOfType("struct_type")[0];
  return { kind: "type", first, body: record?.endIndex === node.endIndex ? record.child(1) : null };
}

export const GO: LanguageRules = {
  declarations: {
    function_declaration: "function",
    method_declaration: goMethod,
    type_spec: goType,
    type_alias: goType,
    const_declaration: goGroup,
    var_declaration: goGroup,
    const_spec: goValue,
    var_spec: goValue,
    method_elem: "prototype",
    field_declaration: "member",
    expression_statement: (node) =>
      titledByArguments(field(node.firstChild, "arguments")?.namedChildren, "func_literal"),
  },
};

const ZIG_CONTAINERS = ["struct_declaration", "enum_declaration", "union_declaration", "opaque_declaration"];

/** A type is a constant whose value is a container. The grammar also calls an assignment a declaration. */
function zigVariable(node: Node): NodeInfo | undefined {
  if (!childOfType(node, "const", "var")) return undefined;
  const [names, value] = [[childOfType(node, "identifier")], node.lastNamedChild];
  if (isOneOf(value, ...ZIG_CONTAINERS, "error_set_declaration"))
    return { kind: "type", names, body: childOfType(value, "{") };
  return { kind: value?.text.startsWith("@import(") ? "member" : "value", names };
}

export const ZIG: LanguageRules = {
  declarations: {
    function_declaration: "function",
    variable_declaration: zigVariable,
    container_field: "member",
    test_declaration: (node) => {
      const names = [childOfType(node, "string", "identifier")];
      return { kind: "titled", names, formatName: unquoted, body: childOfType(node, "block") };
    },
  },
  commentOwner: docCommentOwner,
};
