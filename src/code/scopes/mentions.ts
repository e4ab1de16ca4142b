// Resolves a name in one file by its language's rules of scope. Only the tokens that spell the name are looked at, and
// then those that spell their receivers, so the tree is never walked whole.
//
// The grammars' own `locals` queries do not serve: only JavaScript's and TypeScript's have one, and it knows neither
// imports nor hoisting.
import type { Node } from "web-tree-sitter";
import { partitionPoint, type Span } from "../../text/line-map.ts";
import type { CodeLanguage } from "../languages.ts";
import { spansOf, wholeWords } from "../names.ts";
import { GO } from "./go.ts";
import { JAVA } from "./java.ts";
import { JAVASCRIPT } from "./javascript.ts";
import {
  FILE_SCOPE,
  isWholeModule,
  type Meaning,
  type Mention,
  type Mentions,
  type ModulePath,
  type Space,
  spacesMeet,
} from "./meaning.ts";
import { PYTHON } from "./python.ts";
import { RUST } from "./rust.ts";
import type { Binding, Owner, Role, ScopeRules } from "./scope-rules.ts";
import { Site } from "./site.ts";

export const SCOPE_RULES: Partial<Record<CodeLanguage, ScopeRules>> = {
  TypeScript: JAVASCRIPT,
  TSX: JAVASCRIPT,
  JavaScript: JAVASCRIPT,
  Vue: JAVASCRIPT,
  Svelte: JAVASCRIPT,
  Python: PYTHON,
  Go: GO,
  Rust: RUST,
  Java: JAVA,
};

interface Token {
  site: Site;
  index: number;
  role: Role;
}

/** A binding, with the token that makes it. */
type Bound = Binding & Token;

type ByScope = Map<Site, Record<"all" | "own" | "imports", Bound[]>>;

/** Imports that lead to each other for longer than this go in a circle. */
const MAX_HOPS = 6;

class Resolver {
  readonly #root: Site;
  /** By name, and then by scope. */
  readonly #bindings = new Map<string, ByScope>();
  readonly #wildcards: ByScope;

  constructor(
    private readonly rules: ScopeRules,
    root: Node,
    private readonly text: string,
    /** With a component's markup, which `text` has blanked. */
    private readonly original: string,
    /** The words that are asked about. */
    private readonly words: Span[],
  ) {
    this.#root = new Site(root, text);
    const stars = rules.wildcard ? spansOf(rules.wildcard, text).map(({ end }) => ({ start: end - 1, end })) : [];
    this.#wildcards = this.#byScope(stars.flatMap((star) => this.tokenAt(star, true) ?? []));
  }

  /** With `ifNear`, undefined for a word inside a function that has none of the words that are asked about. */
  tokenAt(word: Span, ifNear = false): Token | undefined {
    const { patterns, binders, tokens, bodies } = this.rules;
    let site = this.#root;
    for (let child = site.childAt(word.start); child; child = site.childAt(word.start)) {
      site = child;
      if (ifNear && bodies.includes(site.slot) && !this.#holdsWord(site)) return undefined;
    }
    let pattern = site;
    while (pattern.parent && patterns.includes(pattern.slot)) pattern = pattern.parent;
    const role = {
      ...tokens[site.type]?.(site, site, word),
      ...tokens[site.slot]?.(site, site, word),
      ...binders[pattern.slot]?.(pattern, site, word),
    };
    // Where the grammar has lost its way, a declaration may have lost the block that it is in.
    const { binding, isExported } = role;
    const error = site.above("ERROR");
    const isScopeUnsure = error && binding && !binding.isImport && !isExported && binding.scope.start <= error.start;
    return { site, index: word.start, role: isScopeUnsure || site.slot === "ERROR" ? { means: "anything" } : role };
  }

  tokensOf({ names, others, markup }: Words): Token[] {
    const { inString, inMarkup } = this.rules;
    const outside = markup.flatMap((word) => {
      const role = inMarkup?.(this.original, word, word.isInExpression);
      return role ? { site: this.#root, index: word.start, role } : [];
    });
    const inStrings = others.flatMap((word) => {
      const token = inString && (this.tokenAt(word) as Token);
      const role = token && inString(token.site, token.site, word);
      return role ? { ...token, role } : [];
    });
    return [...names.map((word) => this.tokenAt(word) as Token), ...inStrings, ...outside].sort(
      (a, b) => a.index - b.index,
    );
  }

  #holdsWord({ start, end }: Span): boolean {
    return (this.words[partitionPoint(this.words, (word) => word.start < start)]?.start ?? end) < end;
  }

  #byScope(tokens: Token[]): ByScope {
    const bindings = tokens.flatMap((token) => (token.role.binding ? { ...token, ...token.role.binding } : []));
    const groups = [...Map.groupBy(bindings, ({ scope }) => scope)].map(([scope, all]) => {
      const [own, imports] = [all.filter(({ isImport }) => !isImport), all.filter(({ isImport }) => isImport)];
      return [scope, { all, own, imports }] as const;
    });
    return new Map(groups);
  }

