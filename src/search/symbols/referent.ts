// Decides which places of a name may be uses of a declaration. Each file has said what its names may mean
// (`code/scopes`); this compares that with the declaration, and follows imports from file to file. In doubt, it says yes.
import { isData, type Language, languageOf } from "../../code/languages.ts";
import {
  FILE_SCOPE,
  type Meaning,
  type Mention,
  type ModulePath,
  meaningVia,
  type Space,
  spacesMeet,
  unknownMention,
} from "../../code/scopes/meaning.ts";
import type { PlacedDefinition, WantedSymbol } from "./definitions.ts";
import { declaredMembersIn, Member } from "./member.ts";
import { MODULE_RULES, type ModuleRules } from "./modules.ts";
import type { ParsedFile } from "./parsed-files.ts";

/** One declaration, as the rest of the project can reach it. */
export class Referent {
  /** Present if a receiver reaches it. */
  readonly member: Member | undefined;
  /** Where it is a bare name. */
  readonly #scope: Extract<Meaning, { via: "scope" }> | undefined;
  /** Undefined where uses go by name alone. */
  readonly #rules: ModuleRules | undefined;
  readonly #hasBridge: boolean;
  readonly #isImportable: boolean;
  /** By file, and then by meaning. A file has few meanings, and asking the disk about one takes a while. */
  readonly #answers = new Map<ParsedFile, Map<string, boolean>>();

  constructor(
    readonly parsed: ParsedFile,
    /** Its own name. */
    readonly mention: Mention,
    private readonly name: string,
    /** The files whose declarations may be relied on. They must not depend on the page, or its offsets would shift. */
    private readonly known: ParsedFile[],
  ) {
    const { meanings } = mention;
    const { source } = parsed.file;
    const rules = meaningVia("unknown", meanings) ? undefined : MODULE_RULES[parsed.language as Language];
    const [scope, member] = [meaningVia("scope", meanings), meaningVia("member", meanings)];
    const isExported = parsed.exported.some(
      (each) => each.via === "unknown" || (each.via === "scope" && each.scope === scope?.scope),
    );
    // `total = function () {}` with no declaration makes a global.
    const isAtTop = scope ? scope.level === "module" : !member;
    this.#rules = rules;
    this.#scope = scope;
    this.#hasBridge = rules?.bridge?.test(source.text) ?? false;
    this.#isImportable = (isExported && !!scope) || (isAtTop && !rules?.hidesUnexported?.(source));
    const isEmbedded = known.some((file) => file.uses.some((use) => use.isEmbedded && this.isMeantBy(use, file)));
    this.#answers.clear();
    const field = isEmbedded ? { mention: { ...mention, space: undefined } } : undefined;
    const own = member ? { ...member, mention } : field;
    this.member = rules && own && new Member(own, rules, known);
  }

  /** Whether its uses cannot be told from those of its namesakes with any certainty. */
  get isUncertain(): boolean {
    return !this.#rules || (!!meaningVia("member", this.mention.meanings) && !this.#isImportable);
  }

  /** Whether a file may have a use, by its path alone. */
  mayBeIn(path: string): boolean {
    const language = languageOf(path);
    if (!this.#rules || !language || isData(language)) return true;
    return this.#rules.family.includes(language) ? this.#isVisibleFrom(path) : this.#hasBridge;
  }

  #isVisibleFrom(path: string): boolean {
    return !this.mention.isPrivate || (this.#rules?.seesPrivate?.(path, this.parsed.file.path) ?? true);
  }

  #isOfFamily({ language }: ParsedFile): boolean {
    return !!language && !!this.#rules?.family.includes(language);
  }

