// What a language server says of a repository: its declarations, and the references to some that are drawn at random.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type DocumentSymbol, SymbolKind as Kind } from "vscode-languageserver-protocol";
import type { Language } from "./languages.ts";
import { type Place, Server } from "./server.ts";

export interface Declaration extends Place {
  /** `Type.member` for a member. */
  name: string;
  /** A function or type inside a function, or a member of such a type. Its name finds it, but it is never drawn. */
  isLocal: boolean;
}

interface Survey {
  declarations: Declaration[];
  /** For each name that was asked about, the references to all the declarations that it names. */
  references: Record<string, Place[]>;
}

const MODULES: Kind[] = [Kind.Module, Kind.Namespace];
const TYPES: Kind[] = [Kind.Class, Kind.Interface, Kind.Struct, Kind.Enum, Kind.EnumMember];
/** rust-analyzer's `impl<T> Trait for &a::Type<T>`. */
const IMPL = /^impl\b(?:.* for )?(?:'\w+ |mut |const |dyn |\w+::|\W)*(\w+)/;
/** gopls's `(*Type[T]).method`. */
const RECEIVER = /^\(\*?(\w+).*\)\./;
const NAME = /^([\w$]+\.)?(?!_$|constructor$)#?[\w$]+$/;

export const isMember = ({ name }: Declaration): boolean => name.includes(".");
export const keyOf = ({ path, line, character }: Place): string => `${path}:${line}:${character}`;

/** The same seed gives the same draw, and a smaller draw is the start of a larger one. */
export function draw(declarations: Declaration[], count: number, seed: number): Declaration[] {
  const rank = (each: Declaration): number => Bun.hash.xxHash32(keyOf(each), seed);
  return declarations
    .filter(({ isLocal }) => !isLocal)
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, count);
}

function* flatten(symbols: DocumentSymbol[], path: string, owner = "", isLocal = false): Generator<Declaration> {
  for (const { name: label, kind, selectionRange, children = [] } of symbols) {
    const implemented = kind === Kind.Object ? IMPL.exec(label)?.[1] : undefined;
    if (implemented || MODULES.includes(kind)) {
      yield* flatten(children, path, implemented, isLocal);
      continue;
    }
    const isType = TYPES.includes(kind);
    const name = owner ? `${owner}.${label}` : label.replace(RECEIVER, "$1.");
    if (NAME.test(name) && (!isLocal || owner || isType || kind === Kind.Function))
      yield { name, path, ...selectionRange.start, isLocal };
    yield* flatten(children, path, isType ? label : "", isLocal || !isType);
  }
}

async function declarationsOf(server: Server): Promise<Declaration[]> {
  const declarations: Declaration[] = [];
  for (const path of server.files.keys()) {
    for (const each of flatten(await server.symbolsIn(path), path)) {
      // An import is defined in another file, and code that the build leaves out nowhere. A member may lead to its trait.
      const definitions = await server.find("definition", each);
      if (definitions.some((place) => isMember(each) || place.path === path)) declarations.push(each);
    }
  }
  return declarations;
}

async function referencesTo(name: string, declarations: Declaration[], server: Server): Promise<Place[]> {
  const found = new Map<string, Place>();
  const named = declarations.filter((each) => `.${each.name}`.endsWith(`.${name}`));
  for (const each of named)
    for (const place of await server.find("references", each))
      if (server.files.has(place.path)) found.set(keyOf(place), place);
  for (const each of named) found.delete(keyOf(each));
  return [...found.values()];
}

/** Has the references to the declarations that `choose` picks. The server starts only if `file` lacks an answer. */
export async function survey(
  language: Language,
  folder: string,
  file: string | undefined,
  choose: (declarations: Declaration[]) => Declaration[] = () => [],
): Promise<Survey> {
  const kept: Survey | undefined = file && existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  if (kept && choose(kept.declarations).every(({ name }) => Object.hasOwn(kept.references, name))) return kept;
  const server = new Server(language, folder);
  try {
    await server.load();
    const { declarations, references } = kept ?? { declarations: await declarationsOf(server), references: {} };
    for (const { name } of choose(declarations))
      if (!Object.hasOwn(references, name)) references[name] = await referencesTo(name, declarations, server);
    if (file) writeFileSync(file, JSON.stringify({ declarations, references }));
    return { declarations, references };
  } finally {
    server.stop();
  }
}
