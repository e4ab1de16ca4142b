// `filewright call`: runs one tool call and prints its result.
import { ToolError, toToolError, UsageError } from "../errors.ts";
import { MIB } from "../limits.ts";
import { flushBothOutputs, isTerminal, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { BUDGET_ARGUMENT, parseArguments } from "../tools/core/arguments.ts";
import { type Caller, errorForModel, lessSummary, Runner, withNotes } from "../tools/core/runner.ts";
import { reportOf, type Tool, type ToolResult } from "../tools/core/tool.ts";
import { DEFAULT_TOOLS } from "../tools/toolbox.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { argumentsFrom, parseCallLine } from "./call-arguments.ts";
import { type CommandLine, optionArity, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

/** Unless the user sets a budget, a long read is printed in pages of this size. */
const PAGE_BYTES = 4 * MIB;
/** The limit for a result that cannot be paged. It is well below the runtime's maximum string length. */
const MAX_RESULT_BYTES = 256 * MIB;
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
    const text = withNotes(tool.present(result, workspace, "shell"), result);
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
  // The options decide which tools exist, and the tool decides which flags are its arguments. So the line is parsed
  // twice: first for the options, and again once the tool is known.
  const parseOptionsOnly = (): CommandLine => parseCommandLine(rest, (flag) => optionArity(flag) ?? "boolean");
  const defaultTool = DEFAULT_TOOLS.find((tool) => tool.name === name);
  const options = defaultTool ? parseCallLine(rest, defaultTool) : parseOptionsOnly();
  const settings = settingsFrom(options, [], workingDirectory);
  const hasBudget = options.flags.has("max-output-bytes");
  const { workspace, toolbox } = await openWorkspace({
    ...settings,
    allowUnread: true,
    singleCall: true,
    lineLimit: Number.POSITIVE_INFINITY,
    maxOutputBytes: hasBudget ? settings.maxOutputBytes : MAX_RESULT_BYTES,
  });
  const tool = toolbox.find(name);
  if (!tool) throw new UsageError(toolbox.explainMissing(name));
  const line = parseCallLine(rest, tool);
  const json = line.flags.has("json");
  const runner = new Runner(workspace);
  let input: Record<string, unknown> | undefined = await argumentsFrom(line, tool);
  const paged = !json && !hasBudget && tool.nextPage !== undefined && !(BUDGET_ARGUMENT in input);
  const caller: Caller = {
    session: unnamedSession("call"),
    signal: new AbortController().signal,
    reader: json ? "program" : "shell",
    usableBudget: json ? undefined : paged ? () => PAGE_BYTES : lessSummary,
  };
  try {
    if (tool.needsSession) {
      throw new ToolError("unsupported", `${name} needs the earlier calls of a running server. Use filewright serve.`);
    }
    while (input) {
      const result = await runShowingProgress(runner, tool, input, caller);
      const parsed: Record<string, unknown> = parseArguments(tool, input).args;
      if (json) writeOutput(`${JSON.stringify(reportOf(tool, result))}\n`);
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