  /** All the tokens of a name, whose bindings are then known. */
  declare(name: string, tokens: Token[]): void {
    this.#bindings.set(name, this.#byScope(tokens));
  }

  #bindingsOf(name: string): ByScope {
    return this.#bindings.getOrInsertComputed(name, () =>
      this.#byScope(wholeWords(this.text, name).flatMap((word) => this.tokenAt(word, true) ?? [])),
    );
  }

  /** The bindings that a bare name may have at a token, the wildcard imports nearer than those, and whether it is free. */
  lookUp(name: string, { site, index }: Token, space?: Space): { bound: Bound[]; wildcards: Bound[]; isFree: boolean } {
    const byScope = this.#bindingsOf(name);
    const [bound, wildcards]: [Bound[], Bound[]] = [[], []];
    let hasLeftBody = false;
    for (let scope: Site | undefined = site; scope; scope = scope.parent) {
      const isInForce = (each: Bound): boolean =>
        (each.covers?.(index) ?? true) &&
        (spacesMeet(space, each.role.space) || !!each.mayFallThrough) &&
        // `use a::a` does not find the first `a` in itself.
        !(each.isImport && each.site === site) &&
        !(each.mayFallThrough && hasLeftBody);
      const { own = [], imports = [] } = byScope.get(scope) ?? {};
      const found = [own.findLast(isInForce) ?? [], imports.filter(isInForce)].flat();
      bound.push(...found);
      if (found.some(({ mayFallThrough }) => !mayFallThrough)) return { bound, wildcards, isFree: false };
      wildcards.push(...(this.#wildcards.get(scope)?.all ?? []));
      hasLeftBody ||= this.rules.bodies.includes(scope.slot);
    }
    return { bound, wildcards, isFree: true };
  }

  #extend({ module, path }: ModulePath, names: string[]): ModulePath {
    const all = [...path, ...names];
    const { modules } = this.rules;
    if (!modules) return { module, path: all };
    const firstType = all.findIndex((name) => !modules.isName.test(name));
    const inModule = firstType < 0 ? all : all.slice(0, firstType);
    return {
      module: [module || [], inModule].flat().join(modules.separator) || module,
      path: all.slice(inModule.length),
    };
  }

  /** What an owner, followed by `rest`, may be: a module and a path in it, or a value. */
  #evaluate(owner: Owner, rest: string[], token: Token, hops = 0): Exclude<Owner, { names: string[] }>[] {
    if ("path" in owner) return [this.#extend(owner, rest)];
    if (!("names" in owner)) return [rest.length === 0 ? owner : {}];
    const [first = "", ...others] = [...owner.names, ...rest];
    const { bound, isFree } = this.lookUp(first, token, owner.space);
    if (hops > MAX_HOPS) return [{ path: [first, ...others] }];
    const held = bound.flatMap((each) => (each.holds ? this.#evaluate(each.holds, others, each, hops + 1) : {}));
    const free = this.#extend({ path: [] }, [first, ...others]);
    // What looks like a package may be a field of the type around it.
    const mayBeField = this.rules.implicitOwner && free.path.length === 0;
    const all = isFree ? [...held, free, ...(mayBeField ? [{}] : [])] : held;
    return owner.space === "value" ? all.map((each) => ("path" in each ? {} : each)) : all;
  }

  #inside(owner: Exclude<Owner, { names: string[] }>): Meaning[] {
    if (!("path" in owner)) return [{ via: "member", ...owner }];
    const type = owner.path.at(-1);
    const mayBeModule = !type || !this.rules.modules || owner.module === undefined;
    return [
      mayBeModule && { via: "module", ...owner },
      type && { via: "member", type, isExact: this.rules.exactType?.test(type) },
    ].filter(Boolean) as Meaning[];
  }

  meaningsIn(owner: Owner, token: Token): Meaning[] {
    return this.#evaluate(owner, [], token).flatMap((each) => this.#inside(each));
  }

  /** `name` is what the binding must have imported to be more than a declaration of its own. */
  meaningsOfBinding(binding: Bound, name: string): Meaning[] {
    const { scope, level, holds, isImport } = binding;
    const imported = (isImport && holds ? this.#evaluate(holds, [], binding) : []).flatMap((each) => {
      const owner = "path" in each && this.#without(name, each);
      return owner ? this.#inside(owner) : [];
    });
    const own: Meaning = { via: "scope", scope: scope.parent ? scope.start : FILE_SCOPE, level };
    // A type's variants and static members are imported, but what is taken out of an object is a variable of its own.
    if (this.rules.modules) return imported.length > 0 ? imported : [own];
    const modules = imported.filter((each) => each.via === "module");
    const mayBeObject = modules.some(({ path }) => !path.every(isWholeModule));
    return modules.length === 0 || mayBeObject ? [own, ...modules] : modules;
  }

  /** What holds the last name of a path, if that is `name` or a default export. */
  #without(name: string, { module, path }: ModulePath): ModulePath | undefined {
    if (path.length > 0)
      return path.at(-1) === name || isWholeModule(path.at(-1)) ? { module, path: path.slice(0, -1) } : undefined;
    const suffix = `${this.rules.modules?.separator}${name}`;
    return module?.endsWith(suffix) ? { module: module.slice(0, -suffix.length), path } : undefined;
  }

  meaningsOfBare(name: string, token: Token): Meaning[] {
    const { means, space, owner, isExported, isShorthand } = token.role;
    const { bound, wildcards, isFree } = this.lookUp(name, token, space);
    const meanings = [
      ...bound.flatMap((binding) => this.meaningsOfBinding(binding, name)),
      ...wildcards.flatMap((wildcard) => this.meaningsIn(wildcard.holds ?? {}, wildcard)),
    ];
    // `exports.total = …` declares the name, unless it hands on a variable of that name.
    const isDeclaration = isExported && owner && !isShorthand;
    if (isFree && isDeclaration) meanings.push({ via: "scope", scope: FILE_SCOPE, level: "module" });
    else if (isFree) meanings.push({ via: means === "anything" ? "unknown" : "free" });
    const mayBeMember = means === "anything" || !bound.some(({ level }) => level === "local");
    const implicit = means ? {} : this.rules.implicitOwner?.(token.site);
    return implicit && mayBeMember ? [...meanings, { via: "member", ...implicit }] : meanings;
  }

  mentionOf(name: string, token: Token): Mention {
    const { index, role } = token;
    const { binding, owner, means, isShorthand, space, isPrivate, isEmbedded } = role;
    const binds = binding && { start: binding.scope.start, end: binding.scope.end };
    const mention = { index, space, binds, isInMarkup: token.site === this.#root || undefined, isPrivate, isEmbedded };
    if (means === "nothing") return { ...mention, meanings: [] };
    const asMember = owner ? this.meaningsIn(owner, token) : [];
    // To assign to a name that its scope also imports is to use that import.
    const imports =
      binding && !binding.isImport && !this.rules.modules ? this.#bindingsOf(name).get(binding.scope)?.imports : [];
    const asBinding =
      binding && [{ ...token, ...binding }, ...(imports ?? [])].flatMap((each) => this.meaningsOfBinding(each, name));
    if (isShorthand) {
      const meanings = asBinding ?? this.meaningsOfBare(name, token);
      // The key of `module.exports = { total }` is the name that importers use.
      return { ...mention, meanings, asKey: role.isExported && !binding ? [...meanings, ...asMember] : asMember };
    }
    const isBare = !binding && (!owner || (role.isExported && !("path" in owner)));
    return { ...mention, meanings: [...(isBare ? this.meaningsOfBare(name, token) : (asBinding ?? [])), ...asMember] };
  }
}

