// C, C++, Objective-C and C#.
import type { Node } from "web-tree-sitter";
import { spansOf } from "../names.ts";
import { AVAILABILITY } from "../parse/grammar-gaps.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import type { DeclarationKind } from "../structure/structure.ts";
import { declarators, type LanguageRules, type NodeInfo, withoutTypeArguments } from "./language-rules.ts";

const RECORDS = ["struct_specifier", "union_specifier", "enum_specifier", "class_specifier"];
const DECLARATIONS = ["declaration", "field_declaration", "type_definition"];
/** An Unreal Engine macro that starts its line. It annotates the next declaration, on that line or below. */
const REFLECTION_MACRO =
  /U(?<=^[ \t]*U)(?:PROPERTY|FUNCTION|CLASS|STRUCT|ENUM|INTERFACE)\(.*?\)(?=[ \t]+\w|[ \t]*\r?$)/gm;

/** Finds the name inside nested declarators. `int *f(void)` declares a function, but `int (*f)(void)` does not. */
function unwrap(declarator: Node | null): { name: Node | null; isFunction: boolean } {
  let name = declarator;
  let isFunction = false;
  while (name?.type.endsWith("_declarator")) {
    if (!isOneOf(name, "parenthesized_declarator", "attributed_declarator")) {
      isFunction = name.type === "function_declarator";
    }
    name =
      field(name, "declarator") ??
      name.namedChildren.find(({ type }) => /declarator|identifier|name/.test(type)) ??
      null;
  }
  return { name, isFunction: isFunction || isOneOf(name, "operator_cast") };
}

