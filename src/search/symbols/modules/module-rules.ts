// The form of the rules by which a language finds one file from another. An answer that rules a use out must be certain.
import { join } from "node:path";
import type { Language, NamedSource } from "../../../code/languages.ts";
import type { ModulePath } from "../../../code/scopes/meaning.ts";
import { exists } from "../../../files/lookup.ts";
import { foldersAbove } from "../../../files/paths.ts";
import { peekAt } from "../../../files/peek.ts";

/**
 * Where an import leads: to some files, which are then followed, or
 * - `symbol`: straight to the declaration;
 * - `untraced`: to a module that is not found, which has the symbol unless a namesake is meant;
 * - `doubtful`: to something that is unlikely to be the symbol's module, but might be.
 */
export type Lead = string[] | "symbol" | "untraced" | "doubtful";

/** What the rules can consult. A source's `name` is its path. */
export interface Surroundings {
  /** The file that declares the symbol. */
  to: NamedSource;
  /** Files that have its name. */
  known: string[];
  /** Undefined for a file that is missing or protected. */
  read(path: string): NamedSource | undefined;
}

/** `from` is the file that has the name, and `to` the one that declares the symbol. */
export interface ModuleRules {
  /** The languages whose code can name the symbol. */
  family: Language[];
  /** Finds a sign, in the declaring file, that other languages may call into it. */
  ffiMarker?: RegExp;
  leadOf(path: ModulePath, from: NamedSource, around: Surroundings): Lead;
  /** The modules that a file re-exports whole, as with `export *`. Undefined if it may have names that it does not spell out. */
  wildcardsOf?(file: NamedSource): string[] | undefined;
  /** Whether a name that `from` neither declares nor imports may be at the top of `to`. */
  seesUnimported(from: NamedSource, to: NamedSource, name: string): boolean;
  /** Whether the same name at the top of both files is one symbol, as under two build tags or in a stub. */
  sharesScope?(from: NamedSource, to: NamedSource): boolean;
  seesPrivate?(from: string, to: string): boolean;
  /** Whether a name at the top of this file is hidden from others unless it is exported. */
  hidesUnexported?(file: NamedSource): boolean;
  /**
   * A ripgrep regex for a type that has the members of one of `types`: an alias, a subclass or a wrapper. Its name is
   * the first word of the match that is no keyword, or the word after `as`.
   */
  subtypeOf(types: string): string;
  /** Whether a base's members may be reached through types that do not name it, as with Rust's blanket impls. */
  hasBlanketMembers?: boolean;
}

/** The nearest file of that name in the folders above a path. */
export function manifestOf(path: string, name: string): { folder: string; text: string } | undefined {
  const folder = foldersAbove(path).find((each) => exists(join(each, name)));
  return folder ? { folder, text: peekAt(join(folder, name))?.toString() ?? "" } : undefined;
}

/** A file that imports nothing may be a piece that is run inside another. */
export function importsNothing({ text }: NamedSource): boolean {
  return !/^[ \t]*(from|import|(pub\S* )?use)\s/m.test(text);
}

/** An import that may go several ways is traced only if all are. */
export function merged(leads: Lead[]): Lead {
  return leads.find((each) => typeof each === "string") ?? leads.flat();
}
