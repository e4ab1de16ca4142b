// Each language's rules. Those that need more than a few lines have a file of their own.
import type { Node } from "web-tree-sitter";
import type { CodeLanguage } from "../languages.ts";
import { childOfType, field, isOneOf } from "../parse/nodes.ts";
import { C } from "./c.ts";
import { CSS } from "./css.ts";
import { DART } from "./dart.ts";
import { ELIXIR } from "./elixir.ts";
import { GO } from "./go.ts";
import { HCL } from "./hcl.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { KOTLIN } from "./kotlin.ts";
import {
  declarators,
  docCommentOwner,
  type LanguageRules,
  type NodeInfo,
  titled,
  titledByArguments,
  withBodyOrEnd,
  withoutTypeArguments,
} from "./language-rules.ts";
import { LUA } from "./lua.ts";
import { OBJECTIVE_C } from "./objective-c.ts";
import { SCALA } from "./scala.ts";
import { SWIFT } from "./swift.ts";
import { ZIG } from "./zig.ts";

const PYTHON: LanguageRules = {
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

const RUST: LanguageRules = {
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
      formatName: (type) =>
        withoutTypeArguments(type.replaceAll("->", "")).replace(/^(&('\w+ )?|\*const |\*?mut |dyn )+/, ""),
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
  commentOwner: docCommentOwner,
};

const JAVA: LanguageRules = {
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

function cSharpField(node: Node): NodeInfo {
  return declarators("member", childOfType(node, "variable_declaration"), "variable_declarator");
}

function cSharpProperty(node: Node): NodeInfo {
  const names = [field(node, "name") ?? childOfType(node, "this")];
  return { kind: "function", names, body: field(node, "accessors") ?? field(node, "value") };
}

const C_SHARP: LanguageRules = {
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

const RUBY: LanguageRules = {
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

const PHP: LanguageRules = {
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

const BASH: LanguageRules = {
  declarations: {
    function_definition: "function",
    variable_assignment: (node) => (isOneOf(node.parent, "command") ? undefined : { kind: "member" }),
  },
  wrappers: ["declaration_command"],
};

export const RULES: Record<CodeLanguage, LanguageRules> = {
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
  Kotlin: KOTLIN,
  Swift: SWIFT,
  Scala: SCALA,
  Dart: DART,
  Lua: LUA,
  Elixir: ELIXIR,
  Zig: ZIG,
  "Objective-C": OBJECTIVE_C,
  HCL,
  CSS,
  Vue: JAVASCRIPT,
  Svelte: JAVASCRIPT,
};
