// What the layers above can ask about code and data. Each query is parsed in a child process (see `tasks.ts`), where a
// long parse blocks no other call and a timeout can stop it.

import pLimit from "p-limit";
import { replacementLimiter } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import { MIB } from "../limits.ts";
import type { TaskInput, TaskName, TaskOutput } from "../tasks.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { isData, languageOf, type NamedSource, requireLanguage } from "./languages.ts";
import { wordsAsUses } from "./names.ts";
import { MAX_PARSE_MEMORY } from "./parse/memory.ts";
import { ParseTimeout } from "./parse/source-lines.ts";
import type { SyntaxMatches } from "./rewrite/pattern.ts";
import type { Outline } from "./structure/outline.ts";
import type { Enclosing } from "./symbols/choose-symbol.ts";
import type { BatchedEdit, KeyBatch } from "./symbols/key-edits.ts";
import type { FoundSymbol, SymbolQuery } from "./symbols/locate-symbol.ts";
import type { DeclarationQuery, FileMatches, FoundDefinition, Occurrences } from "./symbols/occurrences.ts";
import type { SymbolEdit, SymbolEditRequest } from "./symbols/replace-symbol.ts";
import type { SyntaxErrorReport } from "./syntax/added-error.ts";

/** A call, or a part of one that has its own signal. */
type CallScope = Pick<Call, "workspace" | "signal">;

/** How much text one task takes: enough to repay the message, and little enough to parse well within the time limit. */
const MIN_BATCH_LENGTH = 64 * 1024;
const MAX_BATCH_LENGTH = 512 * 1024;
/** Several batches for each child keep both busy to the end. */
const BATCHES_WANTED = 8;
/** This leaves the pool's other children to other calls. */
const BATCHES_AT_ONCE = 2;

/** A syntax check within both limits runs in the server, so that an ordinary edit does not wait for a child process. */
const MAX_INLINE_LENGTH = 64 * 1024;
const MAX_INLINE_MS = 25;
/** The change waits for its check, so the check gets less time than other work in a child. */
const SYNTAX_CHECK_MS = 10_000;