/** Shortens `operator bool() const` to `operator bool`, and `operator ==` to `operator==`. */
function formatName(name: string): string {
  return withoutTypeArguments(name.replace(/(operator\s+\w.*?)\s*\(.*/s, "$1")).replace(/(?<=operator)\s+(?=\W)/, "");
}

/** Names a function that a macro defines after the macro and its first arguments, as in `TEST.Suite.Name`. */
function macroName(call: string): string {
  const [, ...words] = /^(\w+)\s*\(\s*(\w*)(?:,\s*(\w+)\s*\))?/.exec(call) ?? [];
  return words.filter(Boolean).join(".");
}

function isMacroCall(node: Node | null): node is Node {
  return /^[A-Z][A-Z\d_]{2,}\s*\(\s*\w/.test(node?.text ?? "");
}

function definition(node: Node): NodeInfo {
  const declarator = field(node, "declarator");
  const { name, isFunction } = unwrap(declarator);
  const type = field(node, "type");
  const body = childOfType(node, "field_initializer_list", "try_statement") ?? field(node, "body");
  const isMacro = !type && !isOneOf(node.parent, "field_declaration_list") && isMacroCall(declarator);
  if (isMacro) return { kind: "function", names: [declarator], formatName: macroName, body };
  if (isFunction || !isOneOf(declarator, "parenthesized_declarator"))
    return { kind: "function", names: [name], formatName, body };
  // With no return type, as in `main(argc) {`, the grammar parses the function's name as its type.
  const call = `${type?.text}${declarator?.text}`;
  return {
    kind: "function",
    names: [type],
    formatName: (own) => (own === own.toUpperCase() ? macroName(call) : own),
    body,
  };
}

/** The grammar sees `SYSCALL_DEFINE1(close, int, fd) { … }` as a call and then a block. */
function macroBody(node: Node): NodeInfo | undefined {
  const call = isOneOf(node.parent, "translation_unit") ? node.previousNamedSibling : null;
  return isMacroCall(call)
    ? { kind: "function", names: [call], formatName: macroName, first: call, body: node }
    : undefined;
}

/** One statement may declare several things, and a record with them: `typedef struct a { … } b, *c;`. */
function statement(plainKind: DeclarationKind): (node: Node) => NodeInfo | undefined {
  return (node) => {
    const declared = node.childrenForFieldName("declarator").map(unwrap);
    const names = declared.map(({ name }) => name);
    const type = field(node, "type");
    const body = isOneOf(type, ...RECORDS) ? field(type, "body") : null;
    const tag = field(type, "name");
    // A field whose type is an anonymous struct still counts as a field.
    if (body && (tag || plainKind !== "member")) return { kind: "type", names: [...names, tag], formatName, body };
    const isPrototype = declared[0]?.isFunction && node.type !== "type_definition";
    return names.length > 0 ? { kind: isPrototype ? "prototype" : plainKind, names, formatName } : undefined;
  };
}

function record(node: Node): NodeInfo | undefined {
  return field(node, "body") && !isOneOf(node.parent, ...DECLARATIONS) ? { kind: "type", formatName } : undefined;
}

/** For C and C++. */
export const C: LanguageRules = {
  declarations: {
    function_definition: definition,
    declaration: statement("value"),
    type_definition: statement("value"),
    field_declaration: statement("member"),
    ...Object.fromEntries(RECORDS.map((type) => [type, record])),
    compound_statement: macroBody,
    enumerator: "member",
    preproc_def: () => ({ kind: "value", global: true }),
    preproc_function_def: (node) => ({ kind: "function", global: true, body: field(node, "value") }),
    namespace_definition: "type",
    alias_declaration: "value",
    concept_definition: "value",
  },
  wrappers: ["template_declaration", "linkage_specification", "friend_declaration"],
  misreadAttributes: (_, original) => spansOf(REFLECTION_MACRO, original),
};

/** A class has no node for its body, which starts after the line that names it. */
function objectiveCClass(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => {
    const name = childOfType(node, "identifier");
    const body =
      childOfType(node, "instance_variables") ??
      node.children.find((child) => child.startPosition.row > (name ?? node).endPosition.row);
    return { kind: field(node, "category") ? "extension" : kind, names: [name], body };
  };
}

/** A method is named by its selector, such as `open:with:`. */
function objectiveCMethod(kind: NodeInfo["kind"]): (node: Node) => NodeInfo {
  return (node) => {
    const parts = node.children.filter((child, index, all) => {
      return child.type === "identifier" && isOneOf(all[index + 1], "method_parameter");
    });
    const formatName = (name: string): string => parts.map(({ text }) => `${text}:`).join("") || name;
    return {
      kind,
      names: [childOfType(node, "identifier")],
      formatName,
      body: childOfType(node, "compound_statement"),
    };
  };
}

export const OBJECTIVE_C: LanguageRules = {
  ...C,
  declarations: {
    ...C.declarations,
    class_interface: objectiveCClass("type"),
    class_implementation: objectiveCClass("type"),
    protocol_declaration: objectiveCClass("type"),
    method_declaration: objectiveCMethod("prototype"),
    method_definition: objectiveCMethod("function"),
    property_declaration: (node) => {
      const declarator = childOfType(childOfType(node, "struct_declaration"), "struct_declarator");
      return { kind: "value", names: declarator?.descendantsOfType("identifier").slice(0, 1) };
    },
  },
  misreadAttributes: (_, original) => spansOf(AVAILABILITY, original),
};

function cSharpField(node: Node): NodeInfo {
  return declarators("member", childOfType(node, "variable_declaration"), "variable_declarator");
}

function cSharpProperty(node: Node): NodeInfo {
  const names = [field(node, "name") ?? childOfType(node, "this")];
  return { kind: "function", names, body: field(node, "accessors") ?? field(node, "value") };
}

export const C_SHARP: LanguageRules = {
  declarations: {
    namespace_declaration: "type",
    file_scoped_namespace_declaration: (node) => ({ kind: "type", last: node.parent ?? node, body: node.lastChild }),
    class_declaration: "type",
    struct_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    record_declaration: "type",
    delegate_declaration: "function",
    method_declaration: "function",
    constructor_declaration: "function",
    local_function_statement: "function",
    destructor_declaration: () => ({ kind: "function", formatName: (name) => `~${name}` }),
    operator_declaration: (node) => ({
      kind: "function",
      names: [field(node, "operator")],
      formatName: (sign) => `operator${sign}`,
    }),
    conversion_operator_declaration: (node) => ({
      kind: "function",
      names: [field(node, "type")],
      formatName: (type) => `operator ${type}`,
    }),
    property_declaration: cSharpProperty,
    indexer_declaration: cSharpProperty,
    event_declaration: cSharpProperty,
    field_declaration: cSharpField,
    event_field_declaration: cSharpField,
    enum_member_declaration: "member",
  },
  attributes: ["attribute_list"],
};
