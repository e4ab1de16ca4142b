// What the layers above can ask about code and data. Each query is parsed in a child process (see `tasks.ts`), where a
// long parse blocks no other call and a timeout can stop it.

import pLimit from "p-limit";
import { replacementLimiter } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import type { TaskOptions } from "../platform/child-pool.ts";
import type { TaskInput, TaskName, TaskOutput } from "../tasks.ts";
import type { Span } from "../text/line-map.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { isData, languageOf, type NamedSource, requireLanguage } from "./languages.ts";
import { ownName, wholeWords } from "./names.ts";
import { MAX_PARSE_MEMORY } from "./parse/memory.ts";
import { checkSyntaxPattern, type SyntaxMatches } from "./rewrite/pattern.ts";
import type { Outline } from "./structure/outline.ts";
import type { FileMatches } from "./symbols/identifiers.ts";
import type { FoundSymbol, SymbolQuery } from "./symbols/locate-symbol.ts";
import type { DeclarationQuery, FoundDefinition, Occurrences } from "./symbols/occurrences.ts";
import type { NewSymbolText, SymbolEdit, SymbolEditRequest } from "./symbols/replace-symbol.ts";

/** A call, or a part of one that has its own signal. */
type Caller = Pick<Call, "workspace" | "signal">;

/** How much text one task takes: enough to repay the message, and little enough to parse well within the time limit. */
const MIN_BATCH_LENGTH = 64 * 1024;
const MAX_BATCH_LENGTH = 512 * 1024;
/** Several batches for each child keep both busy to the end. */
const BATCHES_WANTED = 8;
/** This leaves the pool's other children to other calls. */
const BATCHES_AT_ONCE = 2;

type ParseOptions = Omit<TaskOptions, "signal">;

/** Runs a task within the limit on memory, and `ifTooLarge` in its place if it passes that. */
async function withinMemory<Result>(
  what: string,
  run: (options: ParseOptions) => Promise<Result>,
  ifTooLarge: (reason: string) => Result,
): Promise<Result> {
  const doing = `Parsing ${what}`;
  try {
    return await run({ doing, maxMemory: MAX_PARSE_MEMORY });
  } catch (error) {
    // The pool's errors start with what was being done, unlike those of the task.
    if (!(error instanceof ToolError && error.code === "too_large" && error.message.startsWith(doing))) throw error;
    return ifTooLarge(`${doing} needs over ${sizeInWords(MAX_PARSE_MEMORY)} of memory`);
  }
}

function refusing(nextStep: string): (reason: string) => never {
  return (reason) => {
    throw new ToolError("too_large", `${reason}. ${nextStep}`, { limit: MAX_PARSE_MEMORY });
  };
}

/** Runs a task on one file, whose language must have a grammar. */
async function onFile<Name extends TaskName>(
  task: Name,
  { name, text }: NamedSource,
  query: Omit<TaskInput<Name>, "language" | "text">,
  caller: Caller,
): Promise<TaskOutput<Name>> {
  const input = { ...query, language: requireLanguage(name, text), text } as TaskInput<Name>;
  return withinMemory(name, (options) => runTask(caller, task, input, options), refusing("Use grep and line ranges."));
}

/** A large file has a batch to itself, so that no other shares its fate. */
function batchesOfSources<Source extends NamedSource>(sources: Source[]): Source[][] {
  const batches: Source[][] = [];
  const total = sources.reduce((sum, { text }) => sum + text.length, 0);
  const batchLength = Math.min(MAX_BATCH_LENGTH, Math.max(MIN_BATCH_LENGTH, total / BATCHES_WANTED));
  let length = batchLength;
  for (const source of sources) {
    if (length >= batchLength || source.text.length > MAX_BATCH_LENGTH) {
      batches.push([]);
      length = 0;
    }
    batches.at(-1)?.push(source);
    length += source.text.length;
  }
  return batches;
}

/** Runs a task on batches of the sources, and returns one result for each source, in order. */
export async function inBatches<Source extends NamedSource, Result>(
  sources: Source[],
  { signal }: { signal: AbortSignal },
  run: (batch: Source[], options: TaskOptions) => Promise<Result[]>,
  ifTooLarge: (reason: string, source: Source) => Result = refusing("Leave it out with path or glob."),
): Promise<Result[]> {
  const runBatch = (batch: Source[]): Promise<Result[]> =>
    withinMemory(
      `${batch.at(-1)?.name}${batch.length > 1 ? " and other files" : ""}`,
      (options) => run(batch, { ...options, signal }),
      (reason) => batch.map((source) => ifTooLarge(reason, source)),
    );
  // Two large trees at once would take twice the memory.
  const limit = pLimit(sources.some(({ text }) => text.length > 2 * MIB) ? 1 : BATCHES_AT_ONCE);
  try {
    return (await limit.map(batchesOfSources(sources), runBatch)).flat();
  } catch (error) {
    // A search that runs out of time stops its tasks, which would only say that they were cancelled.
    throw signal.reason instanceof ToolError ? signal.reason : error;
  } finally {
    limit.clearQueue();
  }
}

