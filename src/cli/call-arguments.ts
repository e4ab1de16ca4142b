import { UsageError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { readInput } from "../platform/stdio.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { argumentName, BUDGET_ARGUMENT, isRecord } from "../tools/arguments.ts";
import { advertised, describe } from "../tools/schema.ts";
import type { Tool } from "../tools/tool.ts";
import { type Arity, type CommandLine, optionArity, parseCommandLine } from "./options.ts";

function nameOfFlag(flag: string, tool: Tool): string | undefined {
  if (flag === BUDGET_ARGUMENT) return flag;
  return argumentName(flag.startsWith("-") ? flag : flag.replaceAll("-", "_"), describe(tool.schema), tool);
}

export function parseCallLine(args: string[], tool: Tool): CommandLine {
  const parameters = describe(tool.schema);
  const arityOf = (flag: string): Arity => {
    const name = nameOfFlag(flag, tool);
    if (name) return parameters.properties?.[name]?.type === "boolean" ? "boolean" : "value";
    return flag === "json" ? "switch" : optionArity(flag);
  };
  return parseCommandLine(
    args,
    arityOf,
    advertised(parameters).map(([name]) => name),
  );
}

async function standardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    readInput((chunk) => {
      size += chunk.length;
      if (size <= LIMITS.request_bytes) chunks.push(chunk);
      else reject(new UsageError(`The arguments on stdin are over ${sizeInWords(LIMITS.request_bytes)}.`));
    }).then(resolve);
  });
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new UsageError("The arguments on stdin are not UTF-8.");
  }
}

function jsonObject(text: string): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch (error) {
    throw new UsageError(`The arguments are not JSON: ${(error as Error).message}.`);
  }
  if (isRecord(parsed)) return parsed;
  throw new UsageError("The arguments must be a JSON object.");
}

async function fromPositional(arg: string | undefined, tool: Tool): Promise<Record<string, unknown>> {
  if (arg === undefined) return {};
  if (arg === "-") return jsonObject(await standardInput());
  // A glob such as {a,b}.ts also starts with a brace.
  if (/^\s*\{\s*("|\}\s*$)/.test(arg)) return jsonObject(arg);
  return { [Object.keys(tool.schema.entries)[0] ?? ""]: arg };
}

export async function argumentsFrom({ positionals, flags }: CommandLine, tool: Tool): Promise<Record<string, unknown>> {
  const [arg, extra] = positionals;
  if (extra !== undefined)
    throw new UsageError(`${quoted(extra)} is one argument too many. Give the others as --name value.`);
  const input = await fromPositional(arg, tool);
  for (const [flag, values] of flags) {
    const name = nameOfFlag(flag, tool);
    if (name) input[name] = values.at(-1);
  }
  return input;
}
