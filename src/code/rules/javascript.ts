import type { Node } from "web-tree-sitter";
import { field, isOneOf } from "../parse/nodes.ts";
import { type LanguageRules, type NodeInfo, titledByArguments, unquoted } from "./language-rules.ts";

const FUNCTIONS = ["arrow_function", "function_expression", "generator_function"];
const WRAPPERS = ["export_statement", "ambient_declaration", "lexical_declaration", "variable_declaration"];
const TAKES_BARE_BODY = ["if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement"];

/** React's ways to declare a component or a handler. */
const FUNCTION_WRAPPER = /^(React\.)?(memo|forwardRef|useCallback)$/;

const ROUTE_METHOD = /^(query|mutation|subscription|handler)$/;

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

function argumentsOf(call: Node | null): Node[] {
  return (isOneOf(call, "call_expression") && field(call, "arguments")?.namedChildren) || [];
}

/** What a chain of calls starts from, such as `t.procedure` in `t.procedure.input(a).query(b)`. */
function startOfChain(call: Node): Node {
  const callee = field(call, "function") ?? call;
  const object = field(callee, "object");
  return object?.type === "call_expression" ? startOfChain(object) : (object ?? callee);
}

/** As tRPC and oRPC write one: `procedure.input(…).query(…)`. */
function isRoute(value: Node | null): boolean {
  if (!value || !ROUTE_METHOD.test(field(field(value, "function"), "property")?.text ?? "")) return false;
  return isOneOf(argumentsOf(value)[0], ...FUNCTIONS) || /procedure$/i.test(startOfChain(value).text);
}

/** The object that holds a router's routes, in `router({ … })` or on its own. */
function routesOf(value: Node | null): Node | undefined {
  const object = argumentsOf(value)[0] ?? value;
  if (object?.type !== "object") return undefined;
  const isRouter = /^(t\.|create\w*)?router$/i.test(field(value, "function")?.text ?? "");
  const holdsRoute = (pair: Node): boolean => {
    const inner = unwrapValue(field(pair, "value"));
    return isRoute(inner) || routesOf(inner) !== undefined;
  };
  return isRouter || object.namedChildren.some(holdsRoute) ? object : undefined;
}

/**
 * As in `save: debounce(() => …)`. A short callback of a method, as in `list.map((a) => a.b)`, only computes a value,
 * and so does most of what is written inside a function.
 */
function wrapsFunction(call: Node): boolean {
  const wrapped = argumentsOf(call).find((each) => isOneOf(each, ...FUNCTIONS));
  if (!wrapped) return false;
  for (let outer = call.parent; outer; outer = outer.parent)
    if (isOneOf(outer, "statement_block", ...FUNCTIONS)) return false;
  return isOneOf(field(call, "function"), "identifier") || isOneOf(field(wrapped, "body"), "statement_block");
}

/** A key of an object counts if its value is a function, a class, a route or a router. */
function property(node: Node): NodeInfo | undefined {
  const [key, value] = [field(node, "key"), unwrapValue(field(node, "value"))];
  const plain = functionOrClass(key, value);
  if (plain || !value || !isOneOf(value, "call_expression", "object")) return plain;
  const named = { names: [key], formatName: unquoted };
  if (isRoute(value) || wrapsFunction(value)) {
    // An outline shows one line of it, since a route's input can be long.
    const last = field(value, "arguments");
    const body = last?.startPosition.row === node.startPosition.row ? last : startOfChain(value).nextSibling;
    return { ...named, kind: "function", body };
  }
  const body = routesOf(value);
  return body && { ...named, kind: "type", body };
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
    pair: property,
    export_statement: defaultExport,
    expression_statement: titledCall,
  },
  wrappers: WRAPPERS,
  attributes: ["decorator"],
};
