// Tells one type's member from those of the same name in other types, as far as the code spells its types out.
import type { Language } from "../../code/languages.ts";
import { type Mention, meaningVia, type Space, spacesMeet, type TypeMember } from "../../code/scopes/meaning.ts";
import { tallyOf } from "../choose.ts";
import { escapeRegex } from "../pattern.ts";
import type { Search } from "../search.ts";
import type { ModuleRules } from "./modules.ts";
import type { ParsedFile } from "./parsed-files.ts";

/** Each alias takes a search for its own aliases. */
const MAX_ALIASES = 8;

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
  /** The other names of its type. Until they are known, no receiver is ruled out. */
  #aliases: Set<string> | undefined;
  #known: DeclaredMember[] | undefined;
  readonly #inFile = new Map<ParsedFile, DeclaredMember[]>();

  constructor(
    readonly own: DeclaredMember,
    private readonly rules: ModuleRules,
    private readonly known: ParsedFile[],
  ) {}

  /** Looks for the other names of its type, so that receivers of any type but those can be ruled out. */
  async learnType(search: Search): Promise<void> {
    const { type, mention } = this.own;
    const names = new Set(type ? [type] : []);
    // In Go only a literal's keys are of an exact type, and they are no methods.
    for (const name of mention.space === "method" ? [] : names) {
      const source = this.rules.aliasOf?.(escapeRegex(name));
      for (const { text } of source ? await tallyOf(search, { source, multiline: true }) : [])
        names.add(/(?<=^(?:type|struct)\s+)\w+|\w+$/.exec(text)?.[0] ?? name);
      if (names.size > MAX_ALIASES) return;
    }
    this.#aliases = names;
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
    const aliases = this.#aliases;
    if (!aliases || !type || !own.type || type === own.type) return true;
    // A Rust type has the members of its `Deref` target, and any type may have those of a trait.
    const mayBeLent = aliases.has("Target") || (this.rules.lendsMembers && (own.isOpen || !!own.bases?.length));
    if (isExact && !mayBeLent && !aliases.has(type)) return false;
    const theirs = this.#membersFor(from).filter((each) => each.type === type && spacesMeet(each.mention.space, space));
    return own.isOpen || theirs.length === 0 || theirs.some(({ isOpen }) => isOpen);
  }

  /** Whether another declaration overrides this member, is overridden by it, or implements it in an object. */
  isKinOf(mention: Mention, from: ParsedFile): boolean {
    const { own } = this;
    const other = meaningVia("member", mention.meanings);
    if (!other || !own.type || other.type === own.type || !spacesMeet(mention.space, own.mention.space)) return false;
    if (other.isLiteral) return !!own.isOpen && !own.isLiteral;
    const members = this.#membersFor(from);
    const kin = new Set([own.type]);
    for (const type of kin) {
      for (const { type: each = "", bases = [] } of members) {
        if (bases.includes(type)) kin.add(each);
        // Two types are not kin by a base that lacks the member.
        if (each === type) for (const base of bases) if (members.some((it) => it.type === base)) kin.add(base);
      }
    }
    return kin.has(other.type ?? "") || !!other.bases?.some((base) => kin.has(base));
  }
}
