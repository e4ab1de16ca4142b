import type { Node } from "web-tree-sitter";
import type { Kind } from "../structure.ts";
import { childOfType, field, isOneOf, type Reading, type Rules, withoutArguments } from "./rule.ts";

const RECORDS = ["struct_specifier", "union_specifier", "enum_specifier", "class_specifier"];
const DECLARATIONS = ["declaration", "field_declaration", "type_definition"];

/** A declarator holds its name innermost. `int (*f)(void)` is no function, and `int *f(void)` is one. */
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

/** `operator bool() const` is `operator bool`, and `operator ==` is `operator==`. */
function spell(name: string): string {
  return withoutArguments(name.replace(/(operator\s+\w.*?)\s*\(.*/s, "$1")).replace(/(?<=operator)\s+(?=\W)/, "");
}

/** A function that a macro defines goes by its leading arguments: `TEST.Suite.Name`, `SYSCALL_DEFINE3.read`. */
function macroName(call: string): string {
  const [, ...words] = /^(\w+)\s*\(\s*(\w*)(?:,\s*(\w+)\s*\))?/.exec(call) ?? [];
  return words.filter(Boolean).join(".");
}

function isMacroCall(node: Node | null): node is Node {
  return /^[A-Z][A-Z\d_]{2,}\s*\(\s*\w/.test(node?.text ?? "");
}

function definition(node: Node): Reading {
  const declarator = field(node, "declarator");
  const { name, isFunction } = unwrap(declarator);
  const type = field(node, "type");
  const body = childOfType(node, "field_initializer_list", "try_statement") ?? field(node, "body");
  const isMacro = !type && !isOneOf(node.parent, "field_declaration_list") && isMacroCall(declarator);
  if (isMacro) return { kind: "function", names: [declarator], spell: macroName, body };
  if (isFunction || !isOneOf(declarator, "parenthesized_declarator"))
    return { kind: "function", names: [name], spell, body };
  // With no return type, as in `main(argc) {`, the grammar takes the name for one.
  const call = `${type?.text}${declarator?.text}`;
  return { kind: "function", names: [type], spell: (own) => (own === own.toUpperCase() ? macroName(call) : own), body };
}

/** The grammar sees `SYSCALL_DEFINE1(close, int, fd) { … }` as a call and then a block. */
function macroBody(node: Node): Reading | undefined {
  const call = isOneOf(node.parent, "translation_unit") ? node.previousNamedSibling : null;
  return isMacroCall(call) ? { kind: "function", names: [call], spell: macroName, first: call, body: node } : undefined;
}

/** One statement may declare several things, and a record with them: `typedef struct a { … } b, *c;`. */
function statement(plainKind: Kind): (node: Node) => Reading | undefined {
  return (node) => {
    const declared = node.childrenForFieldName("declarator").map(unwrap);
    const names = declared.map(({ name }) => name);
    const type = field(node, "type");
    const body = isOneOf(type, ...RECORDS) ? field(type, "body") : null;
    const tag = field(type, "name");
    // A field whose type has no name is a field all the same.
    if (body && (tag || plainKind !== "member")) return { kind: "type", names: [...names, tag], spell, body };
    const isPrototype = declared[0]?.isFunction && node.type !== "type_definition";
    return names.length > 0 ? { kind: isPrototype ? "prototype" : plainKind, names, spell } : undefined;
  };
}

function record(node: Node): Reading | undefined {
  return field(node, "body") && !isOneOf(node.parent, ...DECLARATIONS) ? { kind: "type", spell } : undefined;
}

/** For C and C++. */
export const C: Rules = {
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
};
