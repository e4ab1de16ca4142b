// The scopes of Rust. The arguments of a macro are not parsed, so there a name is known by the tokens beside it.
import type { Span } from "../../text/line-map.ts";
import { withoutTypeArguments } from "../rules/language-rules.ts";
import type { Space, TypeMember } from "./meaning.ts";
import {
  type Binding,
  baseNames,
  dottedNames,
  from,
  inBodyOf,
  NOTHING,
  type Owner,
  type Role,
  type Rule,
  type ScopeRules,
  sameRule,
  shortText,
  valueOfType,
} from "./scope-rules.ts";
import type { Site } from "./site.ts";

const STANDARD_MACRO = /^((debug_)?assert\w*|matches|vec|format\w*|e?print(ln)?|write(ln)?|panic|dbg)$/;
const BUILT_IN_ATTRIBUTE = /^(cfg|allow|deny|warn|forbid|expect|inline|test|doc|repr|deprecated|path|feature|ignore)$/;

/** The type of the `impl` or the trait around a site. */
function selfType(site: Site): TypeMember {
  const block = site.above("impl_item", "trait_item", "struct_item", "enum_item", "enum_variant", "union_item");
  const { type } = valueOfType(block?.textOf("name") ?? block?.textOf("type"));
  return { type, isOpen: block?.type === "trait_item", bases: baseNames(block?.textOf("trait")) };
}

/** A type with arguments may be a pointer, which has the members of what it points to. */
function typed(text: string | undefined, at: Site): TypeMember {
  const { type } = valueOfType(text);
  if (type === "Self") return selfType(at);
  const mayPoint =
    /<.*\b\p{Lu}/su.test(text ?? "") && !/^(Vec|VecDeque|Option|Result|(Hash|BTree)(Map|Set))$/.test(type ?? "");
  return { type, isExact: !mayPoint };
}

/** The modules that are written out around a site, from the outermost. */
function modulesAround(site: Site): string[] {
  const module = site.above("mod_item");
  return module ? [...modulesAround(module), module.textOf("name") ?? ""] : [];
}

/** What `a::b` stands for. Paths from `self` and `super` are made to start from the file's own module. */
function ownerOfPath(names: string[] | undefined, at: Site): Owner {
  if (!names) return {};
  const [first, ...rest] = names;
  if (first === "Self") return rest.length === 0 ? selfType(at) : {};
  if (first === "crate" || first === "$crate") return { module: "crate", path: rest };
  if (first !== "self" && first !== "super") return { names, space: "type" };
  const [around, up] = [modulesAround(at), names.lastIndexOf("super") + 1];
  const start =
    up > around.length ? Array(up - around.length).fill("super") : ["self", ...around.slice(0, around.length - up)];
  return { module: start.join("::"), path: names.slice(Math.max(1, up)) };
}

function namesOfPath(text: string): string[] | undefined {
  return dottedNames(withoutTypeArguments(text.replaceAll("::<", "<")).replace(/^::/, ""));
}

function ownerOfValue(text: string, at: Site): Owner {
  return text === "self" ? selfType(at) : /^\w+$/.test(text) ? { names: [text], space: "value" } : {};
}

/** A name in a pattern that starts with a capital is a constant or a variant, and binds nothing. */
function local(token: Site, scope: Site | undefined, covers?: Binding["covers"], holds?: Owner): Role | undefined {
  if (!/^(shorthand_field_)?identifier$/.test(token.type) || /^\p{Lu}/u.test(token.text)) return undefined;
  return { binding: { scope: scope ?? token, level: "local", covers, holds }, space: "value" };
}

/** What `let` or a parameter holds, if its pattern is one name. */
function held(pattern: Site, token: Site): Owner | undefined {
  const value = pattern.parent?.node.childForFieldName("value");
  const literal = value?.type === "struct_expression" ? value.childForFieldName("name")?.text : undefined;
  return pattern === token ? typed(pattern.parent?.textOf("type") ?? literal, token) : undefined;
}

function isPublic(item: Site | undefined): boolean {
  return item?.node.firstChild?.type === "visibility_modifier";
}

function scopeOfItem(item: Site | undefined, token: Site): Binding {
  const scope = item?.above("block", "mod_item") ?? token.root;
  return { scope, level: scope.type === "block" ? "local" : "module" };
}

function item(space: Space | undefined, holds?: (token: Site) => Owner): Rule {
  return ({ parent }, token) => {
    const block = parent?.parent?.parent;
    if (block?.type !== "impl_item" && block?.type !== "trait_item") {
      // A procedural macro is written as a function.
      const isMacro = parent?.node.previousNamedSibling?.text.startsWith("#[proc_macro");
      const binding = { ...scopeOfItem(parent, token), holds: holds?.(token) };
      return { binding, space: isMacro ? undefined : space, isPrivate: !isPublic(parent) };
    }
    const isPrivate = block.type === "impl_item" && !block.textOf("trait") && !isPublic(parent);
    return { owner: { ...selfType(token), declares: true }, space, isPrivate };
  };
}

