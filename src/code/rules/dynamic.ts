// Python, Ruby, PHP, Bash, Lua and Elixir.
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

const FUNCTION_MACRO = /^def(p|macrop?|guardp?|delegate|np?)?$/;
/** Module attributes that belong to the function or test after them. */
const ANNOTATION = /^(spec|impl|deprecated|tag)$/;
const DOC = /^(module|type)?doc$/;
const SIGNATURE = /^(typep?|opaque|(macro)?callback)$/;

/** The name in `@name value`, or "" for any other node. */
function attributeName(node: Node | null): string {
  const isAttribute = node?.type === "unary_operator" && node.firstChild?.type === "@";
  return (isAttribute && field(field(node, "operand"), "target")?.text) || "";
}

function firstArgument(call: Node | null): Node | null | undefined {
  return childOfType(call, "arguments")?.firstNamedChild;
}

/** The first of the annotations above a function or a test. Comments and its `@doc` may stand among them. */
function firstAnnotation(node: Node, name?: string): Node {
  let first = node;
  for (let above = node.previousNamedSibling; above; above = above.previousNamedSibling) {
    const attribute = attributeName(above);
    if (attribute === "spec" && nameInHead(firstArgument(field(above, "operand")))?.text !== name) break;
    if (ANNOTATION.test(attribute)) first = above;
    else if (attribute !== "doc" && above.type !== "comment") break;
  }
  return first;
}

/** The name in `f(a)`, `f(a) when …`, `f(a) :: t` or `a + b`. */
function nameInHead(head: Node | null | undefined): Node | null | undefined {
  const operator = field(head, "operator");
  if (isOneOf(operator, "when", "::")) return nameInHead(field(head, "left"));
  return operator ?? field(head, "target") ?? head;
}

function elixirMacroCall(node: Node): NodeInfo | undefined {
  if (!isOneOf(node.parent, "source", "do_block", "else_block")) return undefined;
  const [macro = "", head, block] = [field(node, "target")?.text, firstArgument(node), childOfType(node, "do_block")];
  const keywords = childOfType(childOfType(node, "arguments"), "keywords");
  // The outline keeps the `do`.
  const body = block?.child(1);
  if (FUNCTION_MACRO.test(macro)) {
    const inline = macro === "defdelegate" ? undefined : field(keywords?.firstNamedChild, "value");
    const name = nameInHead(head);
    return { kind: "function", names: [name], first: firstAnnotation(node, name?.text), body: body ?? inline };
  }
  if (macro === "defmodule" || macro === "defprotocol") return { kind: "type", names: [head], body };
  if (macro === "defimpl") {
    const type = field(keywords?.firstNamedChild, "value")?.text;
    return {
      kind: "extension",
      names: [head],
      formatName: (protocol) => (type ? `${protocol}.${type}` : protocol),
      body,
    };
  }
  if (macro === "defstruct" || macro === "defexception") return { kind: "value", names: [field(node, "target")] };
  const call = titled(head, body);
  return call && { ...call, first: firstAnnotation(node) };
}

function elixirAttribute(node: Node): NodeInfo | undefined {
  const name = attributeName(node);
  if (!name || ANNOTATION.test(name) || DOC.test(name)) return undefined;
  const call = field(node, "operand");
  if (SIGNATURE.test(name))
    return { kind: name.endsWith("callback") ? "prototype" : "value", names: [nameInHead(firstArgument(call))] };
  return { kind: "member", names: [field(call, "target")] };
}

/** In Elixir every declaration is a call of a macro, so the rules go by the macro's name. */
export const ELIXIR: LanguageRules = {
  declarations: { call: elixirMacroCall, unary_operator: elixirAttribute },
  commentOwner(node) {
    const name = attributeName(node);
    return name === "moduledoc" ? "module" : DOC.test(name) ? "next" : undefined;
  },
};
