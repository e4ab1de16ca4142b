// What an MCP host is told about a tool. A model pays for every byte of it.
import { describe, toJsonSchema } from "../tools/core/schema.ts";
import type { Tool } from "../tools/core/tool.ts";
import type { Workspace } from "../workspace/workspace.ts";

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
