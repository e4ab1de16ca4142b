// Chooses the declaration that a `symbol` argument means, and the symbol that means a declaration.
//
// 1. The candidates are the declarations whose full dotted name is the symbol. If there are none, they are those whose
//    last parts it is, and a class then hides its own constructor. Failing that, a read takes any name that ends with
//    it after a dot, such as `button.primary` or the key `scripts.version`. A write never does.
// 2. A symbol that ends in `#N` picks the Nth candidate, in file order. Titled calls come after all the others.
// 3. Otherwise, among several candidates, titled calls, fields and `impl` blocks are set aside, and a function's
//    definition wins over its one prototype.
// 4. Any other tie is an `ambiguous_match` error, and no candidate at all is `no_match`.
import { ToolError } from "../../errors.ts";
import { clip } from "../../text/characters.ts";
import { partitionPoint } from "../../text/line-map.ts";
import { listed, nearNames, quoted } from "../../text/wording.ts";
import { normalizeName, ownName, singleSpaced, withoutDecoration } from "../names.ts";
import { type Declaration, describeUnparsed, type Structure } from "../structure/structure.ts";

export interface Choice {
  declaration: Declaration;
  /** Names the other declarations that the symbol could have meant. */
  notes: string[];
}

const MAX_CHOICES = 12;

