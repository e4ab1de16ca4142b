import { writeErrorOutput } from "../../platform/stdio.ts";
import { forTerminal } from "../../text/styles.ts";

/** Tells tests and benchmarks what the index did. */
export function trace(message: string): void {
  if (process.env.FILEWRIGHT_INDEX_TRACE) writeErrorOutput(forTerminal(`index: ${message}\n`));
}

export function traceFailure(what: string, error: unknown): void {
  trace(`${what}: ${error instanceof Error ? error.message : error}`);
}
