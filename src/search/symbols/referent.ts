// Decides which places of a name may be uses of a declaration. Each file has said what its names may mean
// (`code/scopes`); this compares that with the declaration, and follows imports from file to file. In doubt, it says yes.
import { isData, type Language, languageOf } from "../../code/languages.ts";
import {
  FILE_SCOPE,
  type Meaning,
  type Mention,
  type ModulePath,
  type Space,
  type TypeMember,
  unknownMention,
} from "../../code/scopes/meaning.ts";
import { tallyOf } from "../choose.ts";
import { escapeRegex } from "../pattern.ts";
import type { Search } from "../search.ts";
import type { PlacedDefinition, WantedSymbol } from "./definitions.ts";
import { MODULE_RULES, type ModuleRules } from "./modules.ts";
import type { ParsedFile } from "./parsed-files.ts";

type InScope = Extract<Meaning, { via: "scope" }>;

function meaningVia<Via extends Meaning["via"]>(
  via: Via,
  meanings: Meaning[],
): Extract<Meaning, { via: Via }> | undefined {
  return meanings.find((each): each is Extract<Meaning, { via: Via }> => each.via === via);
}

const meet = (a: Space | undefined, b: Space | undefined): boolean => !a || !b || a === b;

/** The places where a file gives a type a member of the name. */
function declaredMembersIn({ declared, uses }: ParsedFile): [Mention, TypeMember][] {
  return [...declared, ...uses].flatMap((mention) => {
    const member = meaningVia("member", mention.meanings);
    return member?.declares && member.type ? [[mention, member]] : [];
  });
}

