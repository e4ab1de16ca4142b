// `filewright call`: turns the command line into a tool's arguments, runs the tool, and prints its result.
import { toToolError, UsageError } from "../errors.ts";
import { LIMITS, MIB } from "../limits.ts";
import { flushBothOutputs, isTerminal, readInput, writeErrorOutput, writeOutput } from "../platform/stdio.ts";
import { forTerminal } from "../text/styles.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { argumentName, BUDGET_ARGUMENT, isRecord, parseArguments, SHARED_ARGUMENTS } from "../tools/core/arguments.ts";
import { errorForModel, lessSummary, withNotes } from "../tools/core/result-text.ts";
import { type Caller, Runner } from "../tools/core/runner.ts";
import { advertised, describe } from "../tools/core/schema.ts";
import { reportOf, type Tool, type ToolResult } from "../tools/core/tool.ts";
import { DEFAULT_TOOLS, Toolbox } from "../tools/toolbox.ts";
import { unnamedSession } from "../workspace/session/session.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Arity, type CommandLine, optionArity, parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom, warnOfInterruptedChanges } from "./startup.ts";
import { showingProgress } from "./terminal.ts";

/** Unless the user sets a budget, a long read is printed in pages of this size. */
const PAGE_BYTES = 4 * MIB;
/** The limit for a result that cannot be paged. It is well below the runtime's maximum string length. */
const MAX_RESULT_BYTES = 256 * MIB;

/** The tool argument that a flag sets, or undefined if the flag is not one of the tool's. */
function argumentNameOfFlag(flag: string, tool: Tool): string | undefined {
  if (SHARED_ARGUMENTS.includes(flag)) return flag;
  return argumentName(flag.startsWith("-") ? flag : flag.replaceAll("-", "_"), describe(tool.schema), tool);
}

function parseCallLine(args: string[], tool: Tool): CommandLine {
  const parameters = describe(tool.schema);
  const arityOf = (flag: string): Arity => {
    const name = argumentNameOfFlag(flag, tool);
    if (name) return parameters.properties?.[name]?.type === "boolean" ? "boolean" : "value";
    return flag === "json" ? "switch" : optionArity(flag);
  };
  return parseCommandLine(
    args,
    arityOf,
    advertised(parameters).map(([name]) => name),
  );
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  await readInput((chunk) => {
    size += chunk.length;
    chunks.push(chunk);
    if (size > LIMITS.request_bytes)
      throw new UsageError(`The arguments on stdin are over ${sizeInWords(LIMITS.request_bytes)}.`);
  });
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new UsageError("The arguments on stdin are not UTF-8.");
  }
}

function parseJsonObject(text: string): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`The arguments are not JSON: ${(error as Error).message}.`);
  }
  if (isRecord(parsed)) return parsed;
  throw new UsageError("The arguments must be a JSON object.");
}

/** The positional argument is `-` for JSON on stdin, a JSON object, or else the value of the tool's first argument. */
async function fromPositional(arg: string | undefined, tool: Tool): Promise<Record<string, unknown>> {
  if (arg === undefined) return {};
  if (arg === "-") return parseJsonObject(await readStdin());
  // A glob such as {a,b}.ts also starts with a brace.
  if (/^\s*\{\s*("|\}\s*$)/.test(arg)) return parseJsonObject(arg);
  return { [Object.keys(tool.schema.entries)[0] ?? ""]: arg };
}

/** Combines the positional argument with the flags. A flag overrides it, and the last of a repeated flag wins. */
async function argumentsFrom({ positionals, flags }: CommandLine, tool: Tool): Promise<Record<string, unknown>> {
  const [arg, extra] = positionals;
  if (extra !== undefined)
    throw new UsageError(`${quoted(extra)} is one argument too many. Give the others as --name value.`);
  const input = await fromPositional(arg, tool);
  for (const [flag, values] of flags) {
    const name = argumentNameOfFlag(flag, tool);
    if (name) input[name] = values.at(-1);
  }
  return input;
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
  await using workspace = openWorkspace({
    ...settings,
    allowUnread: true,
    singleCall: true,
    lineLimit: Number.POSITIVE_INFINITY,
    maxOutputBytes: hasBudget ? settings.maxOutputBytes : MAX_RESULT_BYTES,
  });
  warnOfInterruptedChanges(workspace);
  const tool = (await Toolbox.open(workspace)).require(name);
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
    while (input) {
      const result = await showingProgress(tool.name, (progress) => runner.run(tool, input, { ...caller, progress }));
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
