// The scopes of Go. A local name is in force from the end of its declaration, so `cart := cart.New()` finds the package.
import type { Space } from "./meaning.ts";
import {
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
  UNKNOWN_VALUE,
  valueOfType,
} from "./scope-rules.ts";
import type { Site } from "./site.ts";

const BLOCKS = [
  "block",
  "if_statement",
  "for_statement",
  "expression_switch_statement",
  "type_switch_statement",
  "expression_case",
  "type_case",
  "default_case",
  "communication_case",
];

function isUnexported(token: Site): boolean {
  return !/^\p{Lu}/u.test(token.text);
}

/** `space` matters only at the top level, since a local hides a name of any kind. */
function declared(declaration: Site | undefined, token: Site, space: Space, holds?: Owner): Role {
  const scope = declaration?.above(...BLOCKS);
  if (!scope || !declaration)
    return { binding: { scope: token.root, level: "module", holds }, space, isPrivate: isUnexported(token) };
  const start = space === "type" ? declaration.start : declaration.end;
  return { binding: { scope, level: "local", covers: from(start), holds }, space: undefined };
}

/** A plain name may be an interface, but a pointer is to a type that has the members itself. */
function typed(text: string | undefined): Owner {
  return { ...valueOfType(text), isExact: text?.startsWith("*") };
}

/** The type of `T{…}` or `&T{…}`, as a pointer, if that is all of the values. */
function typeOfLiteral({ node }: Site, field: string): string | undefined {
  const values = node.childForFieldName(field);
  const value = values?.namedChildCount === 1 ? values.firstNamedChild : undefined;
  const literal = value?.type === "unary_expression" ? value.firstNamedChild : value;
  return literal?.type === "composite_literal" ? `*${literal.childForFieldName("type")?.text}` : undefined;
}

const variable: Rule = ({ parent: spec }, token) =>
  declared(spec, token, "value", typed(spec?.textOf("type") ?? (spec && typeOfLiteral(spec, "value"))));

/** The left side of `:=`. With `=` it declares nothing. */
const shortVariable: Rule = ({ parent: statement, node }, token) =>
  node.nextSibling?.type === ":=" && statement
    ? declared(statement, token, "value", typed(typeOfLiteral(statement, "right")))
    : undefined;

const parameter: Rule = ({ parent }, token) => {
  const scope = parent?.parent?.parent ?? token;
  const holds = parent?.type === "parameter_declaration" ? typed(parent.textOf("type")) : undefined;
  return { binding: { scope, level: "local", covers: inBodyOf(scope), holds } };
};

function member(token: Site, type: string | undefined, space: Space, isOpen = false): Role {
  return { owner: { ...valueOfType(type), declares: true, isOpen }, space, isPrivate: isUnexported(token) };
}

/** The name of the type that a struct or an interface is, if it is not written inside another. */
function nameOf(type: Site | undefined): string | undefined {
  return type?.slot === "type_spec.type" ? type.parent?.textOf("name") : undefined;
}

/** An import binds the last name of its path, unless it gives another. */
const importSpec: Rule = (_, token, word) => {
  const spec = token.above("import_spec");
  const [module = "", name] = [spec?.textOf("path")?.slice(1, -1), spec?.textOf("name")];
  const isName = token.slot === "import_spec.name" || token.parent?.type === "dot";
  const rest = token.text.slice(word.end - token.start);
  if (!spec || !(isName || (!name && /^([./]v\d+)?$/.test(rest)))) return undefined;
  return { binding: { scope: token.root, level: "local", holds: { module, path: [] } } };
};

/** The type of a literal, which the one around it gives where it is left out. */
function typeOfValue(value: Site | undefined): string | undefined {
  if (value?.parent?.type === "composite_literal") return value.parent.textOf("type");
  return value && /^(?:map)?\[[^[\]]*\]\*?(.*)/s.exec(typeOfValue(value.above("literal_value")) ?? "")?.[1];
}

/** A key in a literal is a struct's field, or else a constant or a variable. */
const key: Rule = ({ parent }) => {
  if (parent?.slot !== "keyed_element.key") return undefined;
  const type = typeOfValue(parent.above("literal_value"));
  if (/^(map)?\[/.test(type ?? "")) return undefined;
  return type?.startsWith("struct")
    ? { owner: {}, space: "field" }
    : { owner: { ...valueOfType(type), isExact: true }, isShorthand: true, space: "value" };
};

function selector(field: string): Rule {
  return (token) => {
    const names = dottedNames(shortText(token.parent, field));
    const isEmbedded = token.parent?.type === "qualified_type" && embeds(token.parent);
    return { owner: names ? { names } : UNKNOWN_VALUE, isEmbedded };
  };
}

function embeds(type: Site): boolean {
  const whole = type.slot === "generic_type.type" ? type.parent : type;
  return whole?.slot === "field_declaration.type" && !whole.parent?.textOf("name");
}

export const GO: ScopeRules = {
  patterns: ["expression_list"],
  binders: {
    ...sameRule(["var_spec.name", "const_spec.name"], variable),
    ...sameRule(["short_var_declaration.left", "range_clause.left", "receive_statement.left"], shortVariable),
    "type_switch_statement.alias": ({ parent: scope }, token) => {
      const covers = from(scope?.node.childForFieldName("value")?.endIndex ?? 0);
      return { binding: { scope: scope ?? token, level: "local", covers } };
    },
    ...sameRule(["parameter_declaration.name", "variadic_parameter_declaration.name"], parameter),
    "type_parameter_declaration.name": ({ parent }, token) => ({
      binding: { scope: parent?.parent?.parent ?? token, level: "local" },
    }),
    // A function is no key of a literal, and so is kept apart from variables.
    "function_declaration.name": ({ parent }, token) => declared(parent, token, "method"),
    "type_spec.name": ({ parent }, token) => declared(parent, token, "type", { type: token.text }),
    "type_alias.name": ({ parent }, token) => declared(parent, token, "type"),
    ...sameRule(["import_spec.name", "interpreted_string_literal", "raw_string_literal", "dot"], importSpec),
  },
  tokens: {
    type_identifier: (token) => ({ isEmbedded: embeds(token) }),
    label_name: NOTHING,
    package_clause: NOTHING,
    "method_declaration.name": (token) => {
      const receiver = token.parent?.node.childForFieldName("receiver")?.firstNamedChild;
      return member(token, receiver?.childForFieldName("type")?.text, "method");
    },
    "field_declaration.name": (token) => member(token, nameOf(token.above("struct_type")), "field"),
    "method_elem.name": (token) => member(token, nameOf(token.above("interface_type")), "method", true),
    "selector_expression.field": selector("operand"),
    "qualified_type.name": selector("package"),
    literal_element: key,
  },
  bodies: ["function_declaration.body", "method_declaration.body", "func_literal.body"],
  wildcard: /(?<=^\s*(?:import\s+)?)\.(?=\s*")/gm,
  modules: { isName: /^$/, separator: "/" },
};
