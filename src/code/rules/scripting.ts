// Python, Ruby, PHP, Bash and Lua.
import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import {
  declarators,
  type LanguageRules,
  type NodeInfo,
  titled,
  titledByArguments,
  withBodyOrEnd,
  withoutTypeArguments,
} from "./language-rules.ts";

export const PYTHON: LanguageRules = {
  declarations: {
    function_definition: "function",
    class_definition: "type",
    type_alias_statement: (node) => ({ kind: "value", names: [field(node, "left")], formatName: withoutTypeArguments }),
    assignment: (node) => {
      // `a = b = 1` declares both.
      const sides = [field(node, "left")];
      for (let inner = field(node, "right"); inner?.type === "assignment"; inner = field(inner, "right"))
        sides.push(field(inner, "left"));
      const targets = sides.flatMap((left) =>
        isOneOf(left, "pattern_list", "tuple_pattern") ? left?.namedChildren : left,
      );
      const names = targets.filter((target) => isOneOf(target, "identifier"));
      return names.length > 0 ? { kind: "member", names } : undefined;
    },
  },
  wrappers: ["decorated_definition"],
  attributes: ["decorator"],
};

/** `it "adds" do`, `get "/cart" do` and `RSpec.describe Cart do`, but not `File.open("a") do`. */
function rubyTitledBlock(node: Node): NodeInfo | undefined {
  const block = field(node, "block");
  if (!block || (field(node, "receiver")?.text ?? "RSpec") !== "RSpec") return undefined;
  const title = field(node, "arguments")?.firstNamedChild;
  const body = block.type === "block" ? block : (field(block, "body") ?? block.lastChild);
  const describesClass = field(node, "method")?.text === "describe" && isOneOf(title, "constant", "scope_resolution");
  return describesClass ? { kind: "titled", names: [title], body } : titled(title, body);
}

function rubyConstant(node: Node): NodeInfo | undefined {
  const left = field(node, "left");
  return isOneOf(left, "constant", "scope_resolution") ? { kind: "value", names: [left] } : undefined;
}

/** Sorbet's `sig`, and Rake's or Thor's `desc` with its options, describe the method or the task after them. */
function isRubyAnnotation(node: Node): boolean {
  const method = node.type === "call" && !field(node, "receiver") ? field(node, "method")?.text : undefined;
  return /^(sig|(long_)?desc|method_option)$/.test(method ?? "") && (method === "sig" || !field(node, "block"));
}

export const RUBY: LanguageRules = {
  declarations: {
    module: withBodyOrEnd("type"),
    class: withBodyOrEnd("type"),
    singleton_class: withBodyOrEnd("type"),
    method: withBodyOrEnd("function"),
    singleton_method: withBodyOrEnd("function"),
    alias: "value",
    assignment: rubyConstant,
    call: rubyTitledBlock,
  },
  // As in `private def`.
  wrappers: ["argument_list", "call"],
  isAttribute: isRubyAnnotation,
  sequel: "heredoc_body",
};

export const PHP: LanguageRules = {
  declarations: {
    namespace_definition: "type",
    class_declaration: "type",
    interface_declaration: "type",
    trait_declaration: "type",
    enum_declaration: "type",
    function_definition: "function",
    method_declaration: "function",
    const_declaration: (node) => declarators("value", node, "const_element"),
    property_declaration: (node) => declarators("member", node, "property_element"),
    enum_case: "member",
    expression_statement: ({ firstChild }) => {
      const values = field(firstChild, "arguments")?.namedChildren.map((argument) => argument.lastNamedChild);
      return titledByArguments(values, "anonymous_function", "arrow_function");
    },
  },
  attributes: ["attribute_list"],
};

export const BASH: LanguageRules = {
  declarations: {
    function_definition: "function",
    variable_assignment: (node) => (isOneOf(node.parent, "command") ? undefined : { kind: "member" }),
  },
  wrappers: ["declaration_command"],
};

function luaFunction(name: Node | null | undefined, value: Node | null | undefined): NodeInfo | undefined {
  return name && value?.type === "function_definition"
    ? { ...withBodyOrEnd("function")(value), names: [name] }
    : undefined;
}

function luaAssignment(node: Node): NodeInfo | undefined {
  const names = childOfType(node, "variable_list")?.childrenForFieldName("name");
  const value = field(childOfType(node, "expression_list"), "value");
  const statement = isOneOf(node.parent, "variable_declaration") ? node.parent : node;
  const info = luaFunction(names?.[0], value);
  if (info || !isOneOf(statement?.parent, "chunk")) return info;
  return { kind: /^require\b/.test(field(value, "name")?.text ?? "") ? "member" : "value", names };
}

export const LUA: LanguageRules = {
  declarations: {
    // `function Cart:add()` declares `Cart.add`.
    function_declaration: (node) => ({
      ...withBodyOrEnd("function")(node),
      formatName: (name) => name.replace(":", "."),
    }),
    assignment_statement: luaAssignment,
    field: (node) => luaFunction(field(node, "name"), field(node, "value")),
    function_call: (node) =>
      isOneOf(node.parent, "chunk", "block")
        ? titledByArguments(field(node, "arguments")?.namedChildren, "function_definition")
        : undefined,
  },
  wrappers: ["variable_declaration"],
};
