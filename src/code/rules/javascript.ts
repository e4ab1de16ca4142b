import type { Node } from "web-tree-sitter";
import { field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titledByArguments, unquoted } from "./language-rules.ts";

const FUNCTIONS = ["arrow_function", "function_expression", "generator_function"];
const WRAPPERS = ["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"];
const TAKES_BARE_BODY = ["if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"];

/** React's ways to declare a component or a handler. */
const FUNCTION_WRAPPER = /^(React\.)?(memo|forwardRef|useCallback)$/;

/** Looks through parentheses, `as`, `satisfies` and wrappers such as `memo(…)` to the value inside. */
function unwrapValue(value: Node | null): Node | null {
  if (isOneOf(value, "parenthesized_expression", "satisfies_expression", "as_expression")) {
    return unwrapValue(value?.firstNamedChild ?? null);
  }
  const callee = isOneOf(value, "call_expression") ? field(value, "function") : null;
  return FUNCTION_WRAPPER.test(callee?.text ?? "")
    ? unwrapValue(field(value, "arguments")?.firstNamedChild ?? null)
    : value;
}

/** Describes a name whose value is a function or a class. Returns undefined for any other value. */
function functionOrClass(name: Node | null, given: Node | null): NodeInfo | undefined {
  const value = unwrapValue(given);
  const kind = isOneOf(value, ...FUNCTIONS) ? "function" : isOneOf(value, "class") ? "type" : undefined;
  return kind && { kind, names: [name], formatName: unquoted, body: field(value, "body") };
}

function isInModule(node: Node): boolean {
  let ancestor = node.parent;
  while (isOneOf(ancestor, ...WRAPPERS, "expression_statement")) ancestor = ancestor?.parent ?? null;
  if (isOneOf(ancestor, "program", "ERROR")) return true;
  return isOneOf(ancestor, "statement_block") && isOneOf(ancestor?.parent, "internal_module", "module", ...WRAPPERS);
}

function variable(node: Node): NodeInfo | undefined {
  const [name, value] = [field(node, "name"), field(node, "value")];
  const info = functionOrClass(name, value);
  if (info || !isInModule(node)) return info;
  const isImport = /^require\(/.test(isOneOf(value, "call_expression", "member_expression") ? `${value?.text}` : "");
  const names = name
    ?.descendantsOfType(["identifier", "shorthand_property_identifier_pattern"])
    .filter((each) => !field(each.parent, "right")?.equals(each));
  return { kind: isImport ? "member" : "value", names };
}

/** `A.prototype.b = function` declares `A.b`, and `exports.c = …` declares `c`. */
function assignment(node: Node): NodeInfo | undefined {
  const left = field(node, "left");
  if (!isOneOf(node.parent, "expression_statement") || !isOneOf(left, "member_expression", "identifier")) return;
  const formatName = (name: string): string => name.replace(/^(this|(module\.)?exports)\.|\bprototype\./g, "");
  const info = functionOrClass(left, field(node, "right"));
  if (info) return { ...info, formatName, isBareBody: isOneOf(node.parent?.parent, ...TAKES_BARE_BODY) };
  const isExport = /^(module\.)?exports\b/.test(`${left?.text}`) && isInModule(node);
  return isExport ? { kind: "member", names: [left], formatName } : undefined;
}

function classField(node: Node): NodeInfo {
  const name = field(node, "name") ?? field(node, "property");
  return functionOrClass(name, field(node, "value")) ?? { kind: "member", names: [name], formatName: unquoted };
}

/** An `export default` with no name is called `default`. */
function defaultExport(node: Node): NodeInfo | undefined {
  const value = field(node, "value");
  const names = [node.children.find((child) => child.type === "default")];
  return value ? { ...(functionOrClass(null, value) ?? { kind: "value" }), names } : undefined;
}

/** A named function expression that is not assigned or exported, such as a callback. */
function namedExpression(node: Node): NodeInfo | undefined {
  const declared = isOneOf(node.parent, "variable_declarator", "assignment_expression", "pair", "export_statement");
  return field(node, "name") && !declared ? { kind: "function" } : undefined;
}

/** Members count in an interface or a type alias, but not in an object type written inside a signature. */
function typeMember({ parent, type }: Node): NodeInfo | undefined {
  if (isOneOf(parent, "object_type") && !isOneOf(parent?.parent, "type_alias_declaration")) return undefined;
  return { kind: type === "property_signature" ? "member" : "function", formatName: unquoted };
}

function typeAlias(node: Node): NodeInfo {
  const body = field(node, "value");
  const hasLongHead = (field(node, "type_parameters")?.endPosition.row ?? 0) > node.startPosition.row;
  return isOneOf(body, "object_type") || hasLongHead ? { kind: "type", body } : { kind: "value" };
}

function titledCall({ firstNamedChild: value, parent }: Node): NodeInfo | undefined {
  const call = isOneOf(value, "await_expression") ? value?.firstNamedChild : value;
  // Inside a function, an event's name says less about a listener than the function's name does.
  const method = field(field(call, "function"), "property")?.text ?? "";
  if (/^(on|once|add(Event)?Listener)$/.test(method) && !isOneOf(parent, "program")) return undefined;
  // The last link of a chain, such as `fetch(a).on("end", …)`, does not name the whole statement.
  const isChained = isOneOf(field(field(call, "function"), "object"), "call_expression");
  const info = isChained ? undefined : titledByArguments(field(call, "arguments")?.namedChildren, ...FUNCTIONS);
  return info && { ...info, isBareBody: isOneOf(parent, ...TAKES_BARE_BODY) };
}

/** For JavaScript, TypeScript, TSX and the scripts of components. */
export const JAVASCRIPT: LanguageRules = {
  declarations: {
    function_declaration: "function",
    generator_function_declaration: "function",
    function_signature: "function",
    function_expression: namedExpression,
    class_declaration: "type",
    abstract_class_declaration: "type",
    interface_declaration: "type",
    enum_declaration: (node) => ({ kind: "type", members: field(node, "body")?.childrenForFieldName("name") }),
    internal_module: "type",
    module: () => ({ kind: "type", formatName: unquoted }),
    type_alias_declaration: typeAlias,
    method_definition: () => ({ kind: "function", formatName: unquoted }),
    abstract_method_signature: "function",
    method_signature: typeMember,
    property_signature: typeMember,
    enum_assignment: () => ({ kind: "member", formatName: unquoted }),
    field_definition: classField,
    public_field_definition: classField,
    variable_declarator: variable,
    assignment_expression: assignment,
    pair: (node) => functionOrClass(field(node, "key"), field(node, "value")),
    export_statement: defaultExport,
    expression_statement: titledCall,
  },
  wrappers: WRAPPERS,
  attributes: ["decorator"],
};
