// Decides which places of a name may be uses of a declaration. Each file has said what its names may mean
// (`code/scopes`); this compares that with the declaration, and follows imports from file to file. In doubt, it says yes.
import { isData, type Language, languageOf, type NamedSource } from "../../code/languages.ts";
import { wholeWords } from "../../code/names.ts";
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
import { isWithin } from "../../files/paths.ts";
import { partitionPoint } from "../../text/line-map.ts";
import { openFound } from "../found-files.ts";
import type { Search } from "../search.ts";
import type { PlacedDefinition, WantedSymbol } from "./definitions.ts";
import { declaredMembersIn, Member } from "./member.ts";
import { MODULE_RULES } from "./modules/by-language.ts";
import type { ModuleRules, Surroundings } from "./modules/module-rules.ts";
import type { ParsedFile } from "./parsed-files.ts";

/** How sure it is that a place means the declaration. A doubtful one is a use, but renaming it needs a plan. */
const [NO, DOUBTFUL, YES] = [0, 1, 2];

/** One declaration, as the rest of the project can reach it. */
export class Referent {
  /** Present if a receiver reaches it. */
  readonly member: Member | undefined;
  /** Where it is a bare name. */
  readonly #scope: Extract<Meaning, { via: "scope" }> | undefined;
  /** Undefined where uses go by name alone. */
  readonly #rules: ModuleRules | undefined;
  readonly #hasFfi: boolean;
  readonly #isImportable: boolean;
  /** By file, and then by meaning. A file has few meanings, and asking the disk about one takes a while. */
  readonly #answers = new Map<ParsedFile, Map<string, number>>();
  readonly #sources = new Map<string, NamedSource | undefined>();
  #surroundings: Surroundings | undefined;

  constructor(
    readonly parsed: ParsedFile,
    /** Its own name. */
    readonly mention: Mention,
    private readonly name: string,
    /** The files whose declarations may be relied on. They must not depend on the page, or its offsets would shift. */
    private readonly known: ParsedFile[],
    private readonly search: Search,
  ) {
    const { meanings } = mention;
    const { source } = parsed.file;
    const rules = meaningVia("unknown", meanings) ? undefined : MODULE_RULES[parsed.language as Language];
    const [scope, member] = [meaningVia("scope", meanings), meaningVia("member", meanings)];
    const isExported = parsed.exported.some(
      (each) => each.via === "unknown" || (each.via === "scope" && each.scope === scope?.scope),
    );
    // `total = function () {}` binds nothing and makes a global. So may what the grammar has misread.
    const isGlobal = !scope && !member;
    const isOpenAtTop = scope?.level === "module" && !rules?.hidesUnexported?.(source);
    this.#rules = rules;
    this.#scope = scope;
    this.#hasFfi = rules?.ffiMarker?.test(source.text) ?? false;
    this.#isImportable = (isExported && !!scope) || isOpenAtTop || isGlobal;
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
    return this.#rules.family.includes(language) ? this.#isVisibleFrom(path) : this.#hasFfi;
  }

  #isVisibleFrom(path: string): boolean {
    return !this.mention.isPrivate || (this.#rules?.seesPrivate?.(path, this.parsed.file.path) ?? true);
  }

