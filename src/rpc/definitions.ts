// What a model is told about the tools, in the form that each provider's API takes. A model pays for every byte of it.
import { describe, toJsonSchema, toStrictJsonSchema } from "../tools/core/schema.ts";
import type { OfferedTool, Toolbox } from "../tools/toolbox.ts";
import type { Workspace } from "../workspace/workspace.ts";

export const DEFINITION_FORMATS = ["anthropic", "openai", "gemini"] as const;
export type DefinitionFormat = (typeof DEFINITION_FORMATS)[number];

interface Offer {
  toolbox: Pick<Toolbox, "offered">;
  workspace: Workspace;
  /** Warnings from start-up. */
  notes: string[];
}

type ObjectSchema = { type: "object"; [keyword: string]: unknown };
type Named = { name: string; description: string };

interface ToolLists {
  anthropic: (Named & { input_schema: ObjectSchema })[];
  openai: (Named & { type: "function"; parameters: ObjectSchema; strict: true })[];
  gemini: { functionDeclarations: (Named & { parametersJsonSchema: ObjectSchema })[] }[];
}

export type Definitions = { [F in DefinitionFormat]: { instructions: string; tools: ToolLists[F] } };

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

export function instructionsOf({ toolbox, workspace, notes }: Offer): string {
  const { roots, settings } = workspace;
  const names = toolbox.offered.map((tool) => tool.name);
  const uses = Object.entries(USES).flatMap(([name, use]) => (names.includes(name) ? `${name} ${use}.` : []));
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

function schemaOf({ schema }: OfferedTool, write = toJsonSchema): ObjectSchema {
  return { ...write(describe(schema)), type: "object" };
}

function named({ name, description }: OfferedTool): Named {
  return { name, description };
}

const TOOL_LISTS: { [F in DefinitionFormat]: (tools: OfferedTool[]) => ToolLists[F] } = {
  // Not strict: Anthropic's strict mode allows 24 optional arguments in a whole request.
  anthropic: (tools) => tools.map((tool) => ({ ...named(tool), input_schema: schemaOf(tool) })),
  openai: (tools) =>
    tools.map((tool) => ({
      type: "function",
      ...named(tool),
      parameters: schemaOf(tool, toStrictJsonSchema),
      strict: true,
    })),
  // Gemini's `parameters` is not JSON Schema, and its SDK types it with an enum that no JSON value satisfies.
  gemini: (tools) => [
    { functionDeclarations: tools.map((tool) => ({ ...named(tool), parametersJsonSchema: schemaOf(tool) })) },
  ],
};

export function toolDefinitions<F extends DefinitionFormat>(format: F, offer: Offer): Definitions[F] {
  return { instructions: instructionsOf(offer), tools: TOOL_LISTS[format](offer.toolbox.offered) } as Definitions[F];
}
