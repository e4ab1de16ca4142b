import type { Node } from "web-tree-sitter";
import { spansOf } from "../names.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import type { DeclarationKind } from "../structure/structure.ts";
import { type LanguageRules, type NodeInfo, withoutTypeArguments } from "./language-rules.ts";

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