  /** Whether the place, as a bare name or a member, may mean it. */
  isMeantBy({ index, meanings, space }: Mention, from: ParsedFile): boolean {
    const { language, file } = from;
    if (!this.#rules) return true;
    // Settings name code as `module:total` or `module.total`.
    if (isData(language)) return /\w[.:]:?$/.test(file.lines.text.slice(Math.max(0, index - 3), index));
    if (language && !this.#isOfFamily(from)) return this.#hasBridge && meanings.some(({ via }) => via !== "scope");
    const answers = this.#answers.getOrInsertComputed(from, () => new Map());
    return meanings.some((meaning) =>
      answers.getOrInsertComputed(`${space} ${JSON.stringify(meaning)}`, () => this.#means(meaning, space, from)),
    );
  }

  /** Whether the key of a shorthand, as in `{ total }`, may mean it. */
  isKeyOf({ index, asKey = [] }: Mention, from: ParsedFile): boolean {
    const spaceOf = ({ via }: Meaning): Space | undefined => (via === "member" ? "field" : undefined);
    return asKey.some((meaning) => this.isMeantBy({ index, meanings: [meaning], space: spaceOf(meaning) }, from));
  }

  isOverriddenBy(declaration: Mention, from: ParsedFile): boolean {
    return this.#isOfFamily(from) && !!this.member?.isKinOf(declaration, from);
  }

  /** Whether another declaration is this one too: an overload, a prototype, a twin in another build, or an import. */
  isRepeatedBy(declaration: Mention, from: ParsedFile): boolean {
    if (!this.#rules) return from.definitions.some(({ nameIndex }) => nameIndex === declaration.index);
    const meanings = declaration.meanings.filter(({ via }) => via !== "member");
    if (declaration === this.mention || this.isMeantBy({ ...declaration, meanings }, from)) return true;
    const type = meaningVia("member", declaration.meanings)?.type;
    const isBeside = from === this.parsed || !!this.#rules.sharesScope?.(from.file.source, this.parsed.file.source);
    return isBeside && !!type && type === this.member?.own.type && spacesMeet(declaration.space, this.mention.space);
  }

  isTwinOf({ mention, parsed }: Referent): boolean {
    return !!this.#rules && parsed !== this.parsed && this.isRepeatedBy(mention, parsed);
  }

  /** `visited` has the files whose exports are being followed, since modules may import a name from each other. */
  #means(meaning: Meaning, space: Space | undefined, from: ParsedFile, visited = new Set<ParsedFile>()): boolean {
    const [rules, scope, { member }] = [this.#rules as ModuleRules, this.#scope, this];
    const [source, own] = [from.file.source, this.parsed.file.source];
    const isOwnFile = from === this.parsed;
    if (from.language && !this.#isVisibleFrom(source.name)) return false;
    if (meaning.via === "unknown") return isOwnFile || !!member || this.#isImportable || !from.language;
    if (meaning.via === "member")
      return !!member && spacesMeet(space, member.own.mention.space) && member.mayBeOf(meaning, space, from);
    if (!spacesMeet(space, this.mention.space)) return false;
    if (meaning.via === "scope") {
      if (meaning.scope !== scope?.scope || meaning.level !== scope.level) return false;
      return isOwnFile || (meaning.scope === FILE_SCOPE && !!rules.sharesScope?.(source, own));
    }
    if (meaning.via === "module") {
      const isInReach = this.#isImportable || (isOwnFile && scope?.level === "module");
      return isInReach && this.#mayBeImported(meaning, from, visited);
    }
    // A Rust macro is in force below its definition, in any file.
    if (isOwnFile || this.mention.space === "macro") return scope ? scope.level === "module" : !member;
    return this.#isImportable && rules.seesFreely(source, own, this.name);
  }

  #mayBeImported(path: ModulePath, from: ParsedFile, visited: Set<ParsedFile>): boolean {
    const rules = this.#rules as ModuleRules;
    const [source, own] = [from.file.source, this.parsed.file.source];
    const known = [from, ...this.known].filter((each) => this.#isOfFamily(each));
    const sources = known.map(({ file }) => file.source);
    if (rules.isForeign(path, source, own, sources)) return false;
    const holders = known.filter((each) => each.exported.length > 0 && rules.names?.(path, source, each.file.source));
    if (holders.length === 0) return !rules.namesSubmodule?.(path, this.name, source, own);
    return holders.some(
      (holder) =>
        !visited.has(holder) &&
        holder.exported.some((each) => this.#means(each, undefined, holder, visited.add(holder))),
    );
  }
}

/**
 * What these definitions, from the `known` files, declare. Those of one scope, such as overloads, are one. With none,
 * an assignment such as `self.total = 0` in the owner serves.
 */
export function referentsOf(
  definitions: PlacedDefinition[],
  { own, owner }: WantedSymbol,
  known: ParsedFile[],
): Referent[] {
  const byFile = new Map(known.map((parsed) => [parsed.file, parsed]));
  const found = new Map<string, Referent>();
  for (const { file, nameIndex, symbol } of definitions) {
    const parsed = byFile.get(file) as ParsedFile;
    const mention = parsed.declared.find(({ index }) => index === nameIndex) ?? unknownMention(nameIndex);
    // `const total = require("./total")` only brings the name in.
    if (mention.meanings.length > 0 && mention.meanings.every(({ via }) => via === "module")) continue;
    const scope = meaningVia("scope", mention.meanings)?.scope ?? `${symbol.split("#")[0]} ${mention.space}`;
    found.getOrInsertComputed(`${scope} ${file.path}`, () => new Referent(parsed, mention, own, known));
  }
  if (found.size > 0 || !owner) return [...found.values()];
  return known.flatMap((parsed) => {
    const { mention } = declaredMembersIn(parsed).find(({ type }) => type === owner) ?? {};
    // No keyword argument sets what only a method assigns.
    const space = parsed.language === "Python" ? "value" : mention?.space;
    return mention ? new Referent(parsed, { ...mention, space }, own, known) : [];
  });
}
