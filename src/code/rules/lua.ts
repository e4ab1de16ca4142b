import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titledByArguments, withBodyOrEnd } from "./language-rules.ts";

/** `function Cart:add()` declares `Cart.add`. */
const formatName = (name: string): string => name.replace(":", ".");

function namedFunction(name: Node | null | undefined, value: Node | null | undefined): NodeInfo | undefined {
  return name && value?.type === "function_definition"
    ? { ...withBodyOrEnd("function")(value), names: [name] }
    : undefined;
}

function assignment(node: Node): NodeInfo | undefined {
  const names = childOfType(node, "variable_list")?.childrenForFieldName("name");
  const value = field(childOfType(node, "expression_list"), "value");
  const statement = isOneOf(node.parent, "variable_declaration") ? node.parent : node;
  const info = namedFunction(names?.[0], value);
  if (info || !isOneOf(statement?.parent, "chunk")) return info;
  return { kind: /^require\b/.test(field(value, "name")?.text ?? "") ? "member" : "value", names };
}

export const LUA: LanguageRules = {
  declarations: {
    function_declaration: (node) => ({ ...withBodyOrEnd("function")(node), formatName }),
    assignment_statement: assignment,
    field: (node) => namedFunction(field(node, "name"), field(node, "value")),
    function_call: (node) =>
      isOneOf(node.parent, "chunk", "block")
        ? titledByArguments(field(node, "arguments")?.namedChildren, "function_definition")
        : undefined,
  },
  wrappers: ["variable_declaration"],
};
