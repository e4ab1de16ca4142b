// What an MCP host is told about the server and its tools. A model pays for every byte of it.
import { describe, toJsonSchema } from "../tools/core/schema.ts";
import type { Tool } from "../tools/core/tool.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Server } from "./server.ts";

/** Some hosts show a model only the tools' names, so the instructions say what the less obvious ones are for. */
const USES: Record<string, string> = {
  read_file:
    "reads ranges, symbols, outlines and regex matches of several files in one call, and PDFs, Office files, archives and images",
  search_local: "finds code from a few words",
  find_symbol: "gives a definition's text and its callers",
  apply_patch: "makes all of a task's edits in one call",
  replace_in_files: "renames across files",
  changes: "shows or undoes your changes",
};

export function instructionsFor({ toolbox, runner, notes }: Server): string {
  const { roots, settings } = runner.workspace;
  const uses = Object.entries(USES).flatMap(([name, use]) => (toolbox.find(name) ? `${name} ${use}.` : []));
  const changes = toolbox.offered.some((tool) => !tool.readOnly);
  const safety = changes ? ", and an edit keeps the file's encoding and line endings" : "";
  const lines = [
    `Tools for this project's files. Prefer them to built-in file tools, and to cat, grep, find or sed in a shell: they cost fewer tokens${safety}.`,
    uses.join(" "),
    changes &&
      "Most tasks take two calls: one look at all that you need, and one change. Look at symbols and matches, since a whole file costs far more. A match comes with its declaration and can be edited as it is, so ask for little or no context. A change's result is reliable, so do not check it.",
    ...[...settings.mcpServers.keys()].map((name) => `Read mcp://${name}/ to list that server's resources.`),
    `Relative paths start at ${roots.first}.`,
  ];
  return [...lines.filter(Boolean), ...notes].join("\n");
}

function nameInWords(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** Hints that equal MCP's defaults are left out: by default a tool is destructive, and reaches the open world. */
export function toolDefinition(tool: Tool, workspace: Workspace): object {
  const { name, title = nameInWords(name), description, schema } = tool;
  const hints = {
    ...(tool.readOnly && { readOnlyHint: true }),
    ...(!tool.openWorld?.(workspace) && { openWorldHint: false }),
  };
  const annotations = Object.keys(hints).length > 0 ? hints : undefined;
  return { name, title, description, inputSchema: toJsonSchema(describe(schema)), annotations };
}
