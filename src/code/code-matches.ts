// The entry points for finding names and syntax patterns in many files. The parsing runs in child processes.
import { replacementLimiter } from "../edit/replacement-limits.ts";
import { ToolError } from "../errors.ts";
import { runInChild, type TaskOptions } from "../platform/child-pool.ts";
import { listed, quoted } from "../text/wording.ts";
import type { Call } from "../workspace/call.ts";
import { type FileMatches, METAVARIABLE, type NamedSource, type SyntaxMatches } from "./matches.ts";

/** How much text one task takes: enough to repay the message, and little enough to parse well within the time limit. */
const MIN_BATCH_LENGTH = 64 * 1024;
const MAX_BATCH_LENGTH = 512 * 1024;
/** Several batches for each child keep both busy to the end. */
const BATCHES_WANTED = 8;

/** Runs a task on batches of the sources, a few at a time, and returns one result for each source, in order. */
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
  const results: Result[][] = [];
  const pending = batches.entries();
  // Two at a time leave the pool's other children to other calls.
  const work = async (): Promise<void> => {
    for (const [index, batch] of pending) {
      const others = batch.length > 1 ? " and other files" : "";
      results[index] = await run(batch, { signal, doing: `Parsing ${batch.at(-1)?.name}${others}` });
    }
  };
  await Promise.all([work(), work()]).catch((error) => {
    // A search that runs out of time stops its tasks, which would only say that they were cancelled.
    throw signal.reason instanceof ToolError ? signal.reason : error;
  });
  return results.flat();
}

/** Finds where a name stands in code, and not in a comment or a string's text. The texts must have no BOM. */
export async function findIdentifiers(sources: NamedSource[], identifier: string, call: Call): Promise<FileMatches[]> {
  if (!/^\S+$/.test(identifier) || !/[\p{L}_$]/u.test(identifier)) {
    const message = `${quoted(identifier)} is not an identifier. Pass one name, or use another kind of match.`;
    throw new ToolError("invalid_arguments", message);
  }
  return inBatches(sources, call, (batch, options) =>
    runInChild("code/findIdentifiers", { sources: batch, identifier }, options),
  );
}

/** Refuses a pattern that is wrong in any language, and a replacement that uses what the pattern does not capture. */
export function checkSyntaxPattern(pattern: string, replacement: string): void {
  if (pattern.replace(METAVARIABLE, "").trim() === "") {
    throw new ToolError("invalid_arguments", "The pattern would match all code. Give it some, as in log($A, $$$REST).");
  }
  const nameOf = (metavariable: string): string => metavariable.replaceAll("$", "");
  const captured = [...new Set(pattern.match(METAVARIABLE))].filter((each) => /^[A-Z]/.test(nameOf(each)));
  const unknown = replacement
    .match(METAVARIABLE)
    ?.find((each) => !/^\$_./.test(each) && !captured.some((known) => nameOf(known) === nameOf(each)));
  if (!unknown) return;
  const known = captured.length > 0 ? `It captures ${listed(captured)}.` : "Name what to keep, as in $A or $$$REST.";
  throw new ToolError(
    "invalid_arguments",
    `The replacement has ${unknown}, which the pattern does not capture. ${known}`,
  );
}

/**
 * Finds the outermost matches of an ast-grep pattern, each with its replacement. The pattern is refused only if it is
 * valid in none of the sources' languages. The texts must have no BOM.
 */
export async function findSyntax(
  sources: NamedSource[],
  pattern: string,
  replacement: string,
  call: Call,
): Promise<SyntaxMatches[]> {
  checkSyntaxPattern(pattern, replacement);
  const limit = replacementLimiter();
  const results = await inBatches(sources, call, async (batch, options) => {
    const found = await runInChild(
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
