import { type ToolError, toToolError } from "../errors.ts";
import { firstBytes } from "../text/characters.ts";
import { type Ask, type Call, createPace } from "../workspace/call.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { parseArguments } from "./arguments.ts";
import { Scheduler } from "./scheduler.ts";
import type { Tool, ToolResult } from "./tool.ts";

/** What a face brings to a call. */
export interface Caller {
  signal: AbortSignal;
  progress?: Call["progress"];
  ask?: Ask;
  /** The part of the budget that is left for the result, where the face adds text of its own or has a limit. */
  usableBudget?: (budget: number) => number;
}

const PROGRESS_EVERY_MS = 200;

function throttled(progress: Call["progress"] | undefined): Call["progress"] {
  let due = performance.now() + PROGRESS_EVERY_MS;
  let reported = -1;
  return (done, total) => {
    // MCP requires progress to rise, and a call may pass over a file twice.
    if (!progress || performance.now() < due || done <= reported) return;
    due = performance.now() + PROGRESS_EVERY_MS;
    reported = done;
    progress(done, total);
  };
}

/** The one way that a tool is run: validate, wait for its turn, run, remember. Failures are `ToolError`s. */
export class Runner {
  readonly #scheduler = new Scheduler();

  constructor(readonly workspace: Workspace) {}

  async run(tool: Tool, input: unknown, { signal, ask, usableBudget, ...caller }: Caller): Promise<ToolResult> {
    const { workspace } = this;
    try {
      const { args, budget = workspace.settings.maxOutputBytes } = parseArguments(tool, input);
      const updates: (() => void)[] = [];
      const progress = throttled(caller.progress);
      const call: Call = {
        workspace,
        signal,
        ask,
        progress,
        budget: usableBudget?.(budget) ?? budget,
        pace: createPace(signal, progress),
        remember: (update) => updates.push(update),
      };
      const remember = (): void => {
        for (const update of updates) update();
      };
      return await this.#scheduler.run(tool.order(args, workspace), signal, () => tool.run(args, call), remember);
    } catch (error) {
      throw toToolError(error);
    }
  }
}

/** Room in the budget for the summary line and the notes. */
const SUMMARY_BYTES = 600;

export function lessSummary(budget: number): number {
  return budget - Math.min(SUMMARY_BYTES, Math.floor(budget / 2));
}

/** Notes follow the summary line, where a host that cuts the middle or the end still leaves them. */
export function textForModel(tool: Tool, result: ToolResult, workspace: Workspace): string {
  const text = tool.present(result, workspace);
  if (result.notes.length === 0) return text;
  const summaryEnd = text.includes("\n") ? text.indexOf("\n") : text.length;
  return text.slice(0, summaryEnd) + result.notes.map((note) => `\nNote: ${note}`).join("") + text.slice(summaryEnd);
}

/** Tools keep the budget, but for a summary line. This stops what they cannot foresee, such as a patch of a thousand files. */
export function cutIfFarOver(text: string, budget: number): string {
  if (Buffer.byteLength(text) <= budget + SUMMARY_BYTES) return text;
  const start = firstBytes(text, Math.max(budget, SUMMARY_BYTES));
  return `${start.includes("\n") ? start.slice(0, start.lastIndexOf("\n")) : start}\n[the rest is over the output budget]`;
}

export function errorForModel({ code, message, details }: ToolError): string {
  return `${code}: ${message}${typeof details.diff === "string" && details.diff ? `\n${details.diff}` : ""}`;
}
