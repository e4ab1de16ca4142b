// `filewright tools`: prints the tool reference as Markdown, or the definitions for a model as JSON.
import { UsageError } from "../errors.ts";
import { writeOutput } from "../platform/stdio.ts";
import { DEFINITION_FORMATS, toolDefinitions } from "../rpc/definitions.ts";
import { advertised, describe, type Parameter } from "../tools/core/schema.ts";
import { type OfferedTool, Toolbox } from "../tools/toolbox.ts";
import { type Arity, optionArity, parseCommandLine } from "./options.ts";
import { openWorkspace, parseChoice, settingsFrom, warnOfInterruptedChanges } from "./startup.ts";

function typeInWords({ type, items, enum: choices }: Parameter): string {
  if (choices) return choices.map((choice) => `\`${choice}\``).join(", ");
  return items ? `array of ${typeInWords(items)}` : type;
}

function rowsOf(parent: Parameter, prefix = ""): string[] {
  return advertised(parent).flatMap(([name, parameter]) => {
    const required = parent.required?.includes(name) ? ", required" : "";
    const description = (parameter.description ?? "").replaceAll("|", "\\|");
    const row = `| \`${prefix}${name}\` | ${typeInWords(parameter)}${required} | ${description} |`;
    return [row, ...(parameter.items ? rowsOf(parameter.items, `${prefix}${name}[].`) : [])];
  });
}

function referenceOf({ name, description, schema }: OfferedTool): string {
  const table = ["| Argument | Type | Notes |", "|---|---|---|", ...rowsOf(describe(schema))];
  return `## ${name}\n\n${description.replaceAll("\n", "\n\n")}\n\n${table.join("\n")}\n`;
}

function arityOf(name: string): Arity {
  if (name === "json") return "switch";
  return name === "format" ? "value" : optionArity(name);
}

export async function toolsCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args, arityOf);
  const { flags, positionals } = line;
  const format = parseChoice("format", flags.get("format")?.at(-1) ?? "anthropic", DEFINITION_FORMATS);
  if (flags.has("format") && !flags.has("json")) throw new UsageError("--format does nothing without --json.");
  // No file is touched, so any working directory will do as the root.
  await using workspace = openWorkspace(settingsFrom(line, flags.has("root") ? [] : ["."], workingDirectory));
  const toolbox = await Toolbox.open(workspace);
  const tools =
    positionals.length > 0 ? [...new Set(positionals)].map((name) => toolbox.require(name)) : toolbox.offered;
  if (flags.has("json")) {
    const offer = { toolbox: { offered: tools }, workspace, notes: warnOfInterruptedChanges(workspace) };
    writeOutput(`${JSON.stringify(toolDefinitions(format, offer), undefined, 2)}\n`);
  } else writeOutput(tools.map(referenceOf).join("\n"));
  return 0;
}
