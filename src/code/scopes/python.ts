// The scopes of Python. Whatever a function assigns to is its own, from its first line.
import type { TypeMember } from "./meaning.ts";
import {
  type Binding,
  baseNames,
  dottedNames,
  inBodyOf,
  type Owner,
  type Role,
  type Rule,
  type ScopeRules,
  sameRule,
  shortText,
  valueOfType,
} from "./scope-rules.ts";
import type { Site } from "./site.ts";

const SCOPES = ["function_definition", "class_definition", "lambda"];
const GENERIC =
  /(^|\.)(Optional|Union|Callable|Annotated|(Async)?(Itera(ble|tor)|Generator)|Sequence|(Mutable)?Mapping|Awaitable|[Ll]ist|[Ss]et|[Dd]ict|[Tt]uple|[Tt]ype)$/;
const LOADS_MODULE = /^(?:\w+\.)?(?:import_module|importorskip|__import__)\((?:["']([\w.]+)["']\)$)?|^sys\.modules\[/;

function typeOfClass(definition: Site | undefined): TypeMember {
  const bases = shortText(definition, "superclasses").replace(/\b(object|NamedTuple|Generic\[.*\])|[(),\s]/g, "");
  return {
    type: definition?.textOf("name"),
    isOpen: bases !== "",
    bases: baseNames(definition?.textOf("superclasses")),
  };
}

function ownerOf(text: string, at: Site): Owner {
  if (text === "self" || text === "cls") return typeOfClass(at.above("class_definition"));
  const loaded = LOADS_MODULE.exec(text);
  if (loaded) return { module: loaded[1], path: [] };
  const names = dottedNames(text);
  return names && !/^(self|cls)$/.test(names[0] ?? "") ? { names } : {};
}

/** The names that a function, and not one inside it, declares as `global` or `nonlocal`, with that keyword. */
function declaredOutside(scope: Site): Map<string, string | undefined> {
  const statements = /\b(global|nonlocal)\b/.test(scope.text)
    ? scope.node.descendantsOfType(["global_statement", "nonlocal_statement"])
    : [];
  const isOwn = ({ startIndex }: { startIndex: number }): boolean => {
    let site = scope.childAt(startIndex);
    while (site && !SCOPES.includes(site.type)) site = site.childAt(startIndex);
    return !site;
  };
  return new Map(
    statements
      .filter(isOwn)
      .flatMap((each) => each.namedChildren.map(({ text }) => [text, each.firstChild?.text] as const)),
  );
}

const hasConstructor = ({ text }: Site): boolean => /\bdef __init__\((?![^)]*\*\*)/.test(text);

/** A name that `statement` binds in the function, class or module around it. */
function assigned(statement: Site | undefined, token: Site, more: Partial<Binding> = {}): Role | undefined {
  const scope = statement?.above(...SCOPES);
  const outside = scope?.type === "function_definition" && scope.once(declaredOutside).get(token.text);
  if (outside === "nonlocal") return undefined;
  if (!scope || outside) return { binding: { scope: token.root, level: "module", ...more } };
  if (scope.type !== "class_definition")
    return { binding: { scope, level: "local", covers: inBodyOf(scope), ...more } };
  const binding: Binding = { scope, level: "member", mayFallThrough: true, covers: inBodyOf(scope), ...more };
  // Keyword arguments set the fields of a class only if it has no constructor of its own.
  const space = scope.once(hasConstructor) ? "value" : undefined;
  return { binding, space, owner: { ...typeOfClass(scope), declares: true } };
}

function annotated({ parent }: Site): TypeMember {
  return valueOfType(shortText(parent, "type").replace(/^["']|["']$/g, ""));
}

const assignment: Rule = (pattern, token) => {
  const value = pattern === token ? ownerOf(shortText(pattern.parent, "right"), token) : {};
  return assigned(pattern, token, { holds: "names" in value || "path" in value ? value : annotated(token) });
};

const parameter: Rule = ({ parent }, token) => {
  const scope = parent?.parent ?? token;
  return { binding: { scope, level: "local", covers: inBodyOf(scope), holds: annotated(token) } };
};

/** A comprehension's first iterable is evaluated outside it. */
const loopVariable: Rule = ({ parent: clause }, token) => {
  const iterable = clause?.node.childForFieldName("right");
  const covers = (index: number): boolean => !iterable || index < iterable.startIndex || index >= iterable.endIndex;
  return { binding: { scope: clause?.parent ?? token, level: "local", covers } };
};

/** Any name in an import statement. In `case a.b` and `case Point(x=1)`, names are dotted in the same way. */
const dottedName: Rule = ({ parent: dotted }, token) => {
  const item = dotted?.parent?.type === "aliased_import" ? dotted.parent : dotted;
  const [statement, alias] = [item?.parent, item?.textOf("alias")];
  const before = dotted?.text.slice(0, token.start - dotted.start).replace(/\.$/, "");
  if (item?.slot === "import_from_statement.name") {
    const module = statement?.textOf("module_name");
    if (alias) return { owner: { module, path: [] }, alias };
    return assigned(statement, token, { holds: { module, path: [token.text] }, isImport: true });
  }
  if (item?.slot === "import_statement.name" && !before && !alias)
    return assigned(statement, token, { holds: { module: token.text, path: [] }, isImport: true });
  if (/import/.test(statement?.type ?? "")) return { means: "nothing" };
  return before ? { owner: ownerOf(before, token) } : undefined;
};

const importAlias: Rule = ({ parent: item }, token) => {
  const [name = "", from] = [item?.textOf("name"), item?.parent?.textOf("module_name")];
  const holds = from === undefined ? { module: name, path: [] } : { module: from, path: [name] };
  return assigned(item, token, { holds, isImport: true });
};

const attribute: Rule = (token) => {
  const receiver = shortText(token.parent, "object");
  const declares = receiver === "self" && token.parent?.slot === "assignment.left";
  const owner = ownerOf(receiver, token);
  return { owner: declares ? { ...owner, declares } : owner };
};

/** Whether a string stands where a type does: in an annotation, in `Optional["Cart"]`, or in `cast("Cart", a)`. */
function isForwardReference(string: Site): boolean {
  const generic = string.above("subscript", "generic_type", "type", "call", "block");
  const outer = generic?.type === "type" ? (generic.above("generic_type", "block") ?? generic) : generic;
  const head = outer?.type === "block" ? "" : (outer?.node.firstChild?.text ?? "");
  if (
    /\bLiteral$/.test(head) ||
    (/\bAnnotated$/.test(head) && /,\s*$/.test(string.source.slice(string.start - 9, string.start)))
  )
    return false;
  if (/\bTypeAlias$/.test(shortText(string.parent, "type"))) return true;
  if (generic?.type === "call") {
    const isFirst = string.node.previousNamedSibling === null;
    return (/\bcast$/.test(head) && isFirst) || shortText(string.parent, "name") === "bound";
  }
  return (
    generic?.type === "type" ||
    GENERIC.test(head) ||
    !!string.above("argument_list", "block")?.slot.endsWith("superclasses")
  );
}

/** Strings that name declarations: forward references, `__all__`, `__slots__`, and what a test patches. */
const inString: Rule = (content, _, word) => {
  const string = content.parent;
  if (content.type !== "string_content" || !string || content.end - content.start > 300) return undefined;
  const { text } = content;
  const before = /[\w.]+(?=\.$)/.exec(text.slice(0, word.start - content.start))?.[0];
  const isWhole = content.start === word.start && content.end === word.end;
  const target = shortText(string.above("assignment", "augmented_assignment", "block"), "left");
  const callee = shortText(string.above("call", "block"), "function");
  if (isWhole && (target === "__all__" || callee.startsWith("__all__."))) return {};
  if (isWhole && target === "__slots__") return { owner: typeOfClass(string.above("class_definition")) };
  const isTarget = shortText(string.parent, "name") === "target";
  const call = string.slot === "argument_list" || isTarget ? string.above("call") : undefined;
  // `T = TypeVar("T")` must say its name twice.
  if (
    isWhole &&
    target === text &&
    /\b(TypeVar\w*|ParamSpec|NewType|NamedTuple|TypedDict|Enum|namedtuple)$/.test(shortText(call, "function"))
  )
    return {};
  if (/\b(patch|patch\.object|(get|set|has|del)attr)$/.test(shortText(call, "function"))) {
    const [first = "", ...path] = before?.split(".") ?? [];
    const receiver = isTarget ? undefined : string.node.previousNamedSibling?.text;
    if (receiver === undefined) return before ? { owner: { module: first, path } } : undefined;
    return isWhole && !string.node.previousNamedSibling?.previousNamedSibling
      ? { owner: ownerOf(receiver, string) }
      : undefined;
  }
  if (!/^[\w.[\], |]+$/.test(text) || !isForwardReference(string)) return undefined;
  return before ? { owner: ownerOf(before, string) } : {};
};

export const PYTHON: ScopeRules = {
  patterns: [
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "list_splat_pattern",
    "dictionary_splat_pattern",
    "default_parameter.name",
    "typed_parameter",
    "typed_default_parameter.name",
    "as_pattern_target",
    "parenthesized_expression",
  ],
  binders: {
    "assignment.left": assignment,
    ...sameRule(
      ["augmented_assignment.left", "for_statement.left", "as_pattern.alias", "named_expression.name"],
      (pattern, token) => assigned(pattern, token),
    ),
    ...sameRule(["parameters", "lambda_parameters"], parameter),
    "for_in_clause.left": loopVariable,
    "function_definition.name": ({ parent }, token) => {
      const role = assigned(parent, token);
      // No keyword argument sets a method.
      return role?.owner ? { ...role, space: "method" } : role;
    },
    "class_definition.name": ({ parent }, token) => assigned(parent, token, { holds: { type: token.text } }),
    dotted_name: dottedName,
    "aliased_import.alias": importAlias,
    wildcard_import: ({ parent }, token) => {
      const holds = { module: parent?.parent?.textOf("module_name"), path: [] };
      return { binding: { scope: token.root, level: "module", holds } };
    },
  },
  tokens: {
    "attribute.attribute": attribute,
    member_type: (token) => ({ owner: ownerOf(token.node.previousNamedSibling?.text ?? "", token) }),
    "keyword_argument.name": (token) => {
      const callee = shortText(token.above("call", "class_definition"), "function");
      return { owner: /(^|\.)[A-Z]\w*$/.test(callee) ? valueOfType(callee) : {}, space: "field" };
    },
    keyword_pattern: () => ({ owner: {} }),
  },
  bodies: ["function_definition.body", "lambda.body"],
  inString,
  wildcard: /\bimport\s*\*/g,
};