/** Runs a task within the limit on memory. If it passes that, `ifTooLarge` answers in its place. */
async function parseInChild<Name extends TaskName>(
  what: string,
  task: Name,
  input: object,
  asker: CallScope,
  ifTooLarge: (reason: string) => TaskOutput<Name>,
): Promise<TaskOutput<Name>> {
  const doing = `Parsing ${what}`;
  try {
    return await runTask(asker, task, input as TaskInput<Name>, { doing, maxMemory: MAX_PARSE_MEMORY });
  } catch (error) {
    // A search that runs out of time stops its tasks, which would only say that they were cancelled.
    if (asker.signal.reason instanceof ToolError) throw asker.signal.reason;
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
  asker: CallScope,
): Promise<TaskOutput<Name>> {
  const input = { ...query, language: requireLanguage(name, text), text };
  return parseInChild(name, task, input, asker, refusing("Use grep and line ranges."));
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

type AnswerOf<Name> = TaskOutput<Name> extends (infer Answer)[] ? Answer : never;

interface BatchHooks<Source, Answer> {
  /** Answers for a file that needs too much memory. By default the whole query is refused. */
  ifTooLarge?(reason: string, source: Source): Answer;
  /** Sees each answer as it comes, and may throw to stop the rest. */
  onAnswer?(answer: Answer): void;
}

/** Runs a task on batches of the sources, and returns one answer for each source, in order. */
async function onFiles<Name extends TaskName, Source extends NamedSource>(
  task: Name,
  sources: Source[],
  query: Omit<TaskInput<Name>, "sources">,
  asker: CallScope,
  { ifTooLarge = refusing("Leave it out with path or glob."), onAnswer }: BatchHooks<Source, AnswerOf<Name>> = {},
): Promise<AnswerOf<Name>[]> {
  const answerBatch = async (batch: Source[]): Promise<AnswerOf<Name>[]> => {
    const what = `${batch.at(-1)?.name}${batch.length > 1 ? " and other files" : ""}`;
    const instead = (reason: string) => batch.map((source) => ifTooLarge(reason, source)) as TaskOutput<Name>;
    const answers = (await parseInChild(what, task, { ...query, sources: batch }, asker, instead)) as AnswerOf<Name>[];
    for (const answer of answers) onAnswer?.(answer);
    return answers;
  };
  // Two large trees at once would take twice the memory.
  const limit = pLimit(sources.some(({ text }) => text.length > 2 * MIB) ? 1 : BATCHES_AT_ONCE);
  return (await limit.map(batchesOfSources(sources), answerBatch).finally(limit.clearQueue)).flat();
}

export function findOutline(source: NamedSource, asker: CallScope): Promise<Outline> {
  return onFile("code/outline", source, {}, asker);
}

/** Finds the lines of one declaration. */
export function locateSymbol(source: NamedSource, query: SymbolQuery, asker: CallScope): Promise<FoundSymbol> {
  return onFile("code/symbol", source, query, asker);
}

/** Finds the index at which a declaration has its own name. */
export function findDeclaredName(source: NamedSource, symbol: string, asker: CallScope): Promise<number> {
  return onFile("code/declaredName", source, { symbol }, asker);
}

/** Works out what to change so that `newText` takes a declaration's place. */
export function planSymbolEdit(
  source: NamedSource,
  edit: Omit<SymbolEditRequest, "language">,
  asker: CallScope,
): Promise<SymbolEdit> {
  return onFile("code/symbolEdit", source, edit, asker);
}

/** Checks a batch of edits of a data file as one. */
export async function checkKeyEdits(
  source: NamedSource,
  edits: BatchedEdit[],
  asker: CallScope,
): Promise<KeyBatch | undefined> {
  return isData(languageOf(source.name)) ? onFile("code/batchOfKeys", source, { edits }, asker) : undefined;
}

/** What other files can depend on. Undefined if that may be all of the file. */
export async function findPublicText(
  source: NamedSource,
  withComments: boolean,
  asker: CallScope,
): Promise<string | undefined> {
  return languageOf(source.name, source.text) && onFile("code/publicText", source, { withComments }, asker);
}

/** For each of a source's `indices`, the innermost declaration around it. */
export function findEnclosingSymbols(
  sources: (NamedSource & { indices: number[] })[],
  asker: CallScope & { notes: string[] },
): Promise<(Enclosing | null)[][]> {
  const ifTooLarge = (reason: string, { indices }: NamedSource & { indices: number[] }): null[] => {
    asker.notes.push(`${reason}, so its lines have no symbol.`);
    return indices.map(() => null);
  };
  return onFiles("code/symbolsAt", sources, {}, asker, { ifTooLarge });
}

export function findTopLevelNames(sources: NamedSource[], asker: CallScope): Promise<string[][]> {
  return onFiles("code/topLevelNames", sources, {}, asker);
}

/** Finds a symbol's definitions and uses. `symbol` is a dotted name, or its last parts. */
export function findOccurrences(sources: NamedSource[], symbol: string, asker: CallScope): Promise<Occurrences[]> {
  return onFiles("code/occurrences", sources, { symbol }, asker, {
    ifTooLarge: (_, { text }) => wordsAsUses(text, symbol),
  });
}

/** What `read_file` takes a symbol to mean in each source: also a titled call, a key or a heading. */
export function findDeclarations(
  sources: NamedSource[],
  query: DeclarationQuery,
  asker: CallScope,
): Promise<FoundDefinition[][]> {
  return onFiles("code/declarationsNamed", sources, query, asker);
}

/** Finds where a name stands in code, and not in a comment or a string's text. */
export async function findIdentifiers(
  sources: NamedSource[],
  identifier: string,
  asker: CallScope,
): Promise<FileMatches[]> {
  if (!/^\S+$/.test(identifier) || !/[\p{L}_$]/u.test(identifier)) {
    const message = `${quoted(identifier)} is not an identifier. Pass one name, or use another kind of match.`;
    throw new ToolError("invalid_arguments", message);
  }
  return onFiles("code/identifiers", sources, { identifier }, asker);
}

/**
 * Finds the outermost matches of an ast-grep pattern, each with its replacement. The pattern must have passed
 * `checkSyntaxPattern`. It is refused here only if it is valid in none of the sources' languages.
 */
export async function findSyntax(
  sources: NamedSource[],
  pattern: string,
  replacement: string,
  asker: CallScope,
): Promise<SyntaxMatches[]> {
  const limit = replacementLimiter();
  const onAnswer = ({ matches }: SyntaxMatches): void => matches.forEach(limit);
  const results = await onFiles("code/rewrites", sources, { pattern: pattern.trim(), replacement }, asker, {
    onAnswer,
  });
  const reasons = new Set(results.filter((each) => !each.hasNoGrammar).map((each) => each.patternError));
  if (reasons.size === 0 || reasons.has(undefined)) return results;
  const message = `The pattern is not valid code (${[...reasons].join("; ")}). Write it as code, with $A for one node and $$$REST for several.`;
  throw new ToolError("invalid_arguments", message);
}

/**
 * Returns the first syntax error that is in `after` but was not in `before`. Throws `timeout` if the check takes too
 * long.
 */
export async function addedSyntaxError(
  name: string,
  before: string | undefined,
  after: string,
  asker: CallScope,
): Promise<SyntaxErrorReport | undefined> {
  const change = { name, before: before ?? "", after };
  if (Math.max(change.before.length, after.length) <= MAX_INLINE_LENGTH) {
    const { findAddedError } = await import("./syntax/added-error.ts");
    try {
      return await findAddedError({ ...change, maxMs: MAX_INLINE_MS, isInServer: true });
    } catch (error) {
      if (!(error instanceof ParseTimeout)) throw error;
    }
  }
  const options = { doing: `Checking the syntax of ${name}`, timeoutMs: SYNTAX_CHECK_MS, maxMemory: MAX_PARSE_MEMORY };
  return runTask(asker, "code/findAddedError", { ...change, maxMs: 2 * SYNTAX_CHECK_MS }, options);
}
