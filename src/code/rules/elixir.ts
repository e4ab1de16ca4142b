// In Elixir every declaration is a call of a macro, so the rules go by the macro's name.
import type { Node } from "web-tree-sitter";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titled } from "./language-rules.ts";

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

function macroCall(node: Node): NodeInfo | undefined {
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

function attribute(node: Node): NodeInfo | undefined {
  const name = attributeName(node);
  if (!name || ANNOTATION.test(name) || DOC.test(name)) return undefined;
  const call = field(node, "operand");
  if (SIGNATURE.test(name))
    return { kind: name.endsWith("callback") ? "prototype" : "value", names: [nameInHead(firstArgument(call))] };
  return { kind: "member", names: [field(call, "target")] };
}

export const ELIXIR: LanguageRules = {
  declarations: { call: macroCall, unary_operator: attribute },
  commentOwner(node) {
    const name = attributeName(node);
    return name === "moduledoc" ? "module" : DOC.test(name) ? "next" : undefined;
  },
};
