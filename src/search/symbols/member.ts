// Tells one type's member from those of the same name in other types, as far as the code spells its types out.
import type { Language } from "../../code/languages.ts";
import { type Mention, meaningVia, type Space, spacesMeet, type TypeMember } from "../../code/scopes/meaning.ts";
import { isAscii } from "../../text/characters.ts";
import { tallyOf } from "../choose.ts";
import { escapeRegex } from "../pattern.ts";
import { Search } from "../search.ts";
import type { ModuleRules } from "./modules/module-rules.ts";
import type { ParsedFile } from "./parsed-files.ts";

/** Each generation of subtypes takes a search, and a longer list rules out little. */
const MAX_GENERATIONS = 6;
const MAX_SUBTYPES = 300;
const SUBTYPE_NAME = /(?!(?:type|struct|class|interface|enum|record)\b)(?<![\p{ID_Continue}$])[\p{ID_Continue}$]+/gu;

export interface DeclaredMember extends TypeMember {
  mention: Mention;
}

/** The places where a file gives a named type a member of the name. */
export function declaredMembersIn({ declared, uses }: ParsedFile): DeclaredMember[] {
  return [...declared, ...uses].flatMap((mention) => {
    const member = meaningVia("member", mention.meanings);
    return member?.declares && member.type ? { ...member, mention } : [];
  });
}

export class Member {
  /** Its type, with the subclasses, aliases and wrappers of that. Until they are known, no receiver is ruled out. */
  #subtypes: Set<string> | undefined;
  #known: DeclaredMember[] | undefined;
  readonly #inFile = new Map<ParsedFile, DeclaredMember[]>();

  constructor(
    readonly own: DeclaredMember,
    private readonly rules: ModuleRules,
    private readonly known: ParsedFile[],
  ) {}

  /** The names of its type and of those above and below it, as far as they are known. */
  get types(): string[] {
    return [...(this.#subtypes ?? []), this.own.type ?? [], this.own.bases ?? []].flat();
  }

  /** Looks for the aliases, subclasses and wrappers of its type, so that receivers of other types can be ruled out. */
  async findSubtypes({ selection, call, signal }: Search): Promise<void> {
    // A subtype may be declared outside the files that the caller chose.
    const search = new Search({ encoding: selection.encoding }, call, signal);
    const subtypes = new Set(this.own.type ? [this.own.type] : []);
    for (let generation = 0, fresh = [...subtypes]; fresh.length > 0; generation++) {
      if (generation >= MAX_GENERATIONS || subtypes.size > MAX_SUBTYPES) return;
      const types = `(?:${fresh.map(escapeRegex).join("|")})`;
      // ripgrep is several times as quick without Unicode word boundaries.
      const source = (isAscii(types) ? "(?-u)" : "") + this.rules.subtypeOf(types);
      fresh = [];
      for (const { text } of await tallyOf(search, { source, multiline: true })) {
        const name = text.match(SUBTYPE_NAME)?.at(/^\S+ as \S+$/.test(text) ? -1 : 0);
        // A type that is itself an alias shares its members with one that is not known.
        if (name === this.own.type && text.startsWith("type")) return;
        if (!name || subtypes.has(name)) continue;
        subtypes.add(name);
        // An indented line of Go is far more often a field than a type in a group, so it is not followed.
        if (!/^\t[^={]*$/.test(text)) fresh.push(name);
      }
    }
    this.#subtypes = subtypes;
  }

  /** Whether any of these files has a member of another type. If none has, `findSubtypes` would rule nothing out. */
  hasOtherTypeIn(files: ParsedFile[]): boolean {
    const isOfOtherType = ({ meanings, asKey = [] }: Mention): boolean =>
      [...meanings, ...asKey].some(
        (each) => each.via === "member" && (each.type ?? each.bases?.[0] ?? this.own.type) !== this.own.type,
      );
    return files.some(({ declared, uses }) => declared.some(isOfOtherType) || uses.some(isOfOtherType));
  }

  /** The members that a place in `from` may rely on. */
  #membersFor(from: ParsedFile): DeclaredMember[] {
    this.#known ??= this.known
      .filter(({ language }) => this.rules.family.includes(language as Language))
      .flatMap(declaredMembersIn);
    return this.#inFile.getOrInsertComputed(from, () => [...declaredMembersIn(from), ...(this.#known ?? [])]);
  }

  /** False if the receiver's type is surely another, or has a member of its own that cannot stand for this one. */
  mayBeOf({ type, isExact }: TypeMember, space: Space | undefined, from: ParsedFile): boolean {
    const { own } = this;
    const subtypes = this.#subtypes;
    if (!subtypes || !type || !own.type || subtypes.has(type)) return true;
    // A Rust type has the members of its `Deref` target, and a base may give its members to any type.
    const mayBeOfAnyType =
      subtypes.has("Target") || (this.rules.hasBlanketMembers && (own.isOpen || !!own.bases?.length));
    if (isExact && !mayBeOfAnyType && !(own.isOpen && own.mention.space === "method")) return false;
    const theirs = this.#membersFor(from).filter((each) => each.type === type && spacesMeet(each.mention.space, space));
    // What is open with no base is an interface, which this type may fit.
    return (
      own.isOpen ||
      theirs.length === 0 ||
      theirs.some(({ isOpen, bases }) => isOpen && (!bases?.length || from.language !== "Python"))
    );
  }

  /** Whether another declaration overrides this member, is overridden by it, or implements it in an object. */
  isOverrideOrOverridden(mention: Mention, from: ParsedFile): boolean {
    const { own } = this;
    const other = meaningVia("member", mention.meanings);
    if (!other || !own.type || other.type === own.type || !spacesMeet(mention.space, own.mention.space)) return false;
    if (other.isLiteral) return !!own.isOpen && !own.isLiteral;
    const members = this.#membersFor(from);
    const related = new Set([own.type]);
    for (const type of related) {
      for (const { type: each = "", bases = [] } of members) {
        if (bases.includes(type)) related.add(each);
        // A shared base that lacks the member does not relate two types.
        if (each === type) for (const base of bases) if (members.some((it) => it.type === base)) related.add(base);
      }
    }
    return (
      related.has(other.type ?? "") || !!other.bases?.some((base) => related.has(base) || this.#subtypes?.has(base))
    );
  }
}
