import type { Node } from "web-tree-sitter";
import { field, isOneOf, type Reading, type Rules } from "./rule.ts";

const FUNCTIONS = ["arrow_function", "function_expression", "generator_function"];
const WRAPPERS = ["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"];

/** React's ways to declare a component or a handler. */
const FUNCTION_WRAPPER = /^(React\.)?(memo|forwardRef|useCallback)$/;

const unquoted = (name: string): string => name.replace(/^(["'])(.*)\1$/, "$2");

/** A value without what only adorns it: `(…) satisfies T`, `memo(…)`. */
function bare(value: Node | null): Node | null {
  if (isOneOf(value, "parenthesized_expression", "satisfies_expression", "as_expression")) {
    return bare(value?.firstNamedChild ?? null);
  }
  const callee = isOneOf(value, "call_expression") ? field(value, "function") : null;
  return FUNCTION_WRAPPER.test(callee?.text ?? "") ? bare(field(value, "arguments")?.firstNamedChild ?? null) : value;
}

/** A name that is given a function or a class. */
function named(name: Node | null, given: Node | null): Reading | undefined {
  const value = bare(given);
  const kind = isOneOf(value, ...FUNCTIONS) ? "function" : isOneOf(value, "class") ? "type" : undefined;
  return kind && { kind, names: [name], spell: unquoted, body: field(value, "body") };
}

function isInModule(node: Node): boolean {
  let holder = node.parent;
  while (isOneOf(holder, ...WRAPPERS, "expression_statement")) holder = holder?.parent ?? null;
  if (isOneOf(holder, "program", "ERROR")) return true;
  return isOneOf(holder, "statement_block") && isOneOf(holder?.parent, "internal_module", "module", ...WRAPPERS);
}

function variable(node: Node): Reading | undefined {
  const [name, value] = [field(node, "name"), field(node, "value")];
  const reading = named(name, value);
  if (reading || !isInModule(node)) return reading;
  const isImport = /^require\(/.test(isOneOf(value, "call_expression", "member_expression") ? `${value?.text}` : "");
  const names = name
    ?.descendantsOfType(["identifier", "shorthand_property_identifier_pattern"])
    .filter((each) => !field(each.parent, "right")?.equals(each));
  return { kind: isImport ? "member" : "value", names };
}

/** `A.prototype.b = function` declares `A.b`, and `exports.c = …` declares `c`. */
function assignment(node: Node): Reading | undefined {
  const left = field(node, "left");
  if (!isOneOf(node.parent, "expression_statement") || !isOneOf(left, "member_expression", "identifier")) return;
  const spell = (name: string): string => name.replace(/^(this|(module\.)?exports)\.|\bprototype\./g, "");
  const reading = named(left, field(node, "right"));
  if (reading) return { ...reading, spell };
  const isExport = /^(module\.)?exports\b/.test(`${left?.text}`) && isInModule(node);
  return isExport ? { kind: "member", names: [left], spell } : undefined;
}

function classField(node: Node): Reading {
  const name = field(node, "name") ?? field(node, "property");
  return named(name, field(node, "value")) ?? { kind: "member", names: [name], spell: unquoted };
}

/** What `export default` gives no name is called `default`. */
function defaultExport(node: Node): Reading | undefined {
  const value = field(node, "value");
  const names = [node.children.find((child) => child.type === "default")];
  return value ? { ...(named(null, value) ?? { kind: "value" }), names } : undefined;
}

/** A function with a name of its own that nothing else declares, such as a callback. */
function namedExpression(node: Node): Reading | undefined {
  const declared = isOneOf(node.parent, "variable_declarator", "assignment_expression", "pair", "export_statement");
  return field(node, "name") && !declared ? { kind: "function" } : undefined;
}

/** The members of an interface or an alias, and not of a type that is spelled out in a signature. */
function typeMember({ parent, type }: Node): Reading | undefined {
  if (isOneOf(parent, "object_type") && !isOneOf(parent?.parent, "type_alias_declaration")) return undefined;
  return { kind: type === "property_signature" ? "member" : "function", spell: unquoted };
}

function typeAlias(node: Node): Reading {
  const body = field(node, "value");
  const hasLongHead = (field(node, "type_parameters")?.endPosition.row ?? 0) > node.startPosition.row;
  return isOneOf(body, "object_type") || hasLongHead ? { kind: "type", body } : { kind: "value" };
}

/** For JavaScript, TypeScript and TSX. */
export const JAVASCRIPT: Rules = {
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
    module: () => ({ kind: "type", spell: unquoted }),
    type_alias_declaration: typeAlias,
    method_definition: () => ({ kind: "function", spell: unquoted }),
    abstract_method_signature: "function",
    method_signature: typeMember,
    property_signature: typeMember,
    enum_assignment: () => ({ kind: "member", spell: unquoted }),
    field_definition: classField,
    public_field_definition: classField,
    variable_declarator: variable,
    assignment_expression: assignment,
    pair: (node) => named(field(node, "key"), field(node, "value")),
    export_statement: defaultExport,
  },
  wrappers: WRAPPERS,
  attributes: ["decorator"],
};
