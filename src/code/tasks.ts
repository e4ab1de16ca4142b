// Functions that run in a child process; see platform/child-pool.ts.
import { chooseSymbol, type FoundSymbol } from "./choose-symbol.ts";
import { structureOfCode } from "./code-structure.ts";
import { structureOfMarkdown } from "./headings.ts";
import type { Language } from "./languages.ts";
import { type Outline, outlineOf } from "./outline.ts";
import type { Structure } from "./structure.ts";

export { addedFault } from "./added-fault.ts";

export interface Source {
  language: Language;
  text: string;
}

/** An outline is mostly followed by a symbol of the same file, and a view by a replacement. */
let last: { language: Language; structure: Structure } | undefined;

async function structureOf({ language, text }: Source): Promise<Structure> {
  if (last?.language !== language || last.structure.lines.text !== text) {
    const structure = language === "Markdown" ? structureOfMarkdown(text) : await structureOfCode(language, text);
    last = { language, structure };
  }
  return last.structure;
}

export async function outline(source: Source): Promise<Outline> {
  return outlineOf(await structureOf(source));
}

export async function symbol(source: Source & { symbol: string }): Promise<FoundSymbol> {
  return chooseSymbol(await structureOf(source), source.symbol);
}
