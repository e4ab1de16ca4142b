// The scopes of JavaScript and TypeScript, with both kinds of module.
import type { Span } from "../../text/line-map.ts";
import type { ModulePath, Space, TypeMember } from "./meaning.ts";
import {
  type Binding,
  baseNames,
  dottedNames,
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

const FUNCTIONS = [
  "function_declaration",
  "generator_function_declaration",
  "function_expression",
  "generator_function",
  "method_definition",
  "arrow_function",
];
const BLOCKS = ["statement_block", "switch_body", "for_statement", "program"];
const NAMESPACES = ["internal_module", "module", "ambient_declaration"];
/** `require("./a")`, `await import("./a")` and their kin in test libraries, and what follows. */
const LOADS_MODULE =
  /^[(\s]*(?:await |typeof )?(?:\w+\()?(?:\w+\.)?(?:require|import)(?:Actual|Mock)?(?:<.*>)?\(\s*(?:["'`]([^"'`$]*)["'`]\s*\)|.*?\))(?: as [^.]*?)?[)\s]*((?:\.\w+)*)$/s;

function moduleOf(statement: Site | undefined): string | undefined {
  return statement?.textOf("source")?.slice(1, -1);
}

/** The class, interface or named object that a member is written in. */
function typeAround(member: Site | undefined): TypeMember {
  const body = member?.above("class_body", "interface_body", "enum_body", "object", "object_type");
  const heritage = body?.parent?.node.children.find(({ type }) => /^(class_heritage|extends_type_clause)$/.test(type));
  // Any value of the right shape fits an interface.
  const isOpen = !!heritage || !/^(class|enum)_body$/.test(body?.type ?? "");
  const type = body?.parent?.textOf("name");
  // A type that is written out in a signature is no other type.
  if (!type && body?.type === "object_type") return { type: "{}", isExact: true };
  return { type, isOpen, isLiteral: body?.type === "object", bases: baseNames(heritage?.text) };
}

/** What a file assigns a loaded module to, or a function that loads one: `mod = await import("./a")`, `load()`. */
function loadersIn({ source }: Site): Map<string, string> {
  const assigned =
    /(?<![\w$.])([\w$.]+)(?:\s*=\s*((?:async )?\(\)\s*=>\s*)?|(\(\)\s*\{\s*return ))(?:await )?((?:import|require)\([^()]*\))(?![.(])/g;
  return new Map(
    Array.from(source.matchAll(assigned), ([, name, arrow, body, load = ""]) => [
      arrow || body ? `${name}()` : `${name}`,
      load,
    ]),
  );
}

/** The variables that a file gives as all of its exports. */
function exportedObjectsIn({ source }: Site): Set<string> {
  const names = source.matchAll(/(?:\bmodule\.exports\s*=|\bexport default|\bexport =)\s*([\w$]+)\s*(?:;|$)/gm);
  return new Set(["exports", "module.exports", ...Array.from(names, ([, name = ""]) => name)]);
}

function isExports(text: string, { root }: Site): boolean {
  return root.once(exportedObjectsIn).has(text);
}

/** Whether an object is what its module exports, or is merged into that. */
function isExportedObject(object: Site | undefined): boolean {
  const { slot, parent } = object ?? {};
  if (!object || slot === "export_statement.value") return !!object;
  if (slot === "assignment_expression.right") return isExports(shortText(parent, "left"), object);
  if (slot === "variable_declarator.value") return isExports(shortText(parent, "name"), object);
  if (/^(parenthesized|as|satisfies)_expression$/.test(slot ?? "")) return isExportedObject(parent);
  if (slot !== "arguments" || !/^Object\.(assign|freeze)$/.test(shortText(parent?.parent, "function"))) return false;
  return isExports(parent?.node.firstNamedChild?.text ?? "", object) || isExportedObject(parent?.parent);
}

function ownerOf(text: string, at: Site): Owner {
  if (text === "this") {
    const method = at.above(...FUNCTIONS.filter((type) => type !== "arrow_function"), "class_body");
    return method && /^(class_body|method_definition)$/.test(method.type) ? typeAround(method.childAt(at.start)) : {};
  }
  const plain = text.replace(/^(?:\w+\.mocked)?\((\w+)(?: as \w+)?\)$/, "$1");
  const created = /^new ([\w.]+)(?:<.*>)?\([^()]*\)$/.exec(plain);
  if (created) return valueOfType(created[1]);
  // A plain name is looked up in the scopes instead.
  const loader = /^(await |this\.)/.test(plain) && at.root.once(loadersIn).get(plain.replace(/^await /, ""));
  const loaded = LOADS_MODULE.exec(loader || plain);
  // A module that is loaded whole may also be one class or object.
  if (loaded) return { module: loaded[1], path: ["exports", ...(loaded[2]?.split(".").slice(1) ?? [])] };
  const names = dottedNames(plain);
  return names && !/^(this|super)$/.test(names[0] ?? "") ? { names } : {};
}

function bindingIn(scope: Site | undefined, token: Site, holds?: Owner): Binding {
  const block = scope ?? token.root;
  const isModule = !block.parent || NAMESPACES.includes(block.parent.type);
  return { scope: block, level: isModule ? "module" : "local", holds };
}

/** A declaration in a block. `statement` is what an `export` would stand before. */
function declared(statement: Site | undefined, binding: Binding, token: Site, space?: Space): Role {
  const outer = statement?.parent?.type === "ambient_declaration" ? statement.parent : statement;
  const isAmbient = !!token.above("ambient_declaration");
  const augmented = /^["'](.*)["']$/.exec(shortText(binding.scope.parent, "name"))?.[1];
  // `declare module "./a"` adds to what that module declares.
  const holds = augmented?.startsWith(".") && { holds: { module: augmented, path: [token.text] }, isImport: true };
  return {
    binding: { ...binding, ...holds },
    space,
    isExported: isAmbient || outer?.parent?.type === "export_statement",
  };
}

function inBlock(space?: Space, holds?: (name: string) => Owner): Rule {
  return ({ parent }, token) => {
    const statement = parent?.parent?.type === "expression_statement" ? parent.parent : parent;
    return declared(statement, bindingIn(statement?.above(...BLOCKS), token, holds?.(token.text)), token, space);
  };
}

/** The expression that an object pattern takes apart, or else the module that a callback of `import()` is given. */
function sourceOf(pattern: Site): string {
  if (pattern.slot === "variable_declarator.name") return shortText(pattern.parent, "value");
  const callback =
    pattern.slot === "arrow_function.parameter" ? pattern.parent : pattern.above(...FUNCTIONS, ...BLOCKS);
  const callee = callback?.slot === "arguments" ? shortText(callback.parent?.parent, "function") : "";
  return /^import\(.*\)\s*\.then$/s.test(callee) && !pattern.slot.includes("pair")
    ? callee.replace(/\s*\.then$/, "")
    : "";
}

/** What a variable or a parameter holds, by its type or its value. */
function held(pattern: Site, token: Site): Pick<Binding, "holds" | "isImport"> {
  const object = token.above("object_pattern", "array_pattern", "rest_pattern");
  const isWhole = !object || object.start < pattern.start;
  const source = sourceOf(isWhole ? pattern : object);
  if (isWhole) {
    const typed = token.slot.endsWith("parameter.pattern") || token === pattern;
    const type = typed ? shortText(token.parent, "type") : "";
    const assignedLater =
      !source && pattern.slot === "variable_declarator.name" && token.root.once(loadersIn).get(token.text);
    const value = ownerOf(assignedLater || source || type.replace(/^:\s*/, ""), token);
    if ("path" in value) return { holds: value, isImport: true };
    if (type) return { holds: valueOfType(type) };
    return { holds: "names" in value || pattern.parent?.parent?.textOf("kind") === "const" ? value : {} };
  }
  const key = token.slot === "pair_pattern.value" ? token.parent?.textOf("key") : token.text;
  return object.type === "object_pattern" && source
    ? { holds: ownerOf(`${source}.${key}`, token), isImport: true }
    : {};
}

const variable: Rule = (pattern, token) => {
  const statement = pattern.parent?.parent;
  const isHoisted = statement?.type === "variable_declaration";
  let scope = statement?.above(...BLOCKS);
  while (isHoisted && scope?.parent && ![...FUNCTIONS, ...NAMESPACES].includes(scope.parent.type))
    scope = scope.above(...BLOCKS);
  const binding = { ...bindingIn(scope, token), ...held(pattern, token) };
  return declared(statement, binding, token, binding.isImport ? undefined : "value");
};

function local(scope: Site | undefined, pattern: Site, token: Site): Role {
  return { binding: { ...bindingIn(scope, token), level: "local", ...held(pattern, token) }, space: "value" };
}

const parameter: Rule = (pattern, token) => {
  const role = local(pattern.parent?.parent, pattern, token);
  const isField = /^(@.*\s)?(public|private|protected|readonly)\s/s.test(pattern.text) && token.parent === pattern;
  return isField ? { ...role, space: undefined, owner: { ...typeAround(pattern), declares: true } } : role;
};

/** The name of a function or a class that is an expression. If it is assigned, it is taken for what it is assigned to. */
const ownName: Rule = ({ parent }, token) =>
  /^(variable_declarator|assignment_expression|pair|export_statement)$/.test(parent?.parent?.type ?? "")
    ? undefined
    : { binding: { ...bindingIn(parent, token), level: "local" } };

function imported(token: Site, holds: ModulePath): Role {
  return { binding: { ...bindingIn(token.above(...BLOCKS), token, holds), isImport: true }, space: undefined };
}

function importOf(...path: string[]): Rule {
  return (_, token) =>
    imported(token, { module: moduleOf(token.above("import_statement", "import_require_clause")), path });
}

const importedName: Rule = (site, token, word) => {
  const alias = site.parent?.textOf("alias");
  const module = moduleOf(site.above("import_statement"));
  return alias ? { owner: { module, path: [] }, alias, space: undefined } : importOf(token.text)(site, token, word);
};

const exportedName: Rule = ({ parent }) => {
  const module = moduleOf(parent?.above("export_statement"));
  const owner = module === undefined ? undefined : { module, path: [] };
  return { owner, isExported: (parent?.textOf("alias") ?? "default") === "default", space: undefined };
};

/** The `b` of `export { a as b }` is a name that the module declares, though its own code cannot use it. */
const exportedAlias: Rule = ({ parent }, token) => {
  const holds = { module: moduleOf(parent?.above("export_statement")), path: [parent?.textOf("name") ?? ""] };
  const isImport = holds.module !== undefined;
  return {
    binding: { ...bindingIn(undefined, token, holds), isImport, covers: () => false },
    isExported: true,
    space: undefined,
  };
};

/** A key of an object. Some objects stand for a module: its exports, or a test's mock of it. */
function key(member: Site | undefined): Role {
  const object = member?.parent;
  const isExported = object?.type === "object" && isExportedObject(object);
  const call = object?.type === "object" ? object.above("call_expression", "object") : undefined;
  const mocked = /\.(do|unstable_)?mock(Module)?$/i.test(shortText(call, "function"))
    ? call?.node.childForFieldName("arguments")?.firstNamedChild?.text
    : undefined;
  if (mocked) return { owner: { module: /["'`](.*)["'`]/.exec(mocked)?.[1], path: [] } };
  return { owner: { ...typeAround(member), declares: true }, isExported };
}

/** A key of a pattern. */
function takenFrom(token: Site): Owner {
  const object = token.above("object_pattern");
  return object ? ownerOf(sourceOf(object), token) : {};
}

function access(site: Site, field: string): Role {
  const receiver = shortText(site.parent, field);
  if (isExports(receiver, site) && (receiver.endsWith("exports") || site.parent?.slot === "assignment_expression.left"))
    return { owner: {}, isExported: true };
  // A name with a `#` belongs to the class around it.
  if (site.type === "private_property_identifier")
    return { owner: { ...typeAround(site.above("class_body")?.childAt(site.start)), isExact: true } };
  const owner = ownerOf(receiver, site);
  const declares = receiver === "this" && site.parent?.slot === "assignment_expression.left";
  return { owner: declares ? { ...owner, declares } : owner };
}

/** `a["total"]`, `Cart["total"]` and `{ "total": 1 }` */
const inString: Rule = ({ type, parent: string, start, end }, _, word) => {
  if (type !== "string_fragment" || start !== word.start || end !== word.end || string?.type !== "string") return;
  if (string.slot === "subscript_expression.index") return access(string, "object");
  if (/^(pair\.key|(property_signature|method_definition|public_field_definition)\.name)$/.test(string.slot))
    return key(string.parent);
  const spied = /\.(spyOn|stub|replaceProperty)$/.test(shortText(string.parent?.parent, "function"));
  const target = string.slot === "arguments" && spied ? string.node.previousNamedSibling : null;
  if (target) return { owner: ownerOf(target.text, string) };
  const generic = string.above("generic_type", "lookup_type", "object_type", ...BLOCKS);
  const namesKey = generic?.type === "lookup_type" || /^(Pick|Omit)$/.test(shortText(generic, "name"));
  return string.slot === "literal_type" && namesKey ? { owner: {} } : undefined;
};

/** The expressions of Vue and Svelte are not parsed, so a word there is known by what stands beside it. */
function inMarkup(text: string, { start, end }: Span, isInExpression: boolean): Role | undefined {
  const [before, after] = [text.slice(Math.max(0, start - 80), start), text.slice(end, end + 20)];
  // `:total`, `bind:total` and `{total}` give a component's property the variable of that name.
  const isAttribute = /<[\w.:-]+\s(?:[^<>]|=>)*$/.test(text.slice(Math.max(0, start - 1000), start));
  const isDirective = /\s(v-bind|bind|class|style)?:$/.test(before) && /^[\s/>]/.test(after);
  if (isAttribute && (isInExpression ? /\s\{$/.test(before) && after.startsWith("}") : isDirective))
    return { owner: {}, isShorthand: true };
  if (!isInExpression) return /\sref=["']$|\bv-bind\($/.test(before) && /^["')]/.test(after) ? {} : undefined;
  const [access, receiver = ""] = /(?:(?<![\w$.])([\w$]+))?\??(?<!\.)\.\s*$/.exec(before) ?? [];
  if (access) return { owner: receiver ? { names: [receiver] } : {} };
  const isInObject =
    /(?:(?:[^{\s]\s*|\S\{\s*)\{|\{[^{}()[\]]*,)\s*$/.test(before) &&
    !/(^|[>\n}])[^<>{}="]*\{\{?\s*$|=\{\s*$/.test(before);
  if (isInObject && /^\s*:/.test(after)) return { owner: {} };
  return isInObject && /^\s*[,}]/.test(after) ? { owner: {}, isShorthand: true } : { means: "a member too" };
}

export const JAVASCRIPT: ScopeRules = {
  patterns: [
    "array_pattern",
    "object_pattern",
    "rest_pattern",
    "pair_pattern.value",
    "assignment_pattern.left",
    "object_assignment_pattern.left",
    "required_parameter.pattern",
    "optional_parameter.pattern",
  ],
  binders: {
    "variable_declarator.name": variable,
    formal_parameters: parameter,
    ...sameRule(["arrow_function.parameter", "catch_clause.parameter", "index_signature.name"], (pattern, token) =>
      local(pattern.parent, pattern, token),
    ),
    "for_in_statement.left": (pattern, token) => {
      const kind = shortText(pattern.parent, "kind");
      const scope = kind === "var" ? pattern.above(...FUNCTIONS) : pattern.parent;
      return kind && scope ? local(scope, pattern, token) : undefined;
    },
    ...sameRule(
      ["function_declaration.name", "generator_function_declaration.name", "function_signature.name"],
      inBlock("value"),
    ),
    ...sameRule(["interface_declaration.name", "type_alias_declaration.name"], inBlock("type")),
    ...sameRule(
      ["class_declaration.name", "abstract_class_declaration.name", "enum_declaration.name"],
      inBlock(undefined, (type) => ({ type })),
    ),
    ...sameRule(
      ["internal_module.name", "module.name"],
      inBlock(undefined, (name) => ({ path: [name] })),
    ),
    ...sameRule(["function_expression.name", "generator_function.name", "class.name"], ownName),
    ...sameRule(["type_parameter.name", "mapped_type_clause.name"], ({ parent }, token) => {
      const scope = parent?.type === "type_parameter" ? parent.parent?.parent : parent?.parent;
      return { binding: { ...bindingIn(scope, token), level: "local" } };
    }),
    ...sameRule(["enum_body.name", "enum_assignment.name"], (_, token) => ({
      binding: { scope: token.above("enum_body") ?? token, level: "member" },
      owner: { ...typeAround(token), declares: true },
    })),
    import_clause: importOf("default"),
    import_require_clause: importOf("exports"),
    namespace_import: importOf(),
    "import_specifier.name": importedName,
    "import_specifier.alias": (site, token, word) => importOf(site.parent?.textOf("name") ?? "")(site, token, word),
    "export_specifier.name": exportedName,
    "export_specifier.alias": exportedAlias,
    namespace_export: exportedAlias,
  },
  tokens: {
    identifier: ({ slot }) => ({ space: /^nested_|^export_statement$/.test(slot) ? undefined : "value" }),
    type_identifier: () => ({ space: "type" }),
    // The labels of statements and of a tuple's items.
    ...sameRule(["statement_identifier", "required_parameter.name", "optional_parameter.name"], NOTHING),
    ...sameRule(["property_identifier", "private_property_identifier"], ({ slot, parent }) =>
      slot === "jsx_attribute" || (/\.(property)$/.test(slot) && slot !== "field_definition.property")
        ? { owner: {} }
        : key(parent),
    ),
    shorthand_property_identifier: (token) => ({ ...key(token), isShorthand: true, space: "value" }),
    shorthand_property_identifier_pattern: (token) => ({ owner: takenFrom(token), isShorthand: true }),
    "pair_pattern.key": (token) => ({
      owner: takenFrom(token),
      alias:
        token.parent?.node.childForFieldName("value")?.type === "identifier" && "path" in takenFrom(token)
          ? token.parent.textOf("value")
          : undefined,
    }),
    "member_expression.property": (token) => access(token, "object"),
    "nested_identifier.property": (token) => access(token, "object"),
    "nested_type_identifier.name": (token) => access(token, "module"),
    ...sameRule(["export_statement.value", "export_statement"], () => ({ isExported: true, space: undefined })),
    // A tag that starts in lower case is the platform's own, and no variable.
    ...sameRule(["jsx_opening_element.name", "jsx_closing_element.name", "jsx_self_closing_element.name"], (token) =>
      /^[a-z]/.test(token.text) ? { owner: { type: "IntrinsicElements", isExact: true } } : undefined,
    ),
  },
  bodies: FUNCTIONS.map((type) => `${type}.body`),
  inString,
  inMarkup,
  needsExport: true,
};
