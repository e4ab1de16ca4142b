// Tells the syntax errors that a change adds from those that were there.
import { countCharacters } from "../text/characters.ts";
import { differenceBetween, type Fault } from "./fault.ts";
import { isCode, isJson, languageOf } from "./languages.ts";
import { Lines } from "./lines.ts";

export interface Change {
  name: string;
  /** Empty for a new file. */
  before: string;
  after: string;
}

export interface SyntaxFault {
  line: number;
  column: number;
  message: string;
}

type FindFaults = (text: string) => Fault[];

async function checkerFor({ name, before, after }: Change, mostMs: number): Promise<FindFaults> {
  if (isJson(name)) {
    const { isRelaxedJson, jsonFaults } = await import("./json-faults.ts");
    return (text) => (jsonFaults(text, false).length > 0 ? jsonFaults(text, isRelaxedJson(name, before)) : []);
  }
  const language = languageOf(name, after);
  if (!isCode(language)) return () => [];
  const [{ parserFor }, { codeFaults }] = await Promise.all([import("./parser.ts"), import("./code-faults.ts")]);
  const parser = await parserFor(language);
  const deadline = performance.now() + mostMs;
  return (text) => codeFaults(name, parser, text, deadline);
}

export async function addedFault(change: Change & { mostMs: number }): Promise<SyntaxFault | undefined> {
  const { before, after } = change;
  const faultsOf = await checkerFor(change, change.mostMs);
  const faults = faultsOf(after);
  if (faults.length === 0) return undefined;
  const [older, lines] = [new Lines(before), new Lines(after)];
  const known = new Set(faultsOf(before).map(({ from }) => older.slice(older.around(from)).trim()));
  const fault = faults.find(({ from }) => !known.has(lines.slice(lines.around(from)).trim()));
  if (!fault) return undefined;
  const changed = differenceBetween(before, after).from;
  const at = fault.from < changed && changed < fault.to ? changed : fault.from;
  const column = countCharacters(after.slice(lines.around(at).from, at)) + 1;
  return { line: lines.numberAt(at), column, message: fault.message };
}
