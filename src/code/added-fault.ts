// Tells the syntax errors that a change adds from those that were there.
import { countCharacters } from "../text/characters.ts";
import { type Difference, differenceBetween, type Fault } from "./fault.ts";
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
  return isCode(language) ? (await import("./code-faults.ts")).codeChecker(name, language, mostMs) : () => [];
}

interface Placed extends Fault {
  /** Ways to know a fault again after a change: by its line's text, or by how far that is from either end. */
  keys: { text: string; fromTop: number; fromBottom: number };
}

function placed(faults: Fault[], lines: Lines): Placed[] {
  return faults.map((fault) => {
    const line = lines.numberAt(fault.from);
    const text = lines.slice(lines.span(line)).slice(0, 200).trim();
    return { ...fault, keys: { text, fromTop: line, fromBottom: lines.count - line } };
  });
}

/** Takes out of `faults` one for each of `older` that has the same key. Returns what is left of both. */
function unpaired(faults: Placed[], older: Placed[], key: keyof Placed["keys"]): [Placed[], Placed[]] {
  const waiting = Map.groupBy(older, ({ keys }) => keys[key]);
  return [faults.filter(({ keys }) => !waiting.get(keys[key])?.shift()), [...waiting.values()].flat()];
}

function addedAmong(faults: Fault[], older: Fault[], before: Lines, after: Lines, changed: Difference): Fault[] {
  const [first, last] = [after.around(changed.from).from, after.around(changed.to).to];
  const shift = changed.to - changed.oldTo;
  // Within a stretch that never parsed, any change can shuffle the parser's guesses.
  const wasBroken = ({ from }: Fault): boolean => {
    const then = from < first ? from : from > last ? from - shift : undefined;
    return then !== undefined && older.some((old) => old.from < then && then < old.to);
  };
  let left: [Placed[], Placed[]] = [placed(faults, after), placed(older, before)];
  for (const key of ["text", "fromTop", "fromBottom"] as const) left = unpaired(...left, key);
  return left[0].filter((fault) => !wasBroken(fault));
}

export async function addedFault(change: Change & { mostMs: number }): Promise<SyntaxFault | undefined> {
  const { before, after } = change;
  const faultsOf = await checkerFor(change, change.mostMs);
  const faults = faultsOf(after);
  // An empty file is no JSON, but it is not an error that excuses a later one either.
  const wasEmpty = before.trim() === "";
  if (faults.length === 0 || (wasEmpty && after.trim() === "")) return undefined;
  const lines = new Lines(after);
  const changed = differenceBetween(before, after);
  const added = addedAmong(faults, wasEmpty ? [] : faultsOf(before), new Lines(before), lines, changed);
  const lineOfChange = lines.around(changed.from).from;
  const fault = added.find(({ from }) => from >= lineOfChange) ?? added[0];
  if (!fault) return undefined;
  // The parser may give up on all of a class for one bad line in it. The change is then the place to look.
  const holdsChange = fault.from < lineOfChange && changed.from <= fault.to;
  const at = Math.max(0, Math.min(holdsChange ? changed.from : fault.from, after.replace(/\r?\n$/, "").length));
  const column = countCharacters(after.slice(lines.around(at).from, at)) + 1;
  const message = holdsChange ? `cannot parse the code from line ${lines.numberAt(fault.from)} on` : fault.message;
  return { line: lines.numberAt(at), column, message };
}
