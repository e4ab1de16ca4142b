// Gives the structure of a file in any language.
import { structureOfCode } from "./code-structure.ts";
import { structureOfData } from "./data/data-structure.ts";
import { isData, type Language } from "./languages.ts";
import { structureOfMarkdown } from "./markdown-structure.ts";
import type { Structure } from "./structure.ts";

export interface Source {
  language: Language;
  text: string;
}

/**
 * The last file's structure is cached, because an outline is usually followed by a read or an edit of one of its
 * symbols.
 */
let last: { language: Language; structure: Structure } | undefined;

async function parseStructure({ language, text }: Source): Promise<Structure> {
  if (language === "Markdown") return structureOfMarkdown(text);
  return isData(language) ? structureOfData(language, text) : structureOfCode(language, text);
}

export async function structureOf({ language, text }: Source): Promise<Structure> {
  if (last?.language !== language || last.structure.lines.text !== text) {
    last = { language, structure: await parseStructure({ language, text }) };
  }
  return last.structure;
}