export function findOutline(source: NamedSource, caller: Caller): Promise<Outline> {
  return onFile("code/outline", source, {}, caller);
}

/** Finds the lines of one declaration. */
export function locateSymbol(source: NamedSource, query: SymbolQuery, caller: Caller): Promise<FoundSymbol> {
  return onFile("code/symbol", source, query, caller);
}

/** Finds the index at which a declaration has its own name. */
export function findDeclaredName(source: NamedSource, symbol: string, caller: Caller): Promise<number> {
  return onFile("code/declaredName", source, { symbol }, caller);
}

/** Works out what to change so that `newText` takes a declaration's place. */
export function planSymbolEdit(
  source: NamedSource,
  edit: Omit<SymbolEditRequest, "language">,
  caller: Caller,
): Promise<SymbolEdit> {
  return onFile("code/symbolEdit", source, edit, caller);
}

/** Checks a batch of edits of a data file as one, and returns the keys that it removes. */
export async function checkKeyEdits(
  source: NamedSource,
  edits: NewSymbolText[],
  caller: Caller,
): Promise<Span[] | undefined> {
  return isData(languageOf(source.name)) ? onFile("code/batchOfKeys", source, { edits }, caller) : undefined;
}

/** What other files can depend on. Undefined if that may be all of the file. */
export async function findPublicText(
  source: NamedSource,
  withComments: boolean,
  caller: Caller,
): Promise<string | undefined> {
  return languageOf(source.name, source.text) && onFile("code/publicText", source, { withComments }, caller);
}

/** For each of a source's `indices`, the symbol of the innermost declaration around it. */
export function findEnclosingSymbols(
  sources: (NamedSource & { indices: number[] })[],
  caller: Caller & { notes?: string[] },
): Promise<(string | null)[][]> {
  return inBatches(
    sources,
    caller,
    (sources, options) => runTask(caller, "code/symbolsAt", { sources }, options),
    (reason, { indices }) => {
      caller.notes?.push(`${reason}, so its lines have no symbol.`);
      return indices.map(() => null);
    },
  );
}

export function findTopLevelNames(sources: NamedSource[], caller: Caller): Promise<string[][]> {
  return inBatches(sources, caller, (sources, options) => runTask(caller, "code/topLevelNames", { sources }, options));
}

/** Finds a symbol's definitions and uses. `symbol` is a dotted name, or its last parts. */
export function findOccurrences(sources: NamedSource[], symbol: string, caller: Caller): Promise<Occurrences[]> {
  return inBatches(
    sources,
    caller,
    (sources, options) => runTask(caller, "code/occurrences", { sources, symbol }, options),
    (_, { text }) => {
      const uses = wholeWords(text, ownName(symbol)).map(({ start }) => ({ index: start, symbol: null }));
      return { definitions: [], namesakes: [], uses, hasNoGrammar: true };
    },
  );
}

/** What `read_file` takes a symbol to mean in each source: also a titled call, a key or a heading. */
export function findDeclarations(
  sources: NamedSource[],
  query: DeclarationQuery,
  caller: Caller,
): Promise<FoundDefinition[][]> {
  return inBatches(sources, caller, (sources, options) =>
    runTask(caller, "code/declarationsNamed", { sources, ...query }, options),
  );
}

/** Finds where a name stands in code, and not in a comment or a string's text. */
export async function findIdentifiers(
  sources: NamedSource[],
  identifier: string,
  caller: Caller,
): Promise<FileMatches[]> {
  if (!/^\S+$/.test(identifier) || !/[\p{L}_$]/u.test(identifier)) {
    const message = `${quoted(identifier)} is not an identifier. Pass one name, or use another kind of match.`;
    throw new ToolError("invalid_arguments", message);
  }
  return inBatches(sources, caller, (sources, options) =>
    runTask(caller, "code/findIdentifiers", { sources, identifier }, options),
  );
}

/**
 * Finds the outermost matches of an ast-grep pattern, each with its replacement. The pattern is refused only if it is
 * valid in none of the sources' languages.
 */
export async function findSyntax(
  sources: NamedSource[],
  pattern: string,
  replacement: string,
  caller: Caller,
): Promise<SyntaxMatches[]> {
  checkSyntaxPattern(pattern, replacement);
  const limit = replacementLimiter();
  const results = await inBatches(sources, caller, async (batch, options) => {
    const found = await runTask(
      caller,
      "code/findSyntax",
      { sources: batch, pattern: pattern.trim(), replacement },
      options,
    );
    for (const { matches } of found) matches.forEach(limit);
    return found;
  });
  const reasons = new Set(results.filter((each) => !each.hasNoGrammar).map((each) => each.patternError));
  if (reasons.size === 0 || reasons.has(undefined)) return results;
  const message = `The pattern is not valid code (${[...reasons].join("; ")}). Write it as code, with $A for one node and $$$REST for several.`;
  throw new ToolError("invalid_arguments", message);
}
