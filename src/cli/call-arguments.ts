// Turns the command line of `filewright call` into a tool's arguments.
import { UsageError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { readInput } from "../platform/stdio.ts";
import { quoted, sizeInWords } from "../text/wording.ts";
import { argumentName, isRecord, SHARED_ARGUMENTS } from "../tools/core/arguments.ts";
import { advertised, describe } from "../tools/core/schema.ts";
import type { Tool } from "../tools/core/tool.ts";
import { type Arity, type CommandLine, optionArity, parseCommandLine } from "./options.ts";

/** The tool argument that a flag sets, or undefined if the flag is not one of the tool's. */
function argumentNameOfFlag(flag: string, tool: Tool): string | undefined {
  if (SHARED_ARGUMENTS.includes(flag)) return flag;
  return argumentName(flag.startsWith("-") ? flag : flag.replaceAll("-", "_"), describe(tool.schema), tool);
}

export function parseCallLine(args: string[], tool: Tool): CommandLine {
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
export async function argumentsFrom({ positionals, flags }: CommandLine, tool: Tool): Promise<Record<string, unknown>> {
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
