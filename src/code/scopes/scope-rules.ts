// The form of a language's rules of scope, and helpers for writing them. A rule is keyed by a slot: see `Site`.
import type { Span } from "../../text/line-map.ts";
import { withoutTypeArguments } from "../rules/language-rules.ts";
import type { Level, ModulePath, Space, TypeMember } from "./meaning.ts";
import type { Site } from "./site.ts";

/** What a name is looked up in, or what a variable holds. */
export type Owner =
  /** The dotted names of an expression, of which the first is looked up in the scopes. */
  { names: string[]; space?: Space } | ModulePath | TypeMember;

/** A declaration of a name in a scope. */
export interface Binding {
  scope: Site;
  level: Level;
  /** Whether it is in force at an index, if that is not so in all of the scope. */
  covers?: (index: number) => boolean;
  /** Whether a lookup goes on to the outer scope as well. In a Python class, `a = a` reads the outer `a`. */
  mayFallThrough?: boolean;
  holds?: Owner;
  /** Whether it only brings in what it `holds`, so that under the same name it is the same thing. */
  isImport?: boolean;
}

/** What a token does. One that has none of the first three is a bare name. */
export interface Role {
  binding?: Binding;
  owner?: Owner;
  /**
   * - `nothing`: it refers to no declaration, as a label does.
   * - `a member too`: it is a bare name that may also be a member, as in a macro's arguments.
   * - `anything`: it is in code that is not understood, so it may mean any declaration unless the file binds it.
   */
  means?: "nothing" | "anything" | "a member too";
  /** With `owner`: it is a bare name as well, and that is how a rename spells it. */
  isShorthand?: boolean;
  space?: Space;
  /** The name that an import gives it instead. */
  alias?: string;
  isExported?: boolean;
  isPrivate?: boolean;
  isEmbedded?: boolean;
}

/** `token` is the name. For a binder, `site` is the whole pattern around it. */
export type Rule = (site: Site, token: Site, word: Span) => Role | undefined;

export interface ScopeRules {
  /** The slots through which a pattern reaches the names that it binds. */
  patterns: string[];
  /** By the slot of a pattern or a name. */
  binders: Record<string, Rule>;
  /** By a token's type and then by its slot. Both apply. */
  tokens: Record<string, Rule>;
  /** The slots of functions' bodies. What is declared in one is of no concern outside it. */
  bodies: string[];
  /** The role of a word in a string, if it is code all the same. */
  inString?: Rule;
  /** The role of a word in a component's markup, which is not in the tree. Undefined if it is no code. */
  inMarkup?: (text: string, word: Span, isInExpression: boolean) => Role | undefined;
  /** Finds a wildcard import. The match ends at its `*` or `.`, whose rule gives a binding that holds the module. */
  wildcard?: RegExp;
  /** Where a name's spelling tells a module from a type: the test, and what joins a module's names. */
  modules?: { isName: RegExp; separator: string };
  /** Matches a qualifier, as in `Cart::add`, that is surely a type and not a variable. */
  exactType?: RegExp;
  /** Whether only what is marked as exported can be imported. Otherwise all that the file's scope has can be. */
  needsExport?: boolean;
  /** Whether a bare name may be a member of the type around it. Gives that type. */
  implicitOwner?: (token: Site) => TypeMember;
}

export function sameRule(slots: string[], rule: Rule): Record<string, Rule> {
  return Object.fromEntries(slots.map((slot) => [slot, rule]));
}

export const UNKNOWN_VALUE: Owner = {};
export const NOTHING: Rule = () => ({ means: "nothing" });

/** Covers from `start`, up to the end of `last` if that is given. */
export function from(start: number, last?: { endIndex: number } | null): (index: number) => boolean {
  const end = last?.endIndex ?? Number.POSITIVE_INFINITY;
  return (index) => start <= index && index < end;
}

/** Covers a function's body, and not the types and defaults in its head. */
export function inBodyOf({ node, end }: Site): (index: number) => boolean {
  return from(node.childForFieldName("body")?.startIndex ?? end);
}

const NAME = String.raw`[\p{ID_Start}_$][\p{ID_Continue}$]*`;
const DOTTED = new RegExp(String.raw`^${NAME}(?:\s*(?:[?!]?\.|::)\s*${NAME})*$`, "u");
/** A longer expression is no chain of names, and a chain of calls would be copied once for each link. */
const MAX_DOTTED_LENGTH = 300;

/** The text of a field, if it is short. */
export function shortText(site: Site | undefined, field: string): string {
  const text = site?.textOf(field) ?? "";
  return text.length <= MAX_DOTTED_LENGTH ? text : "";
}

/** The names of `a.b.c` or `a::b`. Undefined for any other expression. */
export function dottedNames(text: string): string[] | undefined {
  return DOTTED.test(text) ? text.split(/\s*(?:[?!]?\.|::)\s*/) : undefined;
}

/** The names of the types in a list of bases, without their arguments and their modules. */
export function baseNames(text: string | undefined): string[] {
  return (
    withoutTypeArguments(text ?? "")
      .match(/[\w$]+(?![\w$.:=]|\s*=)/g)
      ?.filter((name) => /^_*\p{Lu}/u.test(name)) ?? []
  );
}

/** A value of the type that is written so. `&mut a::List<T>` is a `List`, and `[]List` is of no named type. */
export function valueOfType(text: string | undefined): TypeMember {
  const bare = text?.replace(/^(?:[:&*\s]|'\w+|mut\b)+/, "") ?? "";
  const isArray = bare.startsWith("[") || bare.endsWith("[]");
  return { type: isArray ? undefined : dottedNames(withoutTypeArguments(bare))?.at(-1) };
}
