// `replace_symbol` in a data file: which key is meant, whether it is to be added, and how a batch's edits go together.
import { textDifferences } from "../../edit/line-diff.ts";
import type { Replacement } from "../../edit/replacement.ts";
import { ToolError } from "../../errors.ts";
import type { Span } from "../../text/line-map.ts";
import { quoted } from "../../text/wording.ts";
import { addKey } from "../data/add-key.ts";
import { applied, checkKeyChanges } from "../data/check-keys.ts";
import { structureOfData } from "../data/data-structure.ts";
import type { Key } from "../data/format.ts";
import { locateMissingKey } from "../data/missing-key.ts";
import { type KeyEdit, replaceKey } from "../data/replace-key.ts";
import type { DataLanguage } from "../languages.ts";
import { wholeWords } from "../names.ts";
import { withReplacements } from "../parse/source-lines.ts";
import type { Declaration, Structure } from "../structure/structure.ts";
import { type Choice, chooseSymbol } from "./choose-symbol.ts";
import { spanOfSymbol } from "./locate-symbol.ts";
import type { NewSymbolText } from "./replace-symbol.ts";

export interface BatchedEdit extends NewSymbolText {
  /** Its place in `edits`. */
  index: number;
}

export interface KeyBatch {
  /** The keys that the batch removes. */
  removed: Span[];
  /** If it adds keys, all that its edits by key change. Their own replacements are then not used. */
  merged?: Replacement[];
  notes: string[];
}

function unlessRefused(error: unknown): [] {
  if (error instanceof ToolError) return [];
  throw error;
}

/** Says what the aliases of the anchors around a span get too. */
function aliasNotes({ start, end }: Span, { lines, declarations }: Structure): string[] {
  return declarations
    .flatMap((each) => (each.start <= start && end <= each.end && each.key?.anchor) || [])
    .filter((anchor) => wholeWords(lines.text, anchor).some((word) => lines.text[word.start - 1] === "*"))
    .map((anchor) => `Each alias *${anchor} gets this change too.`);
}

/** Says what else an edit by key reaches, or stops short of. */
export function keyNotes(declaration: Declaration, structure: Structure, language: DataLanguage): string[] {
  const { start, end, name } = declaration;
  const { lines, declarations } = structure;
  const notes = aliasNotes(declaration, structure);
  const apart =
    language === "TOML" &&
    declarations.find((each) => each.name.startsWith(`${name}.`) && (each.start < start || each.start >= end));
  if (apart)
    notes.push(`${quoted(apart.name)} at line ${lines.lineAt(apart.start)} is a table of its own, and was kept.`);
  return notes;
}

export function keyEditOf(declaration: Declaration, structure: Structure, request: NewSymbolText): KeyEdit {
  const { start } = spanOfSymbol(declaration, structure, request);
  return { key: declaration.key as Key, path: declaration.name, start, newText: request.newText };
}

function canAdd(language: DataLanguage, structure: Structure, symbol: string): boolean {
  try {
    return locateMissingKey(language, structure, symbol).hasParent;
  } catch (error) {
    unlessRefused(error);
    return false;
  }
}

/** Returns undefined for a key that is missing and is to be added. */
export function chooseKey(language: DataLanguage, structure: Structure, request: NewSymbolText): Choice | undefined {
  const { symbol, create, newText } = request;
  try {
    return chooseSymbol(structure, symbol, true);
  } catch (error) {
    if (!(error instanceof ToolError) || error.code !== "no_match" || newText.trim() === "") throw error;
    if (create) return undefined;
    if (!canAdd(language, structure, symbol)) throw error;
    throw new ToolError("no_match", `${error.message} replace_symbol with create: true adds it.`, error.details);
  }
}

export async function createKey(
  language: DataLanguage,
  structure: Structure,
  { symbol, newText }: NewSymbolText,
): Promise<{ replacements: Replacement[]; notes: string[] }> {
  const missing = locateMissingKey(language, structure, symbol);
  const { key } = missing.parent;
  const replacements = await addKey(language, structure, missing, newText);
  return { replacements, notes: key ? aliasNotes(key, structure) : [] };
}

/** Adds keys in turn to `edited`, which the batch's other edits have left, so that all agree on the commas. */
async function withAddedKeys(
  language: DataLanguage,
  original: string,
  edited: string,
  additions: BatchedEdit[],
): Promise<Omit<KeyBatch, "removed">> {
  let text = edited;
  const notes = new Set<string>();
  for (const addition of additions) {
    try {
      const added = await createKey(language, await structureOfData(language, text, () => false), addition);
      text = withReplacements(text, added.replacements);
      for (const note of added.notes) notes.add(note);
    } catch (error) {
      const { index } = addition;
      throw error instanceof ToolError ? error.within(`edits[${index}]`, { edit_index: index }) : error;
    }
  }
  const differences = await textDifferences(original, text, async () => {});
  const merged = differences.map(({ oldStart, oldEnd, newStart, newEnd }) => ({
    start: oldStart,
    end: oldEnd,
    text: text.slice(newStart, newEnd),
    editIndex: additions[0]?.index,
  }));
  return { merged, notes: [...notes] };
}

/**
 * Checks several edits by key together, since one may need another. It passes over one that names no key or has unclear
 * text, which its own edit reports.
 */
export async function checkBatchOfKeys(
  language: DataLanguage,
  structure: Structure,
  requests: BatchedEdit[],
): Promise<KeyBatch> {
  const additions: BatchedEdit[] = [];
  const edits = requests.flatMap((request) => {
    try {
      const declaration = chooseKey(language, structure, request)?.declaration;
      if (!declaration) additions.push(request);
      return !declaration || declaration.isEndUncertain ? [] : keyEditOf(declaration, structure, request);
    } catch (error) {
      return unlessRefused(error);
    }
  });
  const removed = edits
    .filter(({ newText }) => newText.trim() === "")
    .map(({ key: { start, end } }) => ({ start, end }));
  const planned = edits.map((edit) => replaceKey(language, structure, edit, removed).catch(unlessRefused));
  const changes = (await Promise.all(planned)).flat();
  await checkKeyChanges(language, structure, changes);
  const { text } = structure.lines;
  const replacements = changes.flatMap((change) => change.replacements);
  // Edits that overlap are refused later.
  const edited = additions.length > 0 && applied(text, replacements);
  return { removed, ...(edited ? await withAddedKeys(language, text, edited.text, additions) : { notes: [] }) };
}
