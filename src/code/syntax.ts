import type { Call } from "../workspace/call.ts";
import { addedFault, type SyntaxFault } from "./added-fault.ts";
import { OutOfTime } from "./fault.ts";

/** A check that is this small and this quick runs in the server, which saves the trip to a child. */
const INLINE_LENGTH = 64 * 1024;
const INLINE_MS = 25;
/** A change waits for its check, so that gets less time than other work. */
const CHILD_MS = 10_000;

/** The first syntax error that `after` has and `before` had not. Throws `timeout` if that takes too long to tell. */
export async function addedSyntaxError(
  name: string,
  before: string | undefined,
  after: string,
  { signal }: Call,
): Promise<SyntaxFault | undefined> {
  const change = { name, before: before ?? "", after };
  if (Math.max(change.before.length, after.length) <= INLINE_LENGTH) {
    try {
      return await addedFault({ ...change, mostMs: INLINE_MS });
    } catch (error) {
      if (!(error instanceof OutOfTime)) throw error;
    }
  }
  const { runInChild } = await import("../platform/child-pool.ts");
  const options = { signal, doing: `Checking the syntax of ${name}`, timeoutMs: CHILD_MS };
  return runInChild("code/addedFault", { ...change, mostMs: 2 * CHILD_MS }, options);
}
