// `filewright tools`: prints the tool reference as Markdown, from the tools' schemas.
import { writeOutput } from "../platform/stdio.ts";
import { advertised, describe, type Parameter } from "../tools/core/schema.ts";
import { type OfferedTool, Toolbox } from "../tools/toolbox.ts";
import { parseCommandLine } from "./options.ts";
import { openWorkspace, settingsFrom } from "./startup.ts";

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

export async function toolsCommand(args: string[], workingDirectory: string): Promise<number> {
  const line = parseCommandLine(args);
  // No file is touched, so any working directory will do as the root.
  await using workspace = openWorkspace(settingsFrom(line, ["."], workingDirectory));
  const toolbox = await Toolbox.open(workspace);
  const named = line.positionals.map((name) => toolbox.require(name));
  writeOutput((named.length > 0 ? named : toolbox.offered).map(referenceOf).join("\n"));
  return 0;
}