/** How many of a declaration's first parts a symbol leaves out, or undefined if it is not the rest of them. */
function partsLeftOut(symbol: string, { parts }: Declaration): number | undefined {
  let rest = symbol;
  for (let index = parts.length - 1; index >= 0; index--) {
    const part = parts[index] as string;
    if (rest === part) return index;
    const separator = rest.endsWith(part) && /(\.|::|\\|#)$/.exec(rest.slice(0, rest.length - part.length));
    if (!separator) return undefined;
    rest = rest.slice(0, separator.index);
  }
  return undefined;
}

/** Like `partsLeftOut`, but any dot divides a name. */
function wordsLeftOut(symbol: string, { name }: Declaration): number | undefined {
  const dotted = normalizeName(name);
  return dotted === symbol ? 0 : dotted.endsWith(`.${symbol}`) ? 1 : undefined;
}

function isTitled({ kind }: Declaration): boolean {
  return kind === "titled";
}

function matching(name: string, declarations: Declaration[], leftOut: typeof partsLeftOut): Declaration[] {
  const all = declarations.filter((each) => leftOut(name, each) !== undefined);
  return [all.filter((each) => !isTitled(each)), all.filter(isTitled)].flatMap((group) => {
    const exact = group.filter((each) => leftOut(name, each) === 0);
    const names = new Set(group.map((each) => each.name));
    const found = exact.length > 0 ? exact : group.filter((each) => !names.has(each.name.slice(0, -name.length - 1)));
    return found.filter((each, index) => each.start !== found[index - 1]?.start);
  });
}

/** The declarations that a name could mean (rule 1). */
export function declarationsMeantBy(name: string, declarations: Declaration[], toWrite = false): Declaration[] {
  const named = matching(name, declarations, partsLeftOut);
  return named.length > 0 || toWrite ? named : matching(normalizeName(name), declarations, wordsLeftOut);
}

/** Titled calls count only when there is nothing else. */
function contenders(candidates: Declaration[]): Declaration[] {
  return candidates.every(isTitled) ? candidates : candidates.filter((each) => !isTitled(each));
}

/** Breaks a tie between candidates, or returns undefined if none wins (rule 3). */
function preferred(all: Declaration[]): Declaration | undefined {
  const candidates = contenders(all);
  if (candidates.length === 1) return candidates[0];
  const [main, second, third] = candidates
    .filter(({ kind }) => kind !== "member" && kind !== "extension")
    .sort((a, b) => Number(a.kind === "prototype") - Number(b.kind === "prototype"));
  if (!second) return main;
  return !third && main?.kind === "function" && second.kind === "prototype" && second.name === main.name
    ? main
    : undefined;
}

/** A symbol that means this declaration and no other. */
function uniqueSymbol(declaration: Declaration, declarations: Declaration[]): string {
  const sameName = declarationsMeantBy(declaration.name, declarations);
  const ordinal = sameName.findIndex(({ start }) => start === declaration.start) + 1;
  return sameName.length > 1 ? `${declaration.name}#${ordinal}` : declaration.name;
}

/** Like `uniqueSymbol`, but with no number where the name alone chooses this declaration. */
function shortestSymbol(declaration: Declaration, declarations: Declaration[]): string {
  const wins = preferred(declarationsMeantBy(declaration.name, declarations)) === declaration;
  return wins ? declaration.name : uniqueSymbol(declaration, declarations);
}

function ambiguousSymbolError(
  symbol: string,
  candidates: Declaration[],
  { lines, declarations }: Structure,
): ToolError {
  const shown = candidates.slice(0, MAX_CHOICES);
  const symbols = shown.map((each) => uniqueSymbol(each, declarations));
  const choices = shown.map(({ start, nameStart }, index) => {
    const line = clip(lines.slice(lines.lineSpanAt(nameStart)).trim(), 100);
    return `\n${quoted(symbols[index] ?? "")} at line ${lines.lineAt(start)}: ${line}`;
  });
  const more = candidates.length > shown.length ? `\nFor a later one, pass ${quoted(`${symbol}#N`)}.` : "";
  const message = `${quoted(symbol)} names ${candidates.length} declarations. Pass one of these as symbol:${choices.join("")}${more}`;
  const starts = candidates.slice(0, 1000).map(({ start }) => lines.lineAt(start));
  return new ToolError("ambiguous_match", message, { lines: starts, symbols });
}

function noDeclarationError(symbol: string, name: string, { declarations, unparsed }: Structure): ToolError {
  const names = [...new Set(declarations.map((each) => each.name).filter(Boolean))];
  const wanted = ownName(normalizeName(name)).toLowerCase();
  // An item's index is one edit away from any short name.
  const owns = names.map(ownName).filter((own) => /^\d+$/.test(own) === /^\d+$/.test(wanted));
  const near = nearNames(wanted, owns, 5).flatMap((own) => names.filter((full) => ownName(full) === own));
  const containing = names.filter((full) => wanted.length > 2 && ownName(full).toLowerCase().includes(wanted));
  // A TOML file can have `[a.b]` with no `[a]`.
  const inside = names.filter((full) => full.startsWith(`${name}.`) && !full.includes(".", name.length + 1));
  const longer = declarationsMeantBy(name, declarations).map((each) => each.name);
  const suggestions = [...new Set([...longer, ...nearNames(name, near), ...near, ...containing, ...inside])].slice(
    0,
    5,
  );
  const guess = suggestions.length > 0 ? ` Did you mean ${suggestions.map(quoted).join(" or ")}?` : "";
  const broken = unparsed ? ` ${describeUnparsed(unparsed)}, which may hide it.` : "";
  const rule = longer.length > 0 && declarations[0]?.key ? " To write, give a key's whole path." : "";
  const message = `No declaration is named ${quoted(symbol)}.${rule}${guess}${broken} read_file with mode "outline" lists them.`;
  return new ToolError("no_match", message, { suggestions });
}

/** Strips decoration such as `()`, `## ` or spaces from a symbol, unless a declaration has that very name. */
function normalizeSymbol(symbol: string, named: (name: string) => Declaration[]): string {
  const name = singleSpaced(symbol);
  const plain = withoutDecoration(name.trim());
  if (plain === name) return name;
  const forms = [name, name.trim(), plain].filter(Boolean);
  return forms.find((form) => !named(form).every(isTitled)) ?? forms.find((form) => named(form).length > 0) ?? plain;
}

/** `## Usage` does not mean `# Usage`. A read settles for another level if that one has no such heading. */
function atHeadingLevel(symbol: string, { lines, declarations }: Structure, toWrite: boolean): Declaration[] {
  const marksOf = (heading: string): string | undefined => /^#+(?=\s)/.exec(heading)?.[0];
  const marks = marksOf(symbol);
  if (!marks) return declarations;
  const level = declarations.filter(({ start }) => (marksOf(lines.text.slice(start, start + 7)) ?? marks) === marks);
  return toWrite || declarationsMeantBy(withoutDecoration(symbol), level).length > 0 ? level : declarations;
}

/** `symbol` is a dotted name or its last parts, and may end in `#N`. */
export function chooseSymbol(structure: Structure, symbol: string, toWrite = false): Choice {
  const { declarations, lines } = structure;
  const eligible = atHeadingLevel(symbol, structure, toWrite);
  const named = (name: string): Declaration[] => (name ? declarationsMeantBy(name, eligible, toWrite) : []);
  const normalized = normalizeSymbol(symbol, named);
  const [, stem = normalized, ordinal] = /^(.+)#(\d+)$/.exec(normalized) ?? [];
  const whole = named(normalized);
  const candidates = whole.length > 0 || !ordinal ? whole : named(stem);
  if (candidates.length === 0) throw noDeclarationError(symbol, stem, structure);
  const chosen = candidates === whole ? preferred(candidates) : candidates[Number(ordinal) - 1];
  if (!chosen && candidates === whole) throw ambiguousSymbolError(symbol, contenders(candidates), structure);
  if (!chosen) {
    const message = `There is no ${quoted(symbol)}: the number after ${quoted(stem)} goes from 1 to ${candidates.length}.`;
    throw new ToolError("no_match", message, { suggestions: [stem] });
  }
  const others = whole.filter((each) => each !== chosen);
  const labels = others
    .slice(0, 5)
    .map((each) => `${quoted(uniqueSymbol(each, declarations))} at line ${lines.lineAt(each.start)}`);
  const note = `Also of this name: ${listed(labels)}${others.length > 5 ? " and more" : ""}.`;
  return { declaration: chosen, notes: others.length > 0 ? [note] : [] };
}

/** A quick test that passes every declaration that one of the symbols could mean. It ignores all punctuation. */
export function mayBeMeantBy(symbols: string[]): (declaration: Declaration) => boolean {
  const lettersOf = (name: string): string => name.replace(/[^\w\u0080-\uffff]|\s/g, "");
  const endings = symbols.flatMap((symbol) => [symbol, symbol.replace(/#\d+\W*$/, "")]).map(lettersOf);
  return ({ name }) => {
    const letters = lettersOf(name);
    return endings.some((ending) => letters.endsWith(ending));
  };
}

/** A namespace often wraps a whole file, so a folder's outline lists the names inside it instead. */
const NAMESPACE = /^(?:(?:export|declare|inline|pub(?:\(\w+\))?) )*(?:namespace|module|package|mod|defmodule)\b/;

const MAX_TITLE_LENGTH = 48;

/** The declaration around a place. */
export interface Enclosing {
  symbol: string;
  /** Its name in a heading. */
  label: string;
  /** The line of its name. */
  line: number;
}

/** Answers what a search asks of a file's declarations: which one is around a place, and which are at the top level. */
export class SymbolTable {
  /** Sorted by start, and a declaration before those inside it. */
  readonly #named: Declaration[];
  readonly #parents = new Map<Declaration, Declaration | undefined>();
  /** Keyed by the last part of a name. A symbol can be confused only with those in its own group. */
  readonly #namesakes: Map<string, Declaration[]>;
  readonly #symbols = new Map<Declaration, string>();

  constructor(private readonly structure: Structure) {
    const named = structure.declarations.filter(({ name }) => name !== "");
    this.#namesakes = Map.groupBy(named, ({ name }) => ownName(name));
    this.#named = named.toSorted((a, b) => a.start - b.start || b.end - a.end);
    const open: Declaration[] = [];
    for (const each of this.#named) {
      // The names in `var a, b int` have one span, and neither is inside the other.
      const holds = ({ start, end }: Declaration): boolean =>
        end > each.start && (start < each.start || end > each.end);
      while (open.length > 0 && !holds(open.at(-1) as Declaration)) open.pop();
      this.#parents.set(each, open.at(-1));
      open.push(each);
    }
  }

  /** The declarations whose name ends in this part. */
  named(own: string): Declaration[] {
    return this.#namesakes.get(own) ?? [];
  }

  /** The `symbol` that reads this declaration. */
  symbolOf(declaration: Declaration): string {
    const namesakes = this.named(ownName(declaration.name));
    return this.#symbols.getOrInsertComputed(declaration, () => shortestSymbol(declaration, namesakes));
  }

  /** The innermost named declaration around an index. */
  #declarationAt(index: number): Declaration | undefined {
    let around = this.#named[partitionPoint(this.#named, ({ start }) => start <= index) - 1];
    while (around && around.end <= index) around = this.#parents.get(around);
    return around;
  }

  symbolAt(index: number): string | null {
    const around = this.#declarationAt(index);
    return around ? this.symbolOf(around) : null;
  }

  enclosingAt(index: number): Enclosing | null {
    const around = this.#declarationAt(index);
    if (!around) return null;
    const symbol = this.symbolOf(around);
    // The titles around a test are often longer than the line that was found.
    const label = isTitled(around) ? clip(around.parts.at(-1) ?? "", MAX_TITLE_LENGTH) : symbol;
    return { symbol, label, line: this.structure.lines.lineAt(around.nameStart) };
  }

  /** Each name once, without the namespaces that it is in. */
  topLevelNames(): string[] {
    const { lines } = this.structure;
    const isNamespace = ({ kind, start, nameStart }: Declaration): boolean =>
      kind === "type" && NAMESPACE.test(lines.slice({ start, end: nameStart }));
    const parents = new Set(this.#parents.values());
    const opened = new Set<Declaration | undefined>([undefined]);
    const names = new Set<string>();
    for (const each of this.#named) {
      const parent = this.#parents.get(each);
      if (!opened.has(parent)) continue;
      if (parents.has(each) && isNamespace(each)) opened.add(each);
      else
        names.add(
          parent && each.name.startsWith(`${parent.name}.`) ? each.name.slice(parent.name.length + 1) : each.name,
        );
    }
    return [...names];
  }
}