/** A name in a `use` declaration. */
function used(token: Site, declaration: Site): Role {
  const whole = token.slot === "scoped_identifier.name" ? (token.parent ?? token) : token;
  const isAlias = token.slot === "use_as_clause.alias";
  const names = namesOfPath(isAlias ? shortText(token.parent, "path") : whole.text.replace(/(::)?\*$/, "")) ?? [];
  if (token.type === "*") names.push(...(namesOfPath(token.parent?.text.replace(/(::)?\*$/, "") ?? "") ?? []));
  for (let list = token.above("use_list"); list; list = list.above("use_list"))
    names.unshift(...(namesOfPath(shortText(list.parent, "path")) ?? []));
  if (names.length > 1 && names.at(-1) === "self") names.pop();
  const binding = { ...scopeOfItem(declaration, token), holds: ownerOfPath(names, token), isImport: true };
  const hasSelf = whole.slot === "scoped_use_list.path" && /[{,]\s*self\s*[,}]/.test(shortText(whole.parent, "list"));
  const isLast = isAlias || token.type === "*" || /^(use_list|use_declaration\.argument)$/.test(whole.slot);
  if ((isLast || hasSelf) && (names.length > 1 || token.type === "*" || isAlias))
    return { binding, owner: undefined, space: hasSelf ? "type" : undefined };
  const alias = whole.slot === "use_as_clause.path" ? whole.parent?.textOf("alias") : undefined;
  const owner = names.length > 1 ? ownerOfPath(names.slice(0, -1), token) : undefined;
  return { owner, alias: alias === "_" ? undefined : alias, space: alias ? undefined : "type" };
}

function spaceOfPath({ slot, type }: Site): Space {
  if (slot === "macro_invocation.macro") return "macro";
  return type.endsWith("type_identifier") || /\.path$|^generic_type/.test(slot) ? "type" : "value";
}

function inAttribute(token: Site): Role | undefined {
  const name = token.above("attribute", "block", "declaration_list")?.node.firstChild;
  return name?.parent?.type === "attribute" && BUILT_IN_ATTRIBUTE.test(name.text) ? { means: "nothing" } : undefined;
}

