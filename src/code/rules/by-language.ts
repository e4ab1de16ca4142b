// Each language's rules for finding declarations. CSS and HCL have no family, and few rules, so theirs are here.
import type { Node } from "web-tree-sitter";
import type { CodeLanguage } from "../languages.ts";
import { childOfType, isOneOf } from "../parse/nodes.ts";
import { C, C_SHARP, OBJECTIVE_C } from "./c-family.ts";
import { BASH, ELIXIR, LUA, PHP, PYTHON, RUBY } from "./dynamic.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { JAVA, KOTLIN, SCALA } from "./jvm.ts";
import { type LanguageRules, type NodeInfo, unquoted } from "./language-rules.ts";
import { DART, SWIFT } from "./mobile.ts";
import { GO, RUST, ZIG } from "./systems.ts";

/** A rule is named by all that comes before its block, as in `.a > b` or `@media print`. */
function cssRule(node: Node): NodeInfo | undefined {
  const body = childOfType(node, "block", "keyframe_block_list");
  if (!body) return undefined;
  const formatName = (): string[] => [node.text.slice(0, body.startIndex - node.startIndex).trim()];
  return { kind: "type", names: [node.firstChild], formatName, body };
}

const CSS: LanguageRules = {
  declarations: {
    rule_set: cssRule,
    media_statement: cssRule,
    supports_statement: cssRule,
    scope_statement: cssRule,
    keyframes_statement: cssRule,
    at_rule: cssRule,
    declaration: ({ firstChild }) =>
      firstChild?.text.startsWith("--") ? { kind: "member", names: [firstChild] } : undefined,
  },
};

/** A block is named by its type and labels, as in `resource.aws_instance.web`. */
function hclBlock(node: Node): NodeInfo {
  const words = node.children.filter((child) => isOneOf(child, "identifier", "string_lit"));
  const formatName = (): string[] => words.flatMap(({ text }) => unquoted(text));
  return { kind: "type", names: [words.at(-1)], formatName, body: childOfType(node, "block_start") };
}

const HCL: LanguageRules = {
  declarations: {
    block: hclBlock,
    attribute: ({ parent, firstChild }) => {
      const owner = parent?.parent;
      const isListed = isOneOf(owner, "config_file") || owner?.firstChild?.text === "locals";
      return { kind: isListed ? "value" : "member", names: [firstChild] };
    },
  },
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
