// What the layers above can ask about code and data. Each query is parsed in a child process (see `tasks.ts`), where a
// long parse blocks no other call and a timeout can stop it.

import pLimit from "p-limit";
import { replacementLimiter } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import type { TaskOptions } from "../platform/child-pool.ts";
import type { TaskInput, TaskName, TaskOutput } from "../tasks.ts";
import type { Span } from "../text/line-map.ts";
import { quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { isData, languageOf, type NamedSource, requireLanguage } from "./languages.ts";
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

/** Runs a task on one file, whose language must have a grammar. */
async function onFile<Name extends TaskName>(
  task: Name,
  { name, text }: NamedSource,
  query: Omit<TaskInput<Name>, "language" | "text">,
  caller: Caller,
): Promise<TaskOutput<Name>> {
  const input = { ...query, language: requireLanguage(name, text), text } as TaskInput<Name>;
  return runTask(caller, task, input, { doing: `Parsing ${name}` });
}

/** Runs a task on batches of the sources, and returns one result for each source, in order. */
export async function inBatches<Source extends NamedSource, Result>(
  sources: Source[],
  { signal }: { signal: AbortSignal },
  run: (batch: Source[], options: TaskOptions) => Promise<Result[]>,
): Promise<Result[]> {
  const batches: Source[][] = [];
  const total = sources.reduce((sum, { text }) => sum + text.length, 0);
  const batchLength = Math.min(MAX_BATCH_LENGTH, Math.max(MIN_BATCH_LENGTH, total / BATCHES_WANTED));
  let length = batchLength;
  for (const source of sources) {
    if (length >= batchLength) {
      batches.push([]);
      length = 0;
    }
    batches.at(-1)?.push(source);
    length += source.text.length;
  }
  try {
    const results = await pLimit(BATCHES_AT_ONCE).map(batches, (batch) => {
      const others = batch.length > 1 ? " and other files" : "";
      return run(batch, { signal, doing: `Parsing ${batch.at(-1)?.name}${others}` });
    });
    return results.flat();
  } catch (error) {
    // A search that runs out of time stops its tasks, which would only say that they were cancelled.
    throw signal.reason instanceof ToolError ? signal.reason : error;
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
  caller: Caller,
): Promise<(string | null)[][]> {
  return inBatches(sources, caller, (sources, options) => runTask(caller, "code/symbolsAt", { sources }, options));
}

export function findTopLevelNames(sources: NamedSource[], caller: Caller): Promise<string[][]> {
  return inBatches(sources, caller, (sources, options) => runTask(caller, "code/topLevelNames", { sources }, options));
}

/** Finds a symbol's definitions and uses. `symbol` is a dotted name, or its last parts. */
export function findOccurrences(sources: NamedSource[], symbol: string, caller: Caller): Promise<Occurrences[]> {
  return inBatches(sources, caller, (sources, options) =>
    runTask(caller, "code/occurrences", { sources, symbol }, options),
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
