// The scopes of Java. Variables, methods and types each have their own names, and a member needs no receiver.
import type { Space, TypeMember } from "./meaning.ts";
import {
  baseNames,
  dottedNames,
  from,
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

const TYPES = ["class", "interface", "enum", "record", "annotation_type"].map((kind) => `${kind}_declaration`);
const BODIES = ["class_body", "interface_body", "enum_body", "annotation_type_body"];
const BLOCKS = ["block", "constructor_body", "switch_block", "for_statement"];

/** A type with no name, or with a base, may have members that are declared elsewhere. */
function typeOf(declaration: Site | undefined): TypeMember {
  const heritage = declaration?.node.children.filter(({ type }) =>
    /^(superclass|(super|extends)_interfaces)$/.test(type),
  );
  const bases = baseNames(
    heritage?.map(({ text }) => text).join(" ") ||
      declaration?.textOf("type") ||
      (declaration?.type === "enum_constant" ? declaration.above("enum_declaration")?.textOf("name") : ""),
  );
  const isNamed = TYPES.includes(declaration?.type ?? "");
  return {
    type: isNamed ? declaration?.textOf("name") : undefined,
    isOpen: !isNamed || bases.length > 0 || declaration?.type === "interface_declaration",
    bases,
  };
}

function typeAround(site: Site | undefined): TypeMember {
  return typeOf(site?.above(...BODIES)?.parent);
}

function member(declaration: Site | undefined, space: Space | undefined, type = typeAround(declaration)): Role {
  const modifiers = declaration?.node.firstChild;
  const isPrivate = modifiers?.type === "modifiers" && modifiers.children.some((each) => each.type === "private");
  return { owner: { ...type, declares: true }, space, isPrivate };
}

function local(scope: Site | undefined, token: Site, declaration: Site | undefined, start = token.start): Role {
  const { type } = valueOfType(declaration?.textOf("type"));
  const holds = type === "var" ? {} : { type, isExact: true };
  return { binding: { scope: scope ?? token, level: "local", covers: from(start), holds } };
}

const variable: Rule = ({ parent }, token) => {
  const declaration = parent?.parent;
  if (declaration?.type === "spread_parameter") return local(declaration.parent?.parent, token, undefined);
  if (declaration?.type !== "local_variable_declaration") return member(declaration, "value");
  return local(declaration.above(...BLOCKS), token, declaration);
};

/** A record's component is both a field and a method. */
const parameter: Rule = ({ parent }, token) => {
  const scope = parent?.parent?.parent;
  return scope?.type === "record_declaration" ? member(parent, undefined, typeOf(scope)) : local(scope, token, parent);
};

const typeName: Rule = ({ parent }, token) => {
  if (parent?.above(...BODIES, ...BLOCKS)) return member(parent, "type");
  return { binding: { scope: token.root, level: "module", holds: { module: "", path: [token.text] } }, space: "type" };
};

function ownerOf(text: string, at: Site): Owner {
  if (text === "this") return typeAround(at);
  const names = dottedNames(text);
  return names && !/^(this|super)$/.test(names[0] ?? "") ? { names } : {};
}

const importedName: Rule = (_, token) => {
  const declaration = token.above("import_declaration", "package_declaration", ...BODIES, ...TYPES);
  if (declaration?.type === "package_declaration") return { means: "nothing" };
  const qualifier = token.slot === "scoped_identifier.name" ? shortText(token.parent, "scope") : "";
  if (declaration?.type !== "import_declaration")
    return { owner: qualifier ? ownerOf(qualifier, token) : undefined, space: "type" };
  const whole = declaration.node.namedChildren.find(({ type }) => type.endsWith("identifier"));
  const isWildcard = declaration.node.namedChildren.some(({ type }) => type === "asterisk");
  if (token.slot === "asterisk" || (!isWildcard && token.end === whole?.endIndex)) {
    const holds = { module: "", path: dottedNames(whole?.text ?? "") ?? [] };
    return { binding: { scope: token.root, level: "module", holds, isImport: true }, space: undefined };
  }
  return qualifier
    ? { owner: { module: "", path: dottedNames(qualifier) ?? [] }, space: "type" }
    : { means: "nothing" };
};

/** The last name of `a.B` or `a::b`, whose nodes have no fields. */
function afterReceiver(space: Space): Rule {
  return (token) => {
    const receiver = token.parent?.node.firstNamedChild;
    return receiver?.startIndex === token.start
      ? { space: undefined }
      : { owner: ownerOf(receiver?.text ?? "", token), space };
  };
}

export const JAVA: ScopeRules = {
  patterns: [],
  binders: {
    "variable_declarator.name": variable,
    "formal_parameter.name": parameter,
    "catch_formal_parameter.name": ({ parent }, token) => local(parent?.parent, token, undefined),
    "resource.name": ({ parent }, token) => {
      const role = local(parent?.parent?.parent, token, parent);
      const covers = from(token.start, parent?.parent?.parent?.node.childForFieldName("body"));
      return { binding: role.binding && { ...role.binding, covers } };
    },
    // After `!(a instanceof B b)`, the name is in force elsewhere, so it is not followed.
    "instanceof_expression.name": ({ parent }, token) => {
      const scope = parent?.above("if_statement", "block");
      if (scope?.type !== "if_statement" || /!(?!=)|\|\|/.test(shortText(scope, "condition"))) return undefined;
      return {
        binding: { scope, level: "local", covers: from(token.start, scope.node.childForFieldName("consequence")) },
      };
    },
    "enhanced_for_statement.name": ({ parent }, token) =>
      local(parent, token, parent, parent?.node.childForFieldName("body")?.startIndex),
    "lambda_expression.parameters": ({ parent }, token) => local(parent, token, undefined),
    inferred_parameters: ({ parent }, token) => local(parent?.parent, token, undefined),
    type_parameter: ({ parent }, token) => ({ binding: { scope: parent?.parent?.parent ?? token, level: "local" } }),
    ...sameRule(
      TYPES.map((type) => `${type}.name`),
      typeName,
    ),
    ...sameRule(["scoped_identifier.name", "scoped_identifier.scope", "import_declaration", "asterisk"], importedName),
  },
  tokens: {
    // What stands before a dot may be a variable or a type.
    identifier: ({ slot }) => ({ space: slot.endsWith(".object") ? undefined : "value" }),
    type_identifier: () => ({ space: "type" }),
    ...sameRule(
      [
        "constructor_declaration.name",
        "compact_constructor_declaration.name",
        "annotation.name",
        "marker_annotation.name",
      ],
      () => ({ space: "type" }),
    ),
    ...sameRule(["labeled_statement", "break_statement", "continue_statement", "package_declaration"], NOTHING),
    ...sameRule(["method_declaration.name", "annotation_type_element_declaration.name"], ({ parent }) =>
      // A record's accessor has the name of its field.
      member(parent, parent?.parent?.parent?.type === "record_declaration" ? undefined : "method"),
    ),
    "enum_constant.name": ({ parent }) => member(parent, "value"),
    "method_invocation.name": (token) => {
      const hasReceiver = !!token.parent?.node.childForFieldName("object");
      return { owner: hasReceiver ? ownerOf(shortText(token.parent, "object"), token) : undefined, space: "method" };
    },
    // A name with a capital may be a type in another.
    "field_access.field": (token) => ({
      owner: ownerOf(shortText(token.parent, "object"), token),
      space: /^\p{Lu}/u.test(token.text) ? undefined : "value",
    }),
    method_reference: afterReceiver("method"),
    scoped_type_identifier: afterReceiver("type"),
    "element_value_pair.key": () => ({ owner: {}, space: "method" }),
    // The type of what is switched on says whose constant it is.
    switch_label: () => ({ owner: {} }),
    ...sameRule(["record_pattern", "record_pattern_component"], () => ({ space: undefined })),
  },
  bodies: ["method_declaration.body", "constructor_declaration.body"],
  wildcard: /\.\s*\*(?=\s*;)/g,
  modules: { isName: /^\p{Ll}/u, separator: "." },
  // A name in capitals may be a constant.
  exactType: /^\p{Lu}.*\p{Ll}/u,
  implicitOwner: typeAround,
};
