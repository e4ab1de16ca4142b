// The entry points for outlines and symbols. Both run in a child process, where a long parse blocks no other call and a
// timeout can stop it.
import { runInChild, type TaskOptions } from "../platform/child-pool.ts";
import type { Span } from "../text/line-map.ts";
import type { Call } from "../workspace/call.ts";
import { isData, languageOf, requireLanguage } from "./languages.ts";
import type { Outline } from "./outline.ts";
import type { NewSymbolText, SymbolEdit, SymbolEditRequest } from "./replace-symbol.ts";
import type { FoundSymbol, SymbolQuery } from "./symbol-lines.ts";

function taskOptions(name: string, { signal }: Call): TaskOptions {
  return { signal, doing: `Parsing ${name}` };
}

/** Finds the lines of one declaration. `text` must have no BOM. */
export async function findSymbol(name: string, text: string, query: SymbolQuery, call: Call): Promise<FoundSymbol> {
  return runInChild("code/symbol", { language: requireLanguage(name, text), text, ...query }, taskOptions(name, call));
}

/** Finds the index at which a declaration has its own name. */
export async function findDeclaredName(name: string, text: string, symbol: string, call: Call): Promise<number> {
  return runInChild(
    "code/declaredName",
    { language: requireLanguage(name, text), text, symbol },
    taskOptions(name, call),
  );
}

/** Works out what to change so that `newText` takes a declaration's place. */
export async function planSymbolEdit(
  name: string,
  text: string,
  edit: Omit<SymbolEditRequest, "language">,
  call: Call,
): Promise<SymbolEdit> {
  const source = { language: requireLanguage(name, text), text };
  return runInChild("code/symbolEdit", { ...source, ...edit }, taskOptions(name, call));
}

/** Checks a batch of edits of a data file as one, and returns the keys that it removes. */
export async function checkKeyEdits(
  name: string,
  text: string,
  edits: NewSymbolText[],
  call: Call,
): Promise<Span[] | undefined> {
  const language = languageOf(name, text);
  if (!language || !isData(language)) return undefined;
  return runInChild("code/batchOfKeys", { language, text, edits }, taskOptions(name, call));
}

export async function findOutline(name: string, text: string, call: Call): Promise<Outline> {
  return runInChild("code/outline", { language: requireLanguage(name, text), text }, taskOptions(name, call));
}