  #isOfFamily({ language }: ParsedFile): boolean {
    return !!language && !!this.#rules?.family.includes(language);
  }

  /** Whether the place, as a bare name or a member, may mean it. */
  isMeantBy(mention: Mention, from: ParsedFile): boolean {
    return this.#certaintyOf(mention, from) !== NO;
  }

  isDoubtful(mention: Mention, from: ParsedFile): boolean {
    const meanings = [...mention.meanings, ...(mention.asKey ?? [])];
    return this.#certaintyOf({ ...mention, meanings }, from) === DOUBTFUL;
  }

  #certaintyOf({ index, meanings, space }: Mention, from: ParsedFile): number {
    const { language, file } = from;
    if (!this.#rules) return YES;
    // Settings name code as `module:total` or `module.total`.
    if (isData(language)) return /\w[.:]:?$/.test(file.lines.text.slice(Math.max(0, index - 3), index)) ? DOUBTFUL : NO;
    // In a file with no grammar, a member stands after a receiver, in quotes or in a template's braces.
    const line = (): string =>
      file.lines.slice({ start: Math.max(file.lines.lineSpanAt(index).start, index - 200), end: index });
    if (!language && this.member && !this.#isImportable && !/[.:#>"'=]$|[{%]/.test(line())) return NO;
    if (language && !this.#isOfFamily(from))
      return this.#hasFfi && meanings.some(({ via }) => via !== "scope") ? DOUBTFUL : NO;
    const answers = this.#answers.getOrInsertComputed(from, () => new Map());
    const answerFor = (meaning: Meaning): number =>
      answers.getOrInsertComputed(`${space} ${JSON.stringify(meaning)}`, () =>
        this.#judge(meaning, space, from, new Set()),
      );
    return Math.max(NO, ...meanings.map(answerFor));
  }

  /** Whether the key of a shorthand, as in `{ total }`, may mean it. */
  isKeyOf({ index, asKey = [] }: Mention, from: ParsedFile): boolean {
    const spaceOf = ({ via }: Meaning): Space | undefined => (via === "member" ? "field" : undefined);
    return asKey.some((meaning) => this.isMeantBy({ index, meanings: [meaning], space: spaceOf(meaning) }, from));
  }

  /** Whether another declaration overrides this one, assigns a function to it, or is `const { total } = cart`. */
  isUsedBy(declaration: Mention, from: ParsedFile): boolean {
    if (!this.member || !this.#isOfFamily(from)) return this.isKeyOf(declaration, from);
    const isAssigned = from === this.parsed && this.isRepeatedBy(declaration, from);
    return isAssigned || this.isKeyOf(declaration, from) || this.member.isOverrideOrOverridden(declaration, from);
  }

  /** Whether another declaration is this one too: an overload, a prototype, a twin in another build, or an import. */
  isRepeatedBy(declaration: Mention, from: ParsedFile): boolean {
    if (!this.#rules) return from.definitions.some(({ nameIndex }) => nameIndex === declaration.index);
    const meanings = declaration.meanings.filter(({ via }) => via !== "member");
    if (
      (from === this.parsed && declaration.index === this.mention.index) ||
      this.isMeantBy({ ...declaration, meanings }, from)
    )
      return true;
    const type = meaningVia("member", declaration.meanings)?.type;
    const isBeside = from === this.parsed || !!this.#rules.sharesScope?.(from.file.source, this.parsed.file.source);
    return isBeside && !!type && type === this.member?.own.type && spacesMeet(declaration.space, this.mention.space);
  }

  isTwinOf({ mention, parsed }: Referent): boolean {
    return !!this.#rules && parsed !== this.parsed && this.isRepeatedBy(mention, parsed);
  }

  /** `visited` has the files whose exports are being followed, since modules may import a name from each other. */
  #judge(meaning: Meaning, space: Space | undefined, from: ParsedFile, visited: Set<string>): number {
    if (from.language && !this.#isVisibleFrom(from.file.path)) return NO;
    if (meaning.via !== "module") return this.#isMeantIn(meaning, space, from) ? YES : NO;
    const isInReach = this.#isImportable || (from === this.parsed && this.#scope?.level === "module");
    return isInReach && spacesMeet(space, this.mention.space) ? this.#follow(meaning, from.file.source, visited) : NO;
  }

  #isMeantIn(meaning: Meaning, space: Space | undefined, from: ParsedFile): boolean {
    const [rules, scope, { member }] = [this.#rules as ModuleRules, this.#scope, this];
    const [source, own] = [from.file.source, this.parsed.file.source];
    const isOwnFile = from === this.parsed;
    if (meaning.via === "unknown") return isOwnFile || !!member || this.#isImportable || !from.language;
    // `exports.total` is a member only where `exports` is an object. Elsewhere it is reached by an import.
    const isExport = scope?.level === "module" && !!meaningVia("member", this.mention.meanings);
    if (meaning.via === "member")
      return (
        !!member &&
        (isOwnFile || !isExport) &&
        spacesMeet(space, member.own.mention.space) &&
        member.mayBeOf(meaning, space, from)
      );
    if (!spacesMeet(space, this.mention.space)) return false;
    if (meaning.via === "scope") {
      if (meaning.scope !== scope?.scope || meaning.level !== scope.level) return false;
      return isOwnFile || (meaning.scope === FILE_SCOPE && !!rules.sharesScope?.(source, own));
    }
    // A Rust macro is in force below its definition, in any file.
    if (isOwnFile || this.mention.space === "macro") return scope ? scope.level === "module" : !member;
    return this.#isImportable && rules.seesUnimported(source, own, this.name);
  }

  #read(path: string): NamedSource | undefined {
    const { search } = this;
    return this.#sources.getOrInsertComputed(path, () => {
      const isInRoot = search.scopes.some(({ root }) => isWithin(root, path));
      return isInRoot && !search.roots.policy.ruleAgainst("read", path) ? openFound(path, search)?.source : undefined;
    });
  }

  /** An import that cannot be traced has this symbol, unless another file offers the name too. */
  get #untraced(): number {
    const offers = (each: ParsedFile): boolean =>
      each !== this.parsed && this.#isOfFamily(each) && each.exported.some(({ via }) => via === "scope");
    return this.known.some(offers) ? DOUBTFUL : YES;
  }

  #follow(path: ModulePath, from: NamedSource, visited: Set<string>): number {
    this.#surroundings ??= {
      to: this.parsed.file.source,
      known: this.known.filter((each) => this.#isOfFamily(each)).map(({ file }) => file.path),
      read: (each) => this.#read(each),
    };
    const lead = (this.#rules as ModuleRules).leadOf(path, from, this.#surroundings);
    if (typeof lead === "string") return lead === "symbol" ? YES : lead === "doubtful" ? DOUBTFUL : this.#untraced;
    return Math.max(NO, ...lead.map((each) => (visited.has(each) ? NO : this.#followInto(each, visited.add(each)))));
  }

  /** What an import of the name from a file gets. */
  #followInto(path: string, visited: Set<string>): number {
    const parsed = this.known.find(({ file }) => file.path === path);
    if (parsed?.exported.length)
      return Math.max(...parsed.exported.map((each) => this.#judge(each, undefined, parsed, visited)));
    if (parsed === this.parsed) return this.#untraced;
    const source = parsed?.file.source ?? this.#read(path);
    const wildcards = source && this.#rules?.wildcardsOf?.(source);
    if (!source || !wildcards || (!parsed && wholeWords(source.text, this.name).length > 0)) return this.#untraced;
    return Math.max(NO, ...wildcards.map((module) => this.#follow({ module, path: [] }, source, visited)));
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
  search: Search,
): Referent[] {
  const byFile = new Map(known.map((parsed) => [parsed.file, parsed]));
  const found = new Map<string, [ParsedFile, Mention]>();
  for (const { file, nameIndex, symbol } of definitions) {
    const parsed = byFile.get(file) as ParsedFile;
    const at = partitionPoint(parsed.declared, ({ index }) => index < nameIndex);
    const mention = parsed.declared[at]?.index === nameIndex ? parsed.declared[at] : unknownMention(nameIndex);
    // `const total = require("./total")` only brings the name in.
    if (mention.meanings.length > 0 && mention.meanings.every(({ via }) => via === "module")) continue;
    const scope = meaningVia("scope", mention.meanings)?.scope ?? `${symbol.split("#")[0]} ${mention.space}`;
    const [, first = mention] = found.get(`${scope} ${file.path}`) ?? [];
    // Together they reach as far as any one does: a type and a value of one name, or a private and a public overload.
    const space = first.space === mention.space ? first.space : undefined;
    found.set(`${scope} ${file.path}`, [parsed, { ...first, space, isPrivate: first.isPrivate && mention.isPrivate }]);
  }
  if (found.size > 0 || !owner)
    return Array.from(found.values(), ([parsed, mention]) => new Referent(parsed, mention, own, known, search));
  return known.flatMap((parsed) => {
    const { mention } = declaredMembersIn(parsed).find(({ type }) => type === owner) ?? {};
    // No keyword argument sets what only a method assigns.
    const space = parsed.language === "Python" ? "value" : mention?.space;
    return mention ? new Referent(parsed, { ...mention, space }, own, known, search) : [];
  });
}