function inMacro(token: Site, { start, end }: Span): Role | undefined {
  const group = token.parent ?? token;
  const around = (from: number, to: number): string => {
    const pieces: string[] = [];
    for (let at = Math.max(from, group.start); at < Math.min(to, group.end); ) {
      const next = group.childAt(at);
      pieces.push(
        !next
          ? " "
          : next.type === "token_tree"
            ? `${token.source[next.start]})`
            : next.end - next.start > 80
              ? '""'
              : next.text,
      );
      at = next?.end ?? at + 1;
    }
    return pieces.join("");
  };
  const [before, after] = [around(start - 120, start), around(end, end + 12).trimStart()];
  const [, path] = /((?:[\w$]+\s*::\s*)*[\w$]+|>)\s*::\s*$/.exec(before) ?? [];
  const space =
    after.startsWith("::") && !after.startsWith("::<") ? "type" : /^!(?!=)/.test(after) ? "macro" : undefined;
  if (path)
    return {
      owner: path.includes("$") && !path.startsWith("$crate") ? undefined : ownerOfPath(namesOfPath(path), token),
      space,
      means: /\$(?!crate)/.test(path) ? "anything" : undefined,
    };
  const [access, receiver = ""] = /(?:(?<![\w.$])(\w+))?\s*(?<!\.)\.\s*$/.exec(before) ?? [];
  if (access) return { owner: ownerOfValue(receiver, token), space: /^(\(|::<)/.test(after) ? "value" : "field" };
  if (/\b(fn|type)\s+$/.test(before)) return { owner: {}, space: undefined };
  // A macro's rules are resolved where it is called.
  if (token.above("macro_definition")) return { means: "anything", space };
  const isInBraces = group.node.firstChild?.type === "{" && /[{,]\s*$/.test(before);
  const isStruct = isInBraces && /^\p{Lu}/u.test(group.node.previousSibling?.text.slice(0, 1) ?? "");
  if (isStruct && /^:(?!:)/.test(after)) return { owner: {}, space: "field" };
  if (isStruct && /^[,}]/.test(after)) return { owner: {}, isShorthand: true, space: undefined };
  // The standard macros take expressions and patterns.
  const macro = shortText(token.above("macro_invocation"), "macro");
  return { means: STANDARD_MACRO.test(macro) ? undefined : "a member too", space };
}

const name: Rule = (token) => {
  const declaration = token.above("use_declaration", "block");
  if (declaration?.type === "use_declaration") return used(token, declaration);
  if (token.slot === "attribute") return inAttribute(token) ?? { space: "macro" };
  if (token.slot.startsWith("token_")) return undefined;
  if (!/^scoped_(type_)?identifier\.name$/.test(token.slot)) return { space: spaceOfPath(token) };
  const path = token.parent ?? token;
  return { owner: ownerOfPath(namesOfPath(shortText(path, "path")), token), space: spaceOfPath(path) };
};

/** The struct or the variant that a literal or a pattern names. */
function structOf(token: Site): TypeMember {
  const struct = token.above("struct_expression", "struct_pattern");
  return typed(namesOfPath(shortText(struct, "name") || shortText(struct, "type"))?.at(-1), token);
}

/** `{:width$}` in a format string, and a function that an attribute names, as in `#[serde(default = "port")]`. */
const inString: Rule = (content, _, { start, end }) => {
  if (content.type !== "string_content") return undefined;
  const [before, after] = [content.source.slice(content.start, start), content.source.slice(end, content.end)];
  if (/\{[\w]*:[^{}]*$/.test(before.slice(-40)) && after.startsWith("$")) return { space: "value" };
  const key = content.source.slice(Math.max(0, content.start - 40), content.start);
  if (after || !content.above("attribute") || !/\b(default|\w*with|skip_\w+_if|getter)\s*=\s*"$/.test(key))
    return undefined;
  return before ? { owner: ownerOfPath(namesOfPath(before.replace(/::$/, "")), content) } : {};
};

export const RUST: ScopeRules = {
  patterns: [
    "tuple_pattern",
    "tuple_struct_pattern",
    "struct_pattern",
    "field_pattern.name",
    "field_pattern.pattern",
    "ref_pattern",
    "mut_pattern",
    "reference_pattern",
    "captured_pattern",
    "or_pattern",
    "slice_pattern",
  ],
  binders: {
    "let_declaration.pattern": (pattern, token) =>
      local(token, pattern.parent?.parent, from(pattern.parent?.end ?? 0), held(pattern, token)),
    "parameter.pattern": (pattern, token) => {
      const scope = pattern.parent?.parent?.parent ?? token;
      return local(token, scope, inBodyOf(scope), held(pattern, token));
    },
    closure_parameters: ({ parent }, token) => local(token, parent?.parent),
    "for_expression.pattern": ({ parent }, token) => local(token, parent, inBodyOf(parent ?? token)),
    "let_condition.pattern": ({ parent }, token) => {
      const scope = parent?.above("if_expression", "while_expression", "match_arm");
      return local(token, scope, from(parent?.end ?? 0, scope?.node.childForFieldName("consequence")));
    },
    match_pattern: ({ parent }, token) => local(token, parent?.parent),
    ...sameRule(["type_parameter.name", "const_parameter.name"], ({ parent }, token) => ({
      binding: { scope: parent?.parent?.parent ?? token, level: "local" },
    })),
    ...sameRule(["function_item.name", "function_signature_item.name", "static_item.name"], item("value")),
    // Among a type's arguments, a constant is parsed as a type.
    "const_item.name": item(undefined),
    ...sameRule(["type_item.name", "associated_type.name", "trait_item.name"], item("type")),
    ...sameRule(
      ["struct_item.name", "enum_item.name", "union_item.name"],
      item(undefined, ({ text }) => ({ module: "self", path: [text] })),
    ),
    "mod_item.name": item("type", (token) => ({ module: "self", path: modulesAround(token) })),
    "macro_definition.name": ({ parent }, token) => {
      const { scope } = scopeOfItem(parent, token);
      const level = !scope.parent || /macro_(export|use)/.test(token.source) ? "module" : "local";
      return { binding: { scope, level }, space: "macro" };
    },
    "enum_variant.name": ({ parent }, token) => ({
      owner: { ...selfType(parent ?? token), declares: true },
      space: undefined,
    }),
  },
  tokens: {
    ...sameRule(["identifier", "type_identifier", "*"], name),
    // Among a macro's tokens, a name such as `u8` or `default` has a type of its own.
    ...sameRule(["token_tree", "token_repetition"], (token, _, word) => inAttribute(token) ?? inMacro(token, word)),
    ...sameRule(["lifetime", "label"], NOTHING),
    "field_expression.field": (token) => ({
      owner: ownerOfValue(shortText(token.parent, "value"), token),
      space: /\.function$/.test(token.parent?.slot ?? "") ? "value" : "field",
    }),
    "field_declaration.name": (token) => ({
      owner: { ...selfType(token), declares: true },
      space: "field",
      isPrivate: !isPublic(token.parent) && !token.above("enum_variant"),
    }),
    field_identifier: (token) => ({ owner: structOf(token), space: "field" }),
    ...sameRule(["shorthand_field_identifier", "shorthand_field_initializer"], (token) => ({
      owner: structOf(token),
      isShorthand: true,
    })),
    "type_binding.name": () => ({ owner: {} }),
  },
  inString,
  exactType: /./,
  bodies: ["function_item.body"],
  wildcard: /(?:::|[{,]\s*)\*(?=\s*[;,}])/g,
  modules: { isName: /^(?!(?:[iuf](?:\d+|size)|str|char|bool)$)[\p{Ll}_]/u, separator: "::" },
};
