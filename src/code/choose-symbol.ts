// Which declaration a symbol means.
import { ToolError } from "../errors.ts";
import { clip } from "../text/characters.ts";
import type { LineRange } from "../text/ranges.ts";
import { listed, nearNames, quoted } from "../text/wording.ts";
import { type Declaration, dotted, type Structure, without } from "./structure.ts";

export interface FoundSymbol extends LineRange {
  /** What to know before replacing these lines. */
  notes: string[];
}

const MOST_CHOICES = 12;

/** A whole name wins over the ends of longer ones, and a class over its constructor. */
function candidatesFor(name: string, declarations: Declaration[]): Declaration[] {
  const distinct = (found: Declaration[]): Declaration[] =>
    found.filter((each, index) => each.from !== found[index - 1]?.from);
  const exact = declarations.filter((each) => each.name === name);
  if (exact.length > 0) return distinct(exact);
  const ending = declarations.filter((each) => each.name.endsWith(`.${name}`));
  const names = new Set(ending.map((each) => each.name));
  return distinct(ending.filter((each) => !names.has(each.name.slice(0, -name.length - 1))));
}

/** A definition wins over its one prototype, a type over its `impl` blocks, and anything over a field. */
function preferred(candidates: Declaration[]): Declaration | undefined {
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
function spelling(declaration: Declaration, declarations: Declaration[]): string {
  const namesakes = candidatesFor(declaration.name, declarations);
  const place = namesakes.findIndex(({ from }) => from === declaration.from) + 1;
  return namesakes.length > 1 ? `${declaration.name}#${place}` : declaration.name;
}

function ambiguous(symbol: string, candidates: Declaration[], { lines, declarations }: Structure): ToolError {
  const shown = candidates.slice(0, MOST_CHOICES);
  const symbols = shown.map((each) => spelling(each, declarations));
  const choices = shown.map(({ from, nameAt }, index) => {
    const line = clip(lines.slice(lines.around(nameAt)).trim(), 100);
    return `\n${quoted(symbols[index] ?? "")} at line ${lines.numberAt(from)}: ${line}`;
  });
  const more = candidates.length > shown.length ? `\nFor a later one, pass ${quoted(`${symbol}#N`)}.` : "";
  const message = `${quoted(symbol)} names ${candidates.length} declarations. Pass one of these as symbol:${choices.join("")}${more}`;
  const starts = candidates.slice(0, 1000).map(({ from }) => lines.numberAt(from));
  return new ToolError("ambiguous_match", message, { lines: starts, symbols });
}

function absent(symbol: string, name: string, { declarations, errorLine }: Structure): ToolError {
  const ownName = (full: string): string => full.slice(full.lastIndexOf(".") + 1);
  const names = [...new Set(declarations.map((each) => each.name).filter(Boolean))];
  const wanted = ownName(name).toLowerCase();
  const near = nearNames(wanted, names.map(ownName), 5).flatMap((own) => names.filter((full) => ownName(full) === own));
  const containing = names.filter((full) => wanted.length > 2 && ownName(full).toLowerCase().includes(wanted));
  const suggestions = [...new Set([...nearNames(name, near), ...near, ...containing])].slice(0, 5);
  const guess = suggestions.length > 0 ? ` Did you mean ${suggestions.map(quoted).join(" or ")}?` : "";
  const broken = errorLine ? ` Line ${errorLine} does not parse, which may hide it.` : "";
  const message = `No declaration is named ${quoted(symbol)}.${guess}${broken} read_file with mode "outline" lists them.`;
  return new ToolError("no_match", message, { suggestions });
}

function linesOf(declaration: Declaration, { lines, comments }: Structure): FoundSymbol {
  const { from, to, unsure } = declaration;
  const [start, end] = [lines.numberAt(from), lines.numberAt(to - 1)];
  const beside = [
    { line: start, from: lines.span(start).from, to: from },
    { line: end, from: to, to: lines.span(end).to },
  ].filter((span) => without(span, comments).some((code) => /[^\s;,]/.test(lines.slice(code))));
  const notes = [...new Set(beside.map(({ line }) => line))].map(
    (line) => `Line ${line} holds other code too, and replace_symbol replaces whole lines.`,
  );
  if (unsure) notes.push(`The declaration does not parse to its end, so it may not stop at line ${end}.`);
  return { start, end, notes };
}

/** People also write `## Heading`, `run()` and Go's `(*List).Len`. */
function asDeclared(symbol: string, declarations: Declaration[]): string {
  const name = dotted(symbol.trim());
  if (name && candidatesFor(name, declarations).length > 0) return name;
  return name.replace(/^#+ |\(\)$/g, "").replace(/^\(\*?(\w+)\)\./, "$1.");
}

/** `symbol` is a name, or the end of a dotted one. `#2` after it picks the second of several. */
export function chooseSymbol(structure: Structure, symbol: string): FoundSymbol {
  const { declarations } = structure;
  const written = asDeclared(symbol, declarations);
  const [, stem = written, place] = /^(.+)#(\d+)$/.exec(written) ?? [];
  const whole = written ? candidatesFor(written, declarations) : [];
  const candidates = whole.length > 0 || !place ? whole : candidatesFor(stem, declarations);
  if (candidates.length === 0) throw absent(symbol, stem, structure);
  const chosen = candidates === whole ? preferred(candidates) : candidates[Number(place) - 1];
  if (!chosen && candidates === whole) throw ambiguous(symbol, candidates, structure);
  if (!chosen) {
    const message = `There is no ${quoted(symbol)}: the number after ${quoted(stem)} goes from 1 to ${candidates.length}.`;
    throw new ToolError("no_match", message, { suggestions: [stem] });
  }
  const found = linesOf(chosen, structure);
  const others = whole.filter((each) => each !== chosen);
  if (others.length > 0) {
    const spelled = others.slice(0, 5).map((each) => {
      return `${quoted(spelling(each, declarations))} at line ${structure.lines.numberAt(each.from)}`;
    });
    found.notes.push(`Also of this name: ${listed(spelled)}${others.length > 5 ? " and more" : ""}.`);
  }
  return found;
}