/** One declaration, as the rest of the project can reach it. */
export class Referent {
  /** Where it is a bare name. */
  readonly scope: InScope | undefined;
  /** Its type, if a receiver reaches it. */
  readonly member: TypeMember | undefined;
  /** Undefined where uses go by name alone. */
  readonly #rules: ModuleRules | undefined;
  readonly #hasBridge: boolean;
  readonly #isImportable: boolean;
  readonly #isEmbedded: boolean = false;
  /** By file, and then by meaning. A file has few meanings, and asking the disk about one takes a while. */
  readonly #answers = new Map<ParsedFile, Map<string, boolean>>();
  /** The other names of its type, once `findAliases` has looked. */
  private aliases: Set<string> | undefined;
  #members: [Mention, TypeMember][] | undefined;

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
    this.scope = meaningVia("scope", meanings);
    this.member = meaningVia("member", meanings);
    this.#rules = meaningVia("unknown", meanings) ? undefined : MODULE_RULES[parsed.language as Language];
    this.#hasBridge = this.#rules?.bridge?.test(source.text) ?? false;
    const isExported = parsed.exported.some(
      (each) => each.via === "unknown" || (each.via === "scope" && each.scope === this.scope?.scope),
    );
    // `total = function () {}` with no declaration makes a global.
    const isAtTop = this.scope ? this.scope.level === "module" : !this.member;
    this.#isImportable = isExported || (isAtTop && !this.#rules?.hidesUnexported?.(source));
    this.#isEmbedded = known.some((file) => file.uses.some((use) => use.isEmbedded && this.isMeantBy(use, file)));
    this.#answers.clear();
  }

  /** Looks for the other names of a member's type, so that any name but those can be ruled out. */
  async findAliases(search: Search): Promise<void> {
    const type = this.member?.type;
    const source = type && this.#rules?.aliasOf?.(escapeRegex(type));
    const found = source ? await tallyOf(search, { source }) : [];
    this.aliases = new Set(
      found.map(({ text }) => /^type\s+(\w+)|\w+$/.exec(text) ?? []).map(([last, first]) => first ?? last ?? ""),
    );
  }

  /** Whether its uses cannot be told from those of its namesakes with any certainty. */
  get isUncertain(): boolean {
    return !this.#rules || (!!this.member && !this.#isImportable);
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

  /** Whether the place, as a bare name or a member, may mean it. */
  isMeantBy(mention: Mention, parsed: ParsedFile): boolean {
    const { language, file } = parsed;
    if (!this.#rules) return true;
    // Settings name code as `module:total` or `module.total`.
    if (isData(language)) return /\w[.:]:?$/.test(file.lines.text.slice(Math.max(0, mention.index - 3), mention.index));
    if (language && !this.#rules.family.includes(language))
      return this.#hasBridge && mention.meanings.some(({ via }) => via !== "scope");
    return mention.meanings.some((meaning) => this.#means(meaning, mention.space, parsed));
  }

  /** Whether a declaration's own name is this one's too: an overload, a prototype, a twin, or an import of it. */
  isDeclaredBy(mention: Mention, parsed: ParsedFile): boolean {
    if (mention === this.mention) return true;
    const member = meaningVia("member", mention.meanings);
    if (!this.#rules) return parsed.definitions.some(({ nameIndex }) => nameIndex === mention.index);
    const meanings = mention.meanings.filter(({ via }) => via !== "member");
    if (this.isMeantBy({ ...mention, meanings }, parsed) || this.isOverriddenBy(mention, parsed)) return true;
    const isBeside = parsed === this.parsed || !!this.#rules.sharesScope?.(parsed.file.source, this.parsed.file.source);
    return isBeside && !!member?.type && member.type === this.member?.type && meet(mention.space, this.mention.space);
  }

  isTwinOf({ mention, parsed }: Referent): boolean {
    return (
      !!this.#rules &&
      parsed !== this.parsed &&
      !this.isOverriddenBy(mention, parsed) &&
      this.isDeclaredBy(mention, parsed)
    );
  }

  /** Whether the key of a shorthand, as in `{ total }`, may mean it. */
  isKeyOf({ asKey }: Mention, parsed: ParsedFile): boolean {
    return !!asKey && this.isMeantBy({ index: 0, meanings: asKey, space: "field" }, parsed);
  }

  #means(meaning: Meaning, space: Space | undefined, from: ParsedFile): boolean {
    const answers = this.#answers.getOrInsertComputed(from, () => new Map());
    const key = `${space} ${JSON.stringify(meaning)}`;
    if (!answers.has(key)) {
      // Modules that import the name from each other give nothing.
      answers.set(key, false);
      answers.set(key, this.#decide(meaning, space, from));
    }
    return answers.get(key) as boolean;
  }

  #decide(meaning: Meaning, space: Space | undefined, from: ParsedFile): boolean {
    const rules = this.#rules as ModuleRules;
    const [source, own] = [from.file.source, this.parsed.file.source];
    const isOwnFile = from === this.parsed;
    if (meaning.via === "unknown") return !from.language || this.#isVisibleFrom(source.name);
    if (meaning.via === "member" && this.#isEmbedded) return !this.#isOfAnotherType(meaning, space, from);
    // A key that is taken from a module is no field.
    const fits = meet(space, this.mention.space) || (meaning.via !== "member" && space === "field");
    if (!fits || !this.#isVisibleFrom(source.name)) return false;
    switch (meaning.via) {
      case "scope":
        if (meaning.scope !== this.scope?.scope || meaning.level !== this.scope.level) return false;
        return isOwnFile || (meaning.scope === FILE_SCOPE && !!rules.sharesScope?.(source, own));
      case "free":
        if (isOwnFile || this.mention.space === "macro")
          return this.scope ? this.scope.level !== "member" : !this.member;
        return this.#isImportable && rules.seesFreely(source, own, this.name);
      case "module":
        return (
          (this.#isImportable || (isOwnFile && this.scope?.level === "module")) && this.#mayBeImported(meaning, from)
        );
      case "member":
        return !!this.member && !this.#isOfAnotherType(meaning, space, from);
    }
  }

  #mayBeImported(path: ModulePath, from: ParsedFile): boolean {
    const rules = this.#rules as ModuleRules;
    const [source, own] = [from.file.source, this.parsed.file.source];
    const known = [from, ...this.known].filter(({ language }) => rules.family.includes(language as Language));
    const sources = known.map(({ file }) => file.source);
    if (rules.isForeign(path, source, own, sources)) return false;
    const holders = known.filter((each) => each.exported.length > 0 && rules.names?.(path, source, each.file.source));
    if (holders.length > 0)
      return holders.some((holder) => holder.exported.some((each) => this.#means(each, undefined, holder)));
    // With `from pkg import total`, a file `total.py` is what is imported, and not the function in it.
    return !(
      this.parsed.language === "Python" && rules.names?.({ ...path, path: [...path.path, this.name] }, source, own)
    );
  }

  get #knownMembers(): [Mention, TypeMember][] {
    const { family = [] } = this.#rules ?? {};
    this.#members ??= this.known
      .filter(({ language }) => family.includes(language as Language))
      .flatMap(declaredMembersIn);
    return this.#members;
  }

  /** Whether the receiver's type is surely not this member's, or has one of its own that cannot stand for it. */
  #isOfAnotherType({ type, isExact }: TypeMember, space: Space | undefined, from: ParsedFile): boolean {
    const { member, aliases } = this;
    if (!type || type === member?.type) return false;
    // Any type may have what a trait gives it.
    const isOfTrait = this.parsed.language === "Rust" && (member?.isOpen || !!member?.bases?.length);
    if (isExact && member?.type && aliases && !isOfTrait && !aliases.has(type) && !aliases.has("Target")) return true;
    if (member?.isOpen) return false;
    const own = [...declaredMembersIn(from), ...this.#knownMembers].filter(
      ([mention, each]) => each.type === type && meet(mention.space, space),
    );
    return own.length > 0 && own.every(([, { isOpen }]) => !isOpen);
  }

  /** Whether another type's declaration overrides this member, or is overridden by it, or implements it in an object. */
  isOverriddenBy(mention: Mention, parsed: ParsedFile): boolean {
    const other = meaningVia("member", mention.meanings);
    const { member } = this;
    if (!other || !member?.type || other.type === member.type || !meet(mention.space, this.mention.space)) return false;
    if (!this.#rules?.family.includes(parsed.language as Language)) return false;
    if (other.isLiteral) return !!member.isOpen;
    const members = [...this.#knownMembers, ...declaredMembersIn(parsed)].map(([, each]) => each);
    const kin = new Set([member.type]);
    for (const type of kin) {
      for (const { type: each = "", bases = [] } of members) {
        if (bases.includes(type)) kin.add(each);
        if (each === type) for (const base of bases) if (members.some((it) => it.type === base)) kin.add(base);
      }
    }
    return kin.has(other.type ?? "") || !!other.bases?.some((base) => kin.has(base));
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
    const [mention] = declaredMembersIn(parsed).find(([, { type }]) => type === owner) ?? [];
    // No keyword argument sets what only a method assigns.
    const space = parsed.language === "Python" ? "value" : mention?.space;
    return mention ? new Referent(parsed, { ...mention, space }, own, known) : [];
  });
}

/** Whether a function's own variable is all that a place can mean. */
export function isLocal({ meanings, asKey }: Mention): boolean {
  return !asKey && meanings.every((meaning) => meaning.via === "scope" && meaning.level === "local");
}
