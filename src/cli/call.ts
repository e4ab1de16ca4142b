import { toToolError, UsageError } from "../errors.ts";
import { MIB } from "../limits.ts";
import { flushBothOutputs, isTerminal, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { BUDGET_ARGUMENT, parseArguments } from "../tools/arguments.ts";
import { type Caller, errorForModel, lessSummary, Runner, textForModel } from "../tools/runner.ts";
import type { Tool, ToolResult } from "../tools/tool.ts";
import { DEFAULT_TOOLS } from "../tools/toolbox.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { argumentsFrom, parseCallLine } from "./call-arguments.ts";
import { type CommandLine, optionArity, parseCommandLine } from "./options.ts";
import { settingsFrom } from "./settings.ts";
import { start } from "./start.ts";

/** With no budget asked for, a long read is printed this much at a time. */
const PAGE_BYTES = 4 * MIB;
/** A result that must be made whole stops here, well short of the longest string. */
const LARGEST_RESULT_BYTES = 256 * MIB;
const CLEAR_LINE = "\r\x1b[K";

async function runShowingProgress(runner: Runner, tool: Tool, input: object, caller: Caller): Promise<ToolResult> {
  let shown = false;
  const progress = (done: number, total: number): void => {
    if (!Number.isFinite(total)) return;
    shown = true;
    writeErrorOutput(`${CLEAR_LINE}${tool.name}: ${Math.floor((100 * done) / total)}%`);
  };
  try {
    return await runner.run(tool, input, { ...caller, progress: isTerminal(2) ? progress : undefined });
  } finally {
    if (shown) writeErrorOutput(CLEAR_LINE);
    await flushBothOutputs();
  }
}

function print(tool: Tool, result: ToolResult, args: Record<string, unknown>, workspace: Workspace): void {
  const bare = tool.bare?.(result, args, workspace);
  if (bare === undefined) {
    const text = textForModel(tool, result, workspace);
    writeOutput(`${isTerminal(1) ? forTerminal(text) : text}${text.endsWith("\n") ? "" : "\n"}`);
    return;
  }
  writeOutput(bare);
  for (const note of result.notes) writeErrorOutput(forTerminal(`Note: ${note}\n`));
}

export async function callCommand(args: string[], workingDirectory: string): Promise<number> {
  const [name, ...rest] = args;
  if (name === undefined || name.startsWith("-"))
    throw new UsageError("call needs a tool's name first; filewright tools lists them.");
  // The options decide which tools there are, and the tool decides which flags are options: so there are two passes.
  const loosely = (): CommandLine => parseCommandLine(rest, (flag) => optionArity(flag) ?? "boolean");
  const known = DEFAULT_TOOLS.find((tool) => tool.name === name);
  const options = known ? parseCallLine(rest, known) : loosely();
  const settings = settingsFrom(options, [], workingDirectory);
  const budgeted = options.flags.has("max-output-bytes");
  const { workspace, toolbox } = await start({
    ...settings,
    allowUnread: true,
    index: false,
    lineLimit: Number.POSITIVE_INFINITY,
    maxOutputBytes: budgeted ? settings.maxOutputBytes : LARGEST_RESULT_BYTES,
  });
  const tool = toolbox.find(name);
  if (!tool) throw new UsageError(toolbox.explainMissing(name));
  const line = parseCallLine(rest, tool);
  const json = line.flags.has("json");
  const runner = new Runner(workspace);
  let input: Record<string, unknown> | undefined = await argumentsFrom(line, tool);
  const paged = !json && !budgeted && tool.nextPage !== undefined && !(BUDGET_ARGUMENT in input);
  const caller: Caller = {
    signal: new AbortController().signal,
    usableBudget: json ? undefined : paged ? () => PAGE_BYTES : lessSummary,
  };
  try {
    while (input) {
      const result = await runShowingProgress(runner, tool, input, caller);
      const parsed: Record<string, unknown> = parseArguments(tool, input).args;
      if (json) writeOutput(`${JSON.stringify(result)}\n`);
      else print(tool, result, parsed, workspace);
      await flushBothOutputs();
      input = paged ? tool.nextPage?.(result, parsed) : undefined;
    }
    return 0;
  } catch (thrown) {
    const error = toToolError(thrown);
    const { code, message, details } = error;
    writeErrorOutput(`${json ? JSON.stringify({ ...details, code, message }) : forTerminal(errorForModel(error))}\n`);
    return 1;
  }
}
