// `--log`: one line of JSON for each call. Arguments and messages can quote a file, so neither is logged.
import { appendFileSync } from "node:fs";
import { type ToolError, toToolError, UsageError } from "../errors.ts";
import { schemeOf } from "../files/paths.ts";
import { writeErrorOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted } from "../text/wording.ts";
import type { Trace } from "./call.ts";

export interface LoggedCall {
  session: string;
  tool: string;
  startedAt: number;
  trace: Trace;
  step?: number;
  error?: ToolError;
}

/** A name that is not on the disk still has its SQL or its regex. */
const QUERY = /(\?\w+=|(?<!^[a-z]):\/).*/is;

/** The file is opened for each line, so that it can be rotated, and several processes can share it. */
function appendToLog(file: string, text: string): void {
  appendFileSync(file, text, { mode: 0o600 });
}

/** A log that cannot be written is refused at the start, while nothing has gone unrecorded. */
export function openLog(file: string): void {
  try {
    appendToLog(file, "");
  } catch (error) {
    throw new UsageError(`--log cannot write to ${quoted(file)}: ${toToolError(error).message}`);
  }
}

let hasFailed = false;

export function logCall(file: string, { session, tool, startedAt, trace, step, error }: LoggedCall): void {
  const ms = performance.now() - startedAt;
  const paths = new Set(trace.changing ?? trace.reading);
  const failed = error?.details.path;
  // A URL may hold a token.
  if (paths.size === 0 && typeof failed === "string" && !schemeOf(failed)) paths.add(failed.replace(QUERY, ""));
  const line = {
    time: new Date(Date.now() - ms).toISOString(),
    session,
    tool,
    paths: [...paths],
    ms: Math.round(ms * 100) / 100,
    step: step ?? null,
    error: error?.code ?? null,
  };
  try {
    appendToLog(file, `${JSON.stringify(line)}\n`);
    hasFailed = false;
  } catch (thrown) {
    // The call has had its effect, and its caller must hear of that.
    if (!hasFailed)
      writeErrorOutput(forTerminal(`filewright: Calls are not being logged. ${toToolError(thrown).message}\n`));
    hasFailed = true;
  }
}