export interface Words {
  /** The words that are names in code. */
  names: Span[];
  /** The others, of which the rules may take some that are in strings. */
  others: Span[];
  markup: (Span & { isInExpression: boolean })[];
}

/** The uses of the other name that some imports give, each with the meanings of the name that is imported. */
function usesOfAlias(alias: string, imports: Mention[], resolver: Resolver, words: Words): Mention[] {
  const tokens = resolver.tokensOf(words);
  resolver.declare(alias, tokens);
  const binders = new Map(
    imports.map(({ index, meanings }) => [
      tokens[partitionPoint(tokens, (each) => each.index < index)]?.index,
      meanings,
    ]),
  );
  return tokens.flatMap((token) => {
    const { binding, owner, isShorthand, means, space } = token.role;
    const isBare = !binding && (!owner || isShorthand) && means !== "nothing";
    const binder = isBare ? resolver.lookUp(alias, token, space).bound.find(({ index }) => binders.has(index)) : token;
    const meanings = binders.get(binder?.index);
    return meanings ? { index: token.index, meanings, isAlias: true } : [];
  });
}

/** `wordsOf` gives the places of a name in the text. */
export function mentionsOf(
  name: string,
  rules: ScopeRules,
  root: Node,
  { text, original }: { text: string; original: string },
  wordsOf: (name: string) => Words,
): Mentions {
  const words = wordsOf(name);
  const resolver = new Resolver(
    rules,
    root,
    text,
    original,
    [...words.names, ...words.others].sort((a, b) => a.start - b.start),
  );
  const tokens = resolver.tokensOf(words);
  resolver.declare(name, tokens);
  const mentions: Mention[] = [];
  const exported = new Map<string, Meaning>();
  const aliased = new Map<string, Mention[]>();
  for (const token of tokens) {
    const mention = resolver.mentionOf(name, token);
    const { isExported, binding, alias, means } = token.role;
    mentions.push(mention);
    if (alias && alias !== name) aliased.getOrInsertComputed(alias, () => []).push(mention);
    const isUnparsed = means === "anything" && !!token.site.above("ERROR");
    if (isUnparsed || (rules.needsExport ? isExported : binding && !binding.scope.parent))
      for (const meaning of mention.meanings) exported.set(JSON.stringify(meaning), meaning);
  }
  const aliases = [...aliased].flatMap(([alias, imports]) => usesOfAlias(alias, imports, resolver, wordsOf(alias)));
  return { mentions: [...mentions, ...aliases].sort((a, b) => a.index - b.index), exported: [...exported.values()] };
}
