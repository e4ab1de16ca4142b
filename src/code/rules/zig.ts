import type { Node } from "web-tree-sitter";
import { childOfType, isOneOf } from "../parse/nodes.ts";
import { docCommentOwner, type LanguageRules, type NodeInfo, unquoted } from "./language-rules.ts";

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
