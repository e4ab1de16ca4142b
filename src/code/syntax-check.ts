// The entry point for syntax checks. It chooses where a check runs; syntax/added-error.ts does the checking.

import type { Call } from "../workspace/call.ts";
import { runTask } from "../workspace/run-task.ts";
import { MAX_PARSE_MEMORY } from "./parse/memory.ts";
import { ParseTimeout } from "./parse/source-lines.ts";
import { findAddedError, type SyntaxErrorReport } from "./syntax/added-error.ts";

/** A check within both limits runs in the server, so that an ordinary edit does not wait for a child process. */
const MAX_INLINE_LENGTH = 64 * 1024;
const MAX_INLINE_MS = 25;
/** The change waits for its check, so the check gets less time than other work in a child. */
const CHILD_TIMEOUT_MS = 10_000;

/**
 * Returns the first syntax error that is in `after` but was not in `before`. Throws `timeout` if the check takes too
 * long.
 */
export async function addedSyntaxError(
  name: string,
  before: string | undefined,
  after: string,
  call: Call,
): Promise<SyntaxErrorReport | undefined> {
  const change = { name, before: before ?? "", after };
  if (Math.max(change.before.length, after.length) <= MAX_INLINE_LENGTH) {
    try {
      return await findAddedError({ ...change, maxMs: MAX_INLINE_MS, isInServer: true });
    } catch (error) {
      if (!(error instanceof ParseTimeout)) throw error;
    }
  }
  const options = { doing: `Checking the syntax of ${name}`, timeoutMs: CHILD_TIMEOUT_MS, maxMemory: MAX_PARSE_MEMORY };
  return runTask(call, "code/findAddedError", { ...change, maxMs: 2 * CHILD_TIMEOUT_MS }, options);
}
