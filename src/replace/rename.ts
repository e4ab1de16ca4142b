// Renames one declaration and its uses, which are those that `find_symbol` gives with no language server.

import { basename, extname } from "node:path";
import { type Language, languageOf } from "../code/languages.ts";
import { isAtModuleLevel } from "../code/scopes/meaning.ts";
import type { Replacement } from "../edit/replacement.ts";
import { ToolError } from "../errors.ts";
import { exists } from "../files/lookup.ts";
import { isWithin } from "../files/paths.ts";
import type { Search } from "../search/search.ts";
import { parseWantedSymbol, placedDefinitions, type WantedSymbol } from "../search/symbols/definitions.ts";
import { MODULE_RULES } from "../search/symbols/modules/by-language.ts";
import { type ParsedFile, ParsedFiles } from "../search/symbols/parsed-files.ts";
import { Referent, referentsOf } from "../search/symbols/referent.ts";
import type { Span } from "../text/line-map.ts";
import { listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { notFound } from "../workspace/paths/not-found.ts";

export interface RenameTarget extends WantedSymbol {
  /** The file that must declare it. */
  path?: string;
}

const MAX_CHOICES = 12;
/** Ruby's names may end in `?` or `!`, and a raw one in Rust starts with `r#`. */
const IDENTIFIER = /^(r#)?[\p{ID_Start}_$][\p{ID_Continue}$]*[?!]?$/u;

/** Reads `symbol` or `PATH#symbol`. `Cart#add` is a symbol, unless a file has that name. */
export function parseRenameTarget(pattern: string, replacement: string, { workspace, session }: Call): RenameTarget {
  const { roots } = workspace;
  const [, before = "", after = ""] = /^(.*?)#(?!\d+$)([^/]*)$/s.exec(pattern) ?? [];
  const hasPath = before !== "" && (exists(roots.absolute(before)) || /[/\\]|\.[a-z]+$/.test(before));
  const path = hasPath ? roots.forReading(roots.absolute(before), session, "search") : undefined;
  if (path && !exists(path)) throw notFound(path, roots);
  const wanted = parseWantedSymbol(hasPath ? after : pattern.replace(/^#(?=\w)/, ""));
  // JavaScript's `#count` is a name with a sign before it, which stays.
  const sign = wanted.own.startsWith("#") ? /^#/ : /^/;
  if (IDENTIFIER.test(replacement.replace(sign, ""))) return { ...wanted, path };
  const message = `replacement ${quoted(replacement)} is no identifier. Give the new name alone.`;
  throw new ToolError("invalid_arguments", message);
}

/** Names at the top of a file that are no declarations, as after Python's `with … as` or in `export { a as b }`. */
function boundAtTop(inPath: ParsedFile[], { own }: RenameTarget, files: ParsedFile[], search: Search): Referent[] {
  return inPath.flatMap((parsed) => {
    const mention = parsed.uses.find((each) => each.binds && isAtModuleLevel(each));
    return mention ? new Referent(parsed, mention, own, files, search) : [];
  });
}

/** The `PATH#symbol` that chooses this declaration and no other. */
function patternFor({ parsed, mention }: Referent, name: string, { roots }: Search): string {
  const unnumbered = (symbol: string): string => symbol.replace(/#\d+$/, "");
  const isOwn = ({ nameIndex }: { nameIndex: number }): boolean => nameIndex === mention.index;
  const symbol = unnumbered(parsed.definitions.find(isOwn)?.symbol ?? name);
  const alike = parsed.definitions.filter((each) => unnumbered(each.symbol) === symbol);
  const number = alike.length > 1 ? `#${alike.findIndex(isOwn) + 1}` : "";
  return `${roots.show(parsed.file.path)}#${symbol}${number}`;
}

/** The one declaration that is to be renamed. */
function chooseReferent(target: RenameTarget, files: ParsedFile[], search: Search): Referent {
  const { name, path, ordinal } = target;
  const inPath = files.filter(({ file }) => !path || isWithin(path, file.path));
  const all = placedDefinitions(inPath, ordinal || undefined);
  // A prototype only announces a function, unless nothing else declares it.
  const bodies = all.filter(({ kind, file }) => kind !== "prototype" || file.path.endsWith(".go"));
  let definitions = bodies.length > 0 ? bodies : all;
  // In one file, as for a read, a full name wins over the end of a longer one.
  const whole = definitions.filter(({ symbol }) => symbol.split("#")[0] === name);
  if (path && whole.length > 0) definitions = whole;
  const declared = referentsOf(definitions, target, files, search).filter(({ parsed }) => inPath.includes(parsed));
  const referents = declared.length > 0 || target.owner ? declared : boundAtTop(inPath, target, files, search);
  const [first] = referents;
  // Twins under two build tags, or in a stub, are one symbol.
  const distinct = referents.filter((each) => each === first || !first?.isTwinOf(each));
  if (first && distinct.length === 1) return first;
  if (!first) {
    const namesakes = [...new Set(inPath.flatMap((each) => each.namesakes))].slice(0, 5);
    const guess = namesakes.length > 0 ? ` Did you mean ${namesakes.map(quoted).join(" or ")}?` : "";
    const where = path ? search.roots.show(path) : "the files searched";
    const message = `Nothing in ${where} declares ${quoted(name)}.${guess} For a local, or a name from elsewhere, use match "identifier".`;
    throw new ToolError("no_match", message, { suggestions: namesakes });
  }
  const symbols = distinct.map((each) => patternFor(each, name, search));
  const message = `${quoted(name)} names ${distinct.length} declarations. Pass one of these as pattern: ${listed(symbols, MAX_CHOICES)}.`;
  throw new ToolError("ambiguous_match", message, { symbols: symbols.slice(0, MAX_CHOICES) });
}

/** In a shorthand such as `{ total }` the name is a key and a variable. If only one changes, both must be written. */
function writtenOut(
  { start, end }: Span,
  key: string,
  value: string,
  isInMarkup: boolean | undefined,
  text: string,
): Replacement {
  const before = text.slice(Math.max(0, start - 24), start);
  if (isInMarkup && /\s\{$/.test(before) && text[end] === "}")
    return { start: start - 1, end, text: `${key}={${value}` };
  if (isInMarkup && /\s(bind|class|style):$/.test(before)) return { start, end, text: `${key}={${value}}` };
  if (isInMarkup && /(\s|v-bind):$/.test(before)) return { start, end, text: `${key}="${value}"` };
  // Rust's `ref` and `mut` belong to the variable.
  const [modifiers = ""] = /\b((ref|mut)\s+)+$/.exec(before) ?? [];
  return { start: start - modifiers.length, end, text: `${key}: ${modifiers}${value}` };
}

export class Rename {
  private constructor(
    private readonly referent: Referent,
    private readonly files: Map<string, ParsedFile>,
    private readonly oldName: string,
    private readonly newName: string,
  ) {}

  /** `paths` are all the files that have the name. */
  static async of(target: RenameTarget, newName: string, paths: string[], search: Search): Promise<Rename> {
    const files: ParsedFile[] = [];
    for await (const parsed of new ParsedFiles(target.name, search).each(paths)) files.push(parsed);
    const referent = chooseReferent(target, files, search);
    await referent.member?.findSubtypes(search);
    const name = target.own.startsWith("#") ? newName.replace(/^#?/, "#") : newName;
    return new Rename(referent, new Map(files.map((each) => [each.file.path, each])), target.own, name);
  }

  /** Whether its uses go by name, so that some may be of another declaration. */
  get isUncertain(): boolean {
    return this.referent.isUncertain;
  }

  /** The uses that could not be traced to the declaration, as `path:line`. */
  doubtfulPlaces({ roots }: Search): string[] {
    const places = [...this.files.values()].flatMap((parsed) => {
      const { path, lines } = parsed.file;
      const doubtful = parsed.hasNoGrammar
        ? []
        : parsed.uses.filter((each) => !each.isAlias && this.referent.isDoubtful(each, parsed));
      return doubtful.map(({ index }) => `${roots.show(path)}:${lines.lineAt(index)}`);
    });
    return [...new Set(places)];
  }

  /** The types in which a member of the new name would clash. */
  get owners(): string[] {
    return this.referent.member?.types ?? [];
  }

  /** A file that is neither text nor named as code, such as a picture, has no use. */
  mayBeIn(path: string): boolean {
    return (this.files.has(path) || !!languageOf(path)) && this.referent.mayBeIn(path);
  }

  /** A file that is named after the symbol, where the language needs that. */
  get namedFile(): string | undefined {
    const { parsed, mention } = this.referent;
    const { path, lines } = parsed.file;
    if (parsed.language === "Java") return basename(path, extname(path)) === this.oldName ? basename(path) : undefined;
    const isModule = parsed.language === "Rust" && /\bmod\s+\w+\s*;/.test(lines.slice(lines.lineSpanAt(mention.index)));
    return isModule ? `The file or folder of the module ${this.oldName}` : undefined;
  }

  /** The file as it was parsed, and the changes to that text. Undefined if it was not parsed. */
  changesIn(path: string): { parsed: ParsedFile; replacements: Replacement[] } | undefined {
    const parsed = this.files.get(path);
    if (!parsed) return undefined;
    const { referent } = this;
    // Where names are all there is to go by, a file with a function of its own means that one.
    const hasOwn = parsed !== referent.parsed && parsed.definitions.some(({ kind }) => kind === "function");
    if (hasOwn && !MODULE_RULES[referent.parsed.language as Language]) return { parsed, replacements: [] };
    const declarations = new Set(
      parsed.declared.filter((each) => referent.isRepeatedBy(each, parsed) || referent.isUsedBy(each, parsed)),
    );
    const replacements = [...declarations, ...parsed.uses.filter(({ isAlias }) => !isAlias)]
      .sort((a, b) => a.index - b.index)
      .flatMap((mention) => {
        const isName = (declarations.has(mention) && !mention.asKey) || referent.isMeantBy(mention, parsed);
        const isKey = referent.isKeyOf(mention, parsed);
        if (!isName && !isKey) return [];
        const end = mention.index + this.oldName.length;
        // A key in Go is one thing or the other.
        if (!mention.asKey || (isName && isKey) || parsed.language === "Go")
          return { start: mention.index, end, text: this.newName };
        const [key, value] = isKey ? [this.newName, this.oldName] : [this.oldName, this.newName];
        return writtenOut({ start: mention.index, end }, key, value, mention.isInMarkup, parsed.file.lines.text);
      });
    return { parsed, replacements };
  }
}
