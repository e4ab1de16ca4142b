// What a name in one file may refer to, as far as that file alone can tell. `search/symbols/referent.ts` compares this
// with a declaration, which may be in another file.
import type { Span } from "../../text/line-map.ts";

/** Names in different spaces do not meet: a Rust field is no method, and a TypeScript variable does not hide a type. */
export type Space = "type" | "value" | "method" | "field" | "macro";

/** Who can reach a declaration by its bare name: a function, the body of a type, or a module and those that import it. */
export type Level = "local" | "member" | "module";

/** The id of a file's own scope. Any other scope is known by where it starts. */
export const FILE_SCOPE = -1;

/** A module as the code spells it, and the names that lead on from it. `a.b.c` after `import a` has the path `b`, `c`. */
export interface ModulePath {
  /** Missing if the first name of the path is not declared in the file. */
  module?: string;
  path: string[];
}

/** JavaScript's default import and `require` give a module's one value, which may be all of its exports. */
export function isWholeModule(name: string | undefined): boolean {
  return name === "default" || name === "exports";
}

export interface TypeMember {
  /** The name of the receiver's type, where the code says it. */
  type?: string;
  /** Whether this place gives the type that member, as a field's declaration or `self.x = 1` does. */
  declares?: boolean;
  /** Whether the type is an interface or has a base, so that its member may stand for another type's. */
  isOpen?: boolean;
  /** Whether it is an object that is written out, which may implement any interface. */
  isLiteral?: boolean;
  /** The types that it extends or implements. */
  bases?: string[];
  /** Whether the member can only be this very type's, under this name or an alias. */
  isExact?: boolean;
}

export type Meaning =
  /** What this file declares in one of its scopes. */
  | { via: "scope"; scope: number; level: Level }
  /** What a module has under the name. */
  | ({ via: "module" } & ModulePath)
  /** A member of a value or a type. */
  | ({ via: "member" } & TypeMember)
  /** A bare name that nothing in the file declares. */
  | { via: "free" }
  /** Anything, since the code is not understood. */
  | { via: "unknown" };

/** One place where a name stands in code. */
export interface Mention {
  index: number;
  meanings: Meaning[];
  space?: Space;
  /** The scope in which it binds the name, if it does. */
  binds?: Span;
  /** For `{ total }`, which is a variable and also a key: what the key may mean. */
  asKey?: Meaning[];
  /** Whether it is in a component's markup, where a shorthand is an attribute. */
  isInMarkup?: boolean;
  /** Whether it is the other name that an import gave, as in `total as sum`. */
  isAlias?: boolean;
  /** Whether it declares something that other modules cannot name. */
  isPrivate?: boolean;
  /** Whether it is a type that gives its name to a field, as Go's embedded types do. */
  isEmbedded?: boolean;
}

export interface Mentions {
  /** In order. */
  mentions: Mention[];
  /** What an import of the name from this file gets. */
  exported: Meaning[];
}

export function unknownMention(index: number): Mention {
  return { index, meanings: [{ via: "unknown" }] };
}

export function meaningVia<Via extends Meaning["via"]>(
  via: Via,
  meanings: Meaning[],
): Extract<Meaning, { via: Via }> | undefined {
  return meanings.find((each): each is Extract<Meaning, { via: Via }> => each.via === via);
}

/** A name with no space may be in any. */
export function spacesMeet(a: Space | undefined, b: Space | undefined): boolean {
  return !a || !b || a === b;
}

/** Whether a place can mean nothing but a function's own variable. */
export function isLocal({ meanings, asKey }: Mention): boolean {
  return !asKey && meanings.every((meaning) => meaning.via === "scope" && meaning.level === "local");
}

/** Whether a place means a name that its own file binds at the top of a module. */
export function isAtModuleLevel({ meanings }: Mention): boolean {
  return meaningVia("scope", meanings)?.level === "module";
}
