// Each language's rules. Those that need more than a few lines have a file of their own.
import type { Node } from "web-tree-sitter";
import type { CodeLanguage } from "../languages.ts";
import { C } from "./c.ts";
import { GO } from "./go.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { childOfType, declarators, field, isOneOf, type Reading, type Rules, withoutArguments } from "./rule.ts";

const PYTHON: Rules = {
  declarations: {
    function_definition: "function",
    class_definition: "type",
    type_alias_statement: (node) => ({ kind: "value", names: [field(node, "left")], spell: withoutArguments }),
    assignment: (node) => {
      const left = field(node, "left");
      const targets = isOneOf(left, "pattern_list", "tuple_pattern") ? left?.namedChildren : [left];
      const names = targets?.filter((target) => isOneOf(target, "identifier"));
      return names?.length ? { kind: "member", names } : undefined;
    },
  },
  wrappers: ["decorated_definition"],
  attributes: ["decorator"],
};

const RUST: Rules = {
  declarations: {
    function_item: "function",
    function_signature_item: "function",
    struct_item: "type",
    enum_item: "type",
    union_item: "type",
    trait_item: "type",
    mod_item: "type",
    impl_item: (node) => ({
      kind: "extension",
      names: [field(node, "type")],
      spell: (type) => withoutArguments(type.replaceAll("->", "")).replace(/^(&('\w+ )?|\*const |\*?mut |dyn )+/, ""),
    }),
    macro_definition: (node) => ({ kind: "function", body: field(node, "name")?.nextSibling }),
    const_item: "value",
    static_item: "value",
    type_item: "value",
    associated_type: "value",
    field_declaration: "member",
    enum_variant: "member",
  },
  attributes: ["attribute_item"],
};

const JAVA: Rules = {
  declarations: {
    class_declaration: "type",
    interface_declaration: "type",
    enum_declaration: "type",
    record_declaration: "type",
    annotation_type_declaration: "type",
    module_declaration: "type",
    method_declaration: "function",
    constructor_declaration: "function",
    compact_constructor_declaration: "function",
    annotation_type_element_declaration: "function",
    field_declaration: (node) => declarators("member", node, "variable_declarator"),
    constant_declaration: (node) => declarators("member", node, "variable_declarator"),
    enum_constant: "member",
  },
  attributes: ["annotation", "marker_annotation"],
};

function sharpField(node: Node): Reading {
  return declarators("member", childOfType(node, "variable_declaration"), "variable_declarator");
}

function sharpProperty(node: Node): Reading {
  const names = [field(node, "name") ?? childOfType(node, "this")];
  return { kind: "function", names, body: field(node, "accessors") ?? field(node, "value") };
}

const C_SHARP: Rules = {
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
    destructor_declaration: () => ({ kind: "function", spell: (name) => `~${name}` }),
    operator_declaration: (node) => ({
      kind: "function",
      names: [field(node, "operator")],
      spell: (sign) => `operator${sign}`,
    }),
    conversion_operator_declaration: (node) => ({
      kind: "function",
      names: [field(node, "type")],
      spell: (type) => `operator ${type}`,
    }),
    property_declaration: sharpProperty,
    indexer_declaration: sharpProperty,
    event_declaration: sharpProperty,
    field_declaration: sharpField,
    event_field_declaration: sharpField,
    enum_member_declaration: "member",
  },
  attributes: ["attribute_list"],
};

/** An empty body has no node, so folding then starts at `end`. */
function rubyBlock(kind: "function" | "type"): (node: Node) => Reading {
  return (node) => ({ kind, body: field(node, "body") ?? node.lastChild });
}

function rubyConstant(node: Node): Reading | undefined {
  const left = field(node, "left");
  if (!isOneOf(left, "constant", "scope_resolution")) return undefined;
  const next = node.nextNamedSibling;
  return { kind: "value", names: [left], last: next?.type === "heredoc_body" ? next : node };
}

const RUBY: Rules = {
  declarations: {
    module: rubyBlock("type"),
    class: rubyBlock("type"),
    singleton_class: rubyBlock("type"),
    method: rubyBlock("function"),
    singleton_method: rubyBlock("function"),
    alias: "value",
    assignment: rubyConstant,
  },
  // As in `private def`.
  wrappers: ["argument_list", "call"],
};

const PHP: Rules = {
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
  },
  attributes: ["attribute_list"],
};

const BASH: Rules = {
  declarations: {
    function_definition: "function",
    variable_assignment: (node) => (isOneOf(node.parent, "command") ? undefined : { kind: "member" }),
  },
  wrappers: ["declaration_command"],
};

export const RULES: Record<CodeLanguage, Rules> = {
  TypeScript: JAVASCRIPT,
  TSX: JAVASCRIPT,
  JavaScript: JAVASCRIPT,
  Python: PYTHON,
  Go: GO,
  Rust: RUST,
  Java: JAVA,
  C,
  "C++": C,
  "C#": C_SHARP,
  Ruby: RUBY,
  PHP,
  Bash: BASH,
};
