// Chooses the declaration that a `symbol` argument means.
//
// 1. The candidates are the declarations whose full dotted name is the symbol. If there are none, they are those whose
//    name ends with it, and a class then hides its own constructor.
// 2. A symbol that ends in `#N` picks the Nth candidate, in file order. Titled calls come after all the others.
// 3. Otherwise, among several candidates, titled calls, fields and `impl` blocks are set aside, and a function's
//    definition wins over its one prototype.
// 4. Any other tie is an `ambiguous_match` error, and no candidate at all is `no_match`.
import { ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import { listed, nearNames, quoted } from "../text/wording.ts";
import {
  type Declaration,
  describeUnparsed,
  normalizeName,
  ownName,
  type Structure,
  withoutDecoration,
} from "./structure.ts";

export interface Choice {
  declaration: Declaration;
  /** Names the other declarations that the symbol could have meant. */
  notes: string[];
}

const MAX_CHOICES = 12;

function matching(name: string, declarations: Declaration[]): Declaration[] {
  const distinct = (found: Declaration[]): Declaration[] =>
    found.filter((each, index) => each.start !== found[index - 1]?.start);
  const exact = declarations.filter((each) => each.name === name);
  if (exact.length > 0) return distinct(exact);
  const ending = declarations.filter((each) => each.name.endsWith(`.${name}`));
  const names = new Set(ending.map((each) => each.name));
  return distinct(ending.filter((each) => !names.has(each.name.slice(0, -name.length - 1))));
}

function isTitled({ kind }: Declaration): boolean {
  return kind === "titled";
}

/** The declarations that a name could mean (rule 1). */
export function candidatesFor(name: string, declarations: Declaration[]): Declaration[] {
  return [
    ...matching(
      name,
      declarations.filter((each) => !isTitled(each)),
    ),
    ...matching(name, declarations.filter(isTitled)),
  ];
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
  const sameName = candidatesFor(declaration.name, declarations);
  const ordinal = sameName.findIndex(({ start }) => start === declaration.start) + 1;
  return sameName.length > 1 ? `${declaration.name}#${ordinal}` : declaration.name;
}

/** Like `uniqueSymbol`, but with no number where the name alone chooses this declaration. */
export function shortestSymbol(declaration: Declaration, declarations: Declaration[]): string {
  const wins = preferred(candidatesFor(declaration.name, declarations)) === declaration;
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

function unknownSymbolError(symbol: string, name: string, { declarations, unparsed }: Structure): ToolError {
  const names = [...new Set(declarations.map((each) => each.name).filter(Boolean))];
  const wanted = ownName(name).toLowerCase();
  const near = nearNames(wanted, names.map(ownName), 5).flatMap((own) => names.filter((full) => ownName(full) === own));
  const containing = names.filter((full) => wanted.length > 2 && ownName(full).toLowerCase().includes(wanted));
  // A TOML file can have `[a.b]` with no `[a]`.
  const inside = names.filter((full) => full.startsWith(`${name}.`) && !full.includes(".", name.length + 1));
  const suggestions = [...new Set([...nearNames(name, near), ...near, ...containing, ...inside])].slice(0, 5);
  const guess = suggestions.length > 0 ? ` Did you mean ${suggestions.map(quoted).join(" or ")}?` : "";
  const broken = unparsed ? ` ${describeUnparsed(unparsed)}, which may hide it.` : "";
  const message = `No declaration is named ${quoted(symbol)}.${guess}${broken} read_file with mode "outline" lists them.`;
  return new ToolError("no_match", message, { suggestions });
}

/** Strips decoration such as `()` or `## ` from a symbol, unless a declaration has that very name. */
function normalizeSymbol(symbol: string, declarations: Declaration[]): string {
  const name = normalizeName(symbol.trim());
  const forms = [name, withoutDecoration(name)].filter(Boolean);
  const isOrdinary = (form: string): boolean => !candidatesFor(form, declarations).every(isTitled);
  return (
    forms.find(isOrdinary) ??
    forms.find((form) => candidatesFor(form, declarations).length > 0) ??
    withoutDecoration(name)
  );
}

/** `symbol` is a dotted name or its last parts, and may end in `#N`. */
export function chooseSymbol(structure: Structure, symbol: string): Choice {
  const { declarations } = structure;
  const normalized = normalizeSymbol(symbol, declarations);
  const [, stem = normalized, ordinal] = /^(.+)#(\d+)$/.exec(normalized) ?? [];
  const whole = normalized ? candidatesFor(normalized, declarations) : [];
  const candidates = whole.length > 0 || !ordinal ? whole : candidatesFor(stem, declarations);
  if (candidates.length === 0) throw unknownSymbolError(symbol, stem, structure);
  const chosen = candidates === whole ? preferred(candidates) : candidates[Number(ordinal) - 1];
  if (!chosen && candidates === whole) throw ambiguousSymbolError(symbol, contenders(candidates), structure);
  if (!chosen) {
    const message = `There is no ${quoted(symbol)}: the number after ${quoted(stem)} goes from 1 to ${candidates.length}.`;
    throw new ToolError("no_match", message, { suggestions: [stem] });
  }
  const found: Choice = { declaration: chosen, notes: [] };
  const others = whole.filter((each) => each !== chosen);
  if (others.length > 0) {
    const labels = others.slice(0, 5).map((each) => {
      return `${quoted(uniqueSymbol(each, declarations))} at line ${structure.lines.lineAt(each.start)}`;
    });
    found.notes.push(`Also of this name: ${listed(labels)}${others.length > 5 ? " and more" : ""}.`);
  }
  return found;
}
