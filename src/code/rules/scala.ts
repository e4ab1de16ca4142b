import type { Node } from "web-tree-sitter";
import { field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titled } from "./language-rules.ts";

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
